"""What ten times the history costs: a million events in one pit, against 100,000."""

import re
import shutil
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.request import urlopen

from benchmarks.cluster import PARTITIONS, Topics, wait_for
from benchmarks.data import Data
from benchmarks.measuring import (
    ROUNDPROOF,
    cost_of,
    cpu_so_far,
    in_turns,
    peak_megabytes,
    report,
    report_ratio,
)
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.store.store import Store
from roundproof_sandbox.processes import spawn, stop

ROUND = "s1-r100"
PAGES = ["/", f"/round?round={ROUND}", "/search?q=p1-7", "/search?table=T2", "/jackpot?pit=pit-1"]


def file_history(data: Data) -> None:
    """Commands and console pages on a ledger file."""
    counts = data.scaled(1_000_000), data.scaled(100_000)
    ledgers = [_signed(data.ledger(count)) for count in counts]
    audits = [cost_of(*ROUNDPROOF, "audit", "--ledger", ledger) for ledger in ledgers]
    for name, (large, small) in {
        "settle": map(data.settle_costs.get, ledgers),
        "audit": audits,
    }.items():
        report(f"{name}: events per CPU-second", [counts[0] / large.cpu], ",.0f")
        report(f"{name}: peak MB", [large.megabytes], ".0f")
        report_ratio(f"{name}: peak memory", [large.megabytes], [small.megabytes])
    rounds = data.events(counts[0]).read_bytes().count(b'"round_closed"')
    report("bytes per round in the ledger file", [ledgers[0].stat().st_size / rounds], ",.0f")
    evidence = "evidence", ROUND, "--out", data.folder / "evidence.json"
    for command in (("replay", ROUND), ("find", "--debit", f"{ROUND}-d1"), evidence):
        runs = (partial(cost_of, *ROUNDPROOF, *command, "--ledger", ledger) for ledger in ledgers)
        large, small = ([run.wall for run in each] for each in in_turns(2 * data.times, *runs))
        report(f"{command[0]}: seconds, start-up included", large)
        report_ratio(command[0], large, small)
    with ExitStack() as stack:
        sites = [console_on(stack, ledger) for ledger in ledgers]
        for page in PAGES:
            large, small = in_turns(
                5 * data.times, *(partial(milliseconds_to_load, site + page) for site in sites)
            )
            report(f"console {page}: ms", large, ".0f")
            report_ratio(f"console {page}", large, small)


def worker_history(data: Data) -> None:
    """A worker's peak memory, its restart, and a rebuild from the topic."""
    sites = [Topics(data, data.events(data.scaled(count))) for count in (1_000_000, 100_000)]
    peaks = []
    for topics in sites:
        with topics.running(topics.worker()) as worker:
            topics.wait_until_done()
            peaks.append(peak_megabytes(worker.pid))
    report("peak MB", peaks[:1], ".0f")
    report_ratio("peak memory", peaks[:1], peaks[1:])
    large, small = in_turns(data.times, *(partial(_seconds_to_start, topics) for topics in sites))
    report("restart: seconds until every partition settles", large)
    report_ratio("restart", large, small)
    shutil.rmtree(sites[0].folder / "worker")
    report("rebuild: events a second", [sites[0].published / _seconds_to_start(sites[0])], ",.0f")


def _seconds_to_start(topics: Topics) -> float:
    started = time.perf_counter()
    with topics.running(topics.worker(), "is settling", PARTITIONS):
        return time.perf_counter() - started


def _signed(ledger: Path) -> Path:
    signer = Signer.create("bench", ledger.with_suffix(".key"))
    with Store.writing(ledger) as store:
        head = store.head("pit-1")
        Checkpoint.sign("pit-1", head.size, head.root, signer).keep(store)
        store.commit()
    return ledger


def console_on(stack: ExitStack, ledger: Path) -> str:
    """Once it has finished its first look for anomalies, which would slow the pages."""
    log = ledger.with_suffix(".log")
    log.unlink(missing_ok=True)  # An earlier console's would give its address.
    process = spawn(
        [*ROUNDPROOF, "console", "--ledger", str(ledger), "--listen", "127.0.0.1:0"], log
    )
    stack.callback(stop, process)
    wait_for(lambda: "console is at" in log.read_text())

    def is_idle() -> bool:
        before = cpu_so_far(process.pid)
        time.sleep(0.5)
        return cpu_so_far(process.pid) - before < 0.1

    wait_for(is_idle)
    return re.search(r"console is at (\S+)/", log.read_text())[1]


def milliseconds_to_load(url: str) -> float:
    started = time.perf_counter()
    with urlopen(url) as page:
        page.read()
    return 1000 * (time.perf_counter() - started)
