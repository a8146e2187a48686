"""One pit's audit on two cores, and `audit --since` at ten times the history."""

import os
import subprocess
from collections.abc import Collection
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.data import Data
from benchmarks.measuring import ROUNDPROOF, Cost, cost_of, in_turns, report, report_ratio
from roundproof_ledger.proofs.keys import Signer


def audit_cores(data: Data) -> None:
    """One pit's audit by the clock, on two cores against one."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        print("  This machine has one core.")
        return
    count, folder = data.scaled(500_000), data.folder / "audit-cores"
    ledger, key = data.ledger(count), _key_in(folder)
    _seal(ledger, key, folder / "volumes", data.scaled(100_000))
    for name, place in {"a ledger file": ledger, "a location": folder / "volumes"}.items():
        runs = (partial(_cost_on, cores[:used], "audit", "--ledger", place) for used in (1, 2))
        one, two = in_turns(data.times, *runs)
        report(f"{name}: events a second on one core", [count / run.wall for run in one], ",.0f")
        report(f"{name}: peak MB of a process", [run.megabytes for run in two], ".0f")
        walls = ([run.wall for run in each] for each in (one, two))
        report_ratio(f"{name}: speed on two cores", *walls)


def audit_since(data: Data) -> None:
    """`audit --since` of one period, after 500,000 events against 50,000."""
    period = data.scaled(20_000)
    sites = [_history(data, data.scaled(count), period) for count in (500_000, 50_000)]
    for name, place in {"a ledger file": "night.ledger", "a location": "volumes"}.items():
        runs = (partial(_cost_since, folder, place) for folder in sites)
        large, small = ([run.wall for run in each] for each in in_turns(2 * data.times, *runs))
        report(f"{name}: seconds for {period:,} events, start-up included", large)
        report_ratio(name, large, small)


def _history(data: Data, count: int, period: int) -> Path:
    """A folder with a ledger, its volumes, and the checkpoint from before its last events."""
    folder = data.folder / f"audit-since-{count}"
    ledger, key, part = folder / "night.ledger", _key_in(folder), folder / "events.jsonl"
    with data.events(count + period).open("rb") as events:
        for length in (count, period):
            with part.open("wb") as file:
                file.writelines(islice(events, length))
            cost_of(*ROUNDPROOF, "settle", part, "--ledger", ledger)
            _seal(ledger, key, folder / "volumes", data.scaled(100_000))
            if not (note := folder / "yesterday.note").exists():
                latest = "checkpoint", "--ledger", str(folder / "volumes"), "--pit", "pit-1"
                note.write_bytes(subprocess.check_output([*ROUNDPROOF, *latest]))
    return folder


def _key_in(folder: Path) -> Path:
    folder.mkdir()
    signer = Signer.create("bench", folder / "audit.key")
    (folder / "audit.pub").write_text(f"{signer.verifier}\n")
    return folder / "audit.key"


def _seal(ledger: Path, key: Path, location: Path, entries: int) -> None:
    options = "--key", key, "--volumes", location, "--volume-entries", entries
    cost_of(*ROUNDPROOF, "archive", "--ledger", ledger, *options)


def _cost_since(folder: Path, place: str) -> Cost:
    trust = "--since", folder / "yesterday.note", "--trust", folder / "audit.pub"
    return cost_of(*ROUNDPROOF, "audit", "--ledger", folder / place, *trust)


def _cost_on(cores: Collection[int], *command: object) -> Cost:
    """A child starts with its parent's cores."""
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        return cost_of(*ROUNDPROOF, *command)
    finally:
        os.sched_setaffinity(0, usual)
