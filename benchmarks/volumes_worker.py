"""What volumes and compressed topics save a worker, and what they cost it."""

import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from benchmarks.cluster import PARTITIONS, Topics, wait_for
from benchmarks.data import Data
from benchmarks.measuring import (
    ROUNDPROOF,
    Contender,
    cost_of,
    in_turns,
    report,
    report_ratio,
    side_by_side,
)
from benchmarks.releases import command_at
from roundproof_ledger.store.store import Store
from tests.support.release_1 import FOLDERS
from tests.support.thin_workers import bytes_in, unsealed_in

BEFORE_VOLUMES = "6162643"
PACES = 100, 2000
"""Events a second, in one pit."""


def topic_bytes(data: Data) -> None:
    """A round in the ledger and wallet topics, which depends on how much a transaction holds."""
    events = data.events(data.scaled(200_000), pits=8)
    topics = Topics(data, events)
    with topics.running(topics.worker()):
        topics.wait_until_done()
    _report_bytes(data, topics, events.read_bytes(), "at full speed")
    for pace in PACES:
        topics, lines = Topics(data), data.events(max(1000, 5 * pace)).read_bytes()
        with topics.running(topics.worker(), "is settling", PARTITIONS):
            started = time.perf_counter()
            for number, line in enumerate(lines.splitlines()):
                time.sleep(max(0, started + number / pace - time.perf_counter()))
                topics.publish([line])
            topics.wait_until_done()
        _report_bytes(data, topics, lines, f"at {pace:,} events a second")


def _report_bytes(data: Data, topics: Topics, events: bytes, when: str) -> None:
    size = sum(
        topics.bytes_in(data, each) for each in (topics.cluster.ledger, topics.cluster.wallet)
    )
    report(f"bytes per round, {when}", [size / events.count(b'"round_closed"')], ",.0f")


def thin_worker(data: Data) -> None:
    """A new worker's start, and a worker's disk, at ten times the history."""
    counts = data.scaled(1_000_000), data.scaled(100_000)
    sites = [Topics(data, data.events(count)) for count in counts]
    rounds = [data.events(count).read_bytes().count(b'"round_opened"') for count in counts]
    kept = list(map(_bytes_kept, sites))
    report("a worker's disk: kB", [kept[0] / 1000], ",.0f")
    report("a worker's disk at a tenth of the history: kB", [kept[1] / 1000], ",.0f")
    report("bytes for each further round", [(kept[0] - kept[1]) / (rounds[0] - rounds[1])], ".0f")
    large, small = in_turns(data.times, *(partial(_seconds_to_start, topics) for topics in sites))
    report("a new worker: seconds until every partition settles", large)
    report_ratio("a new worker's start", large, small)


def _bytes_kept(topics: Topics) -> int:
    """By a worker that settles all of it, once that is sealed."""
    folder = topics.folder / "worker"
    with topics.running(topics.worker() + _trusting(topics)):
        topics.wait_until_done()
        _seal(topics)
        wait_for(lambda: not unsealed_in(folder), 0.5)
    with topics.running(topics.worker() + _trusting(topics), "is settling", PARTITIONS):
        time.sleep(3)  # A start spares the rest between two shrinks.
        return bytes_in(folder)


def _seconds_to_start(topics: Topics) -> float:
    shutil.rmtree(topics.folder / "worker")
    started = time.perf_counter()
    with topics.running(topics.worker() + _trusting(topics), "is settling", PARTITIONS):
        return time.perf_counter() - started


def thin_worker_speed(data: Data) -> None:
    """The worker beside the one before volumes. With them, it lets go of as much as it settles."""
    count = data.scaled(200_000)
    events = data.events(2 * count, pits=8).read_bytes().splitlines()
    earlier = command_at(data, BEFORE_VOLUMES, (*FOLDERS, "analysis", "client", "sandbox"))
    runs = [_seconds_for_the_second_half(data, events, earlier) for _ in range(data.times)]
    before, plain, thin = zip(*runs, strict=True)
    for whose, seconds in (("before volumes", before), ("now", plain), ("with --volumes", thin)):
        report(f"{whose}: events per CPU-second", [count / each for each in seconds], ",.0f")
    report_ratio("speed to that before volumes, in CPU time", before, plain)
    report_ratio("speed with --volumes to that before volumes, in CPU time", before, thin)


def _seconds_for_the_second_half(
    data: Data, events: list[bytes], earlier: list[str]
) -> list[float]:
    before, plain, thin = Topics(data), Topics(data), Topics(data)
    commands = {
        before: before.worker(command=earlier),
        plain: plain.worker(),
        thin: thin.worker() + _trusting(thin),
    }
    for topics, command in commands.items():
        topics.publish(events[: len(events) // 2])
        with topics.running(command):
            topics.wait_until_done()
        topics.publish(events[len(events) // 2 :])
        topics.producer.flush()
    _seal(thin)

    def is_done(topics: Topics, _log: str) -> bool:
        files = thin.folder.glob("worker/*.ledger") if topics is thin else ()
        return topics.is_done() and all(map(_has_let_go, files))

    return side_by_side([Contender(commands[each], partial(is_done, each)) for each in commands])


def _has_let_go(path: Path) -> bool:
    with Store.reading(path) as store:
        return all(map(store.volumes_of, store.pits()))


def _trusting(topics: Topics) -> list[str]:
    key, verifier = topics.folder / "audit.key", topics.folder / "verifier"
    if not verifier.exists():
        keygen = [*ROUNDPROOF, "keygen", "--name", "bench", "--out", str(key)]
        verifier.write_bytes(subprocess.run(keygen, capture_output=True, check=True).stdout)
    return ["--volumes", str(topics.folder / "volumes"), "--trust", str(verifier)]


def _seal(topics: Topics) -> None:
    files = "--ledger", topics.folder / "archive.ledger", "--key", topics.folder / "audit.key"
    cost_of(*ROUNDPROOF, "archive", *topics.source, *files, "--volumes", topics.folder / "volumes")
