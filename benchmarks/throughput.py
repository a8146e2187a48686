"""Events per CPU-second, beside the peers."""

import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from benchmarks.cluster import PARTITIONS, Topics, peer
from benchmarks.data import Data
from benchmarks.measuring import (
    ROUNDPROOF,
    Cost,
    cost_of,
    cpu_so_far,
    in_turns,
    report,
    report_ratio,
)


def worker(data: Data) -> None:
    """Settling exactly once, beside stock Faust reading, and Kafka Streams counting."""
    count = data.scaled(200_000)
    events, java, written = data.events(count, pits=8), _build_streams(data.folder), {}

    def ours() -> Cost:
        topics = Topics(data, events)
        cost = _cost(topics.running(topics.worker()), topics.wait_until_done)
        for role in ("events", "ledger", "wallet"):
            written[role] = topics.bytes_in(data, getattr(topics.cluster, role))
        return cost

    def faust() -> Cost:
        topics = Topics(data, events)
        cluster = topics.cluster
        command = [
            *peer("stock_faust"),
            cluster.kafka,
            cluster.events,
            cluster.group,
            str(topics.folder),
        ]
        return _cost(topics.running(command, f"read {count}."))

    def streams() -> Cost:
        topics = Topics(data, events)
        cluster, size = topics.cluster, (written["ledger"] + written["wallet"]) // count
        names = cluster.kafka, cluster.events, cluster.ledger, cluster.group, topics.folder, size
        return _cost(topics.running([*java, *map(str, names)]), topics.wait_until_done)

    costs = in_turns(data.times, ours, faust, streams)
    _compare(count, dict(zip(("worker", "stock Faust", "Kafka Streams"), costs, strict=True)))
    rounds = events.read_bytes().count(b'"round_closed"')
    report("events per round", [count / rounds], ".1f")
    for role, size in written.items():
        report(f"bytes per round in the {role} topic", [size / rounds], ",.0f")


def two_workers(data: Data) -> None:
    """Two workers against one, from the first event published to the last settled."""
    events = data.events(data.scaled(200_000), pits=8).read_bytes().splitlines()

    def seconds(*names: str) -> float:
        topics = Topics(data)
        with ExitStack() as stack:
            for name in names:
                stack.enter_context(
                    topics.running(topics.worker(name), "is settling", PARTITIONS // len(names))
                )
            started = time.perf_counter()
            topics.publish(events)
            topics.wait_until_done()
            return time.perf_counter() - started

    one, two = in_turns(data.times, lambda: seconds("a"), lambda: seconds("a", "b"))
    report(
        "one worker: events per second of wall time", [len(events) / each for each in one], ",.0f"
    )
    report_ratio("two workers' speed, to one's", one, two)


def audit(data: Data) -> None:
    """Auditing one pit, beside the eventsourcing library only loading the same events."""
    count, database = data.scaled(300_000), data.folder / "eventsourcing.sqlite"
    ledger = data.ledger(count)
    cost_of(*peer("event_store"), "save", database, data.events(count))
    ours, theirs = in_turns(
        data.times,
        lambda: cost_of(*ROUNDPROOF, "audit", "--ledger", ledger),
        lambda: cost_of(*peer("event_store"), "load", database, count),
    )
    _compare(count, {"audit": ours, "eventsourcing": theirs})
    several = cost_of(*ROUNDPROOF, "audit", "--ledger", data.ledger(count // 2, pits=4))
    report("audit of four pits: cores kept busy", [several.cpu / several.wall])


def _cost(running: AbstractContextManager, wait: Callable[[], None] = lambda: None) -> Cost:
    started = time.perf_counter()
    with running as process:
        wait()
        return Cost(time.perf_counter() - started, cpu_so_far(process.pid), 0)


def _compare(count: int, costs: dict[str, list[Cost]]) -> None:
    (us, ours), *peers = costs.items()
    for name, runs in costs.items():
        report(f"{name}: events per CPU-second", [count / run.cpu for run in runs], ",.0f")
        report(
            f"{name}: events per second of wall time", [count / run.wall for run in runs], ",.0f"
        )
    for name, runs in peers:
        report_ratio(
            f"{us} to {name}, in CPU time", [run.cpu for run in runs], [run.cpu for run in ours]
        )


def _build_streams(folder: Path) -> list[str]:
    build = shutil.copytree(Path(__file__).with_name("peers") / "streams", folder / "streams")
    fetch = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
    for command in (fetch, ["javac", "-cp", "jars/*", "CountRounds.java"]):
        subprocess.run(command, cwd=build, check=True)
    return ["java", "-cp", f"{build}:{build}/jars/*", "CountRounds"]
