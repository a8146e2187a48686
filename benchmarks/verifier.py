"""The second verifier, which is built first."""

import os
import shutil
import subprocess
from pathlib import Path

from benchmarks.cluster import peer
from benchmarks.data import Data, removed_on_failure
from benchmarks.measuring import ROUNDPROOF, cost_of, in_turns, peak_megabytes, report, report_ratio
from tests.support.real_parts import ROOT

AUDIT = [ROOT / "verifier" / "dist" / "roundproof-verify", "audit"]


def verifier(data: Data) -> None:
    """The Rust verifier auditing an export and volumes, beside eventsourcing only loading them."""
    subprocess.run(["make", "--silent", "verifier"], cwd=ROOT, check=True)
    _beside_the_peer(data)
    _across_pits(data, "an export", _export(data, data.scaled(300_000), pits=4))
    _across_pits(data, "volumes", _volumes(data, data.scaled(300_000), pits=4))
    count = data.scaled(1_000_000)
    megabytes = [_peak_megabytes(_export(data, count)) for _ in range(data.times)]
    report(f"peak megabytes, for {count:,} events from a pipe", megabytes, ",.0f")


def _beside_the_peer(data: Data) -> None:
    count, database = data.scaled(300_000), data.folder / "verifier-peer.sqlite"
    export, volumes = _export(data, count), _volumes(data, count)
    cost_of(*peer("event_store"), "save", database, data.events(count))
    ours, on_volumes, theirs = in_turns(
        data.times,
        lambda: cost_of(*AUDIT, export).cpu,
        lambda: cost_of(*AUDIT, volumes).cpu,
        lambda: cost_of(*peer("event_store"), "load", database, count).cpu,
    )
    timed = {"verifier": ours, "verifier on volumes": on_volumes, "eventsourcing": theirs}
    for name, seconds in timed.items():
        report(f"{name}: events per CPU-second", [count / each for each in seconds], ",.0f")
    report_ratio("verifier to eventsourcing, in CPU time", theirs, ours)
    report_ratio("verifier on volumes to eventsourcing, in CPU time", theirs, on_volumes)
    report_ratio("CPU time on volumes to that on an export", on_volumes, ours)


def _across_pits(data: Data, kind: str, source: Path) -> None:
    cores = list(map(str, sorted(os.sched_getaffinity(0))))

    def seconds(count: int) -> float:
        return cost_of("taskset", "--cpu-list", ",".join(cores[:count]), *AUDIT, source).wall

    one, two = in_turns(data.times, lambda: seconds(1), lambda: seconds(2))
    report_ratio(f"speed on two cores to that on one, for four pits as {kind}", one, two)


def _peak_megabytes(export: Path) -> float:
    """Read while it waits for more input, since `ru_maxrss` would count the launcher too."""
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen([*AUDIT, "-"], stdin=pipe, stdout=quiet) as process:
        subprocess.run(["cat", export], stdout=process.stdin, check=True)
        peak = peak_megabytes(process.pid)
    if process.returncode:
        raise SystemExit(f"{export} was not verified.")
    return peak


def _volumes(data: Data, count: int, pits: int = 1) -> Path:
    """Of the default size. They are sealed from a copy, since that changes the ledger file."""
    ledger = data.ledger(count, pits)
    location, key, copy = (
        ledger.with_suffix(f".verifier-{it}") for it in ("volumes", "key", "copy")
    )
    shutil.copy(ledger, copy)
    cost_of(*ROUNDPROOF, "keygen", "--name", "audit.example", "--out", key)
    cost_of(*ROUNDPROOF, "archive", "--ledger", copy, "--key", key, "--volumes", location)
    copy.unlink()
    return location


def _export(data: Data, count: int, pits: int = 1) -> Path:
    ledger = data.ledger(count, pits)
    path = ledger.with_suffix(".export")
    if not path.exists():
        with removed_on_failure(path), path.open("wb") as file:
            command = [*ROUNDPROOF, "export", "entries", "--ledger", str(ledger)]
            subprocess.run(command, stdout=file, stderr=subprocess.DEVNULL, check=True)
    return path
