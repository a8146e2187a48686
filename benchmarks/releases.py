"""Today's code beside release 1's, which is unpacked from the repository's history."""

import os
import shutil
from collections.abc import Sequence

from benchmarks.cluster import PARTITIONS, Topics
from benchmarks.data import Data
from benchmarks.measuring import (
    ROUNDPROOF,
    Contender,
    compile_sources,
    report,
    report_ratio,
    side_by_side,
)
from tests.support.release_1 import COMMIT, FOLDERS, unpacked

JOBS = "settle", "audit", "worker", "rebuild"


def release_1(data: Data) -> None:
    """`settle`, `audit`, the worker and its rebuild, beside release 1's on the same events."""
    count = data.scaled(200_000)
    programs = ROUNDPROOF, command_at(data)
    runs = [
        _on_files(data, count, programs) + _on_kafka(data, count, programs)
        for _ in range(data.times)
    ]
    for job, pairs in zip(JOBS, zip(*runs, strict=True), strict=True):
        ours, theirs = zip(*pairs, strict=True)
        for whose, seconds in ((job, ours), (f"release 1's {job}", theirs)):
            report(f"{whose}: events per CPU-second", [count / each for each in seconds], ",.0f")
        report_ratio(f"{job}'s speed to release 1's, in CPU time", theirs, ours)


def _on_files(data: Data, count: int, programs: tuple[list[str], ...]) -> list[list[float]]:
    """Each program audits the file that it wrote."""
    settling, auditing = [], []
    # With more, an audit starts other processes, whose time would not be counted.
    one_core = "taskset", "--cpu-list", min(os.sched_getaffinity(0))
    for number, program in enumerate(programs):
        ledger = data.folder / f"release-{number}.ledger"
        ledger.unlink(missing_ok=True)
        settling.append(Contender([*program, "settle", data.events(count), "--ledger", ledger]))
        auditing.append(Contender([*one_core, *program, "audit", "--ledger", ledger]))
    return [side_by_side(settling), side_by_side(auditing)]


def _on_kafka(data: Data, count: int, programs: tuple[list[str], ...]) -> list[list[float]]:
    """Each worker rebuilds its files from the topic that it wrote."""
    workers = {Topics(data, data.events(count, pits=8)): program for program in programs}
    settling = side_by_side(
        [
            Contender(topics.worker(command=program), lambda _log, topics=topics: topics.is_done())
            for topics, program in workers.items()
        ]
    )
    for topics in workers:
        shutil.rmtree(topics.folder / "worker")
    rebuilding = side_by_side(
        [
            Contender(topics.worker(command=program), _has_recovered)
            for topics, program in workers.items()
        ]
    )
    return [settling, rebuilding]


def _has_recovered(log: str) -> bool:
    return log.count("is settling") >= PARTITIONS


def command_at(data: Data, commit: str = COMMIT, folders: Sequence[str] = FOLDERS) -> list[str]:
    """`roundproof` as it was then, by default in release 1."""
    folder = data.folder / commit
    environment = unpacked(folder, commit, folders)
    if environment is None:
        raise SystemExit(f"Commit {commit} is not here: clone the repository with its history.")
    compile_sources(folder)
    return ["env", f"PYTHONPATH={environment['PYTHONPATH']}", *ROUNDPROOF]
