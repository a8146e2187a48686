"""The events and ledgers that benchmarks share, made once in a run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path

from benchmarks.measuring import ROUNDPROOF, Cost, cost_of
from roundproof_sandbox.local_kafka.broker import LocalKafka
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.table import Mishaps

MISHAPS = Mishaps(0.002, 0.005, 0.005)


@contextmanager
def removed_on_failure(path: Path) -> Iterator[None]:
    """Otherwise the next benchmark would take part of a file for all of it."""
    try:
        yield
    except BaseException:
        path.unlink(missing_ok=True)
        raise


class Data:
    def __init__(self, folder: Path, times: int, scale: float) -> None:
        self.stack = ExitStack()
        self.folder = folder
        self.times = times
        self.scale = scale
        self.settle_costs: dict[Path, Cost] = {}

    @cached_property
    def kafka(self) -> str:
        """One real broker for the run, started when it is first needed."""
        return self.stack.enter_context(LocalKafka(self.folder / "kafka")).address

    def scaled(self, count: int) -> int:
        return int(count * self.scale)

    def events(self, count: int, pits: int = 1) -> Path:
        path = self.folder / f"{count}-in-{pits}.jsonl"
        if not path.exists():
            plan = Plan(rounds=None, pits=pits, tables=6, mishaps=MISHAPS)
            with removed_on_failure(path), path.open("wb") as file:
                file.writelines(event + b"\n" for event in islice(simulate(plan), count))
        return path

    def ledger(self, count: int, pits: int = 1) -> Path:
        events = self.events(count, pits)
        path = events.with_suffix(".ledger")
        if not path.exists():
            with removed_on_failure(path):
                self.settle_costs[path] = cost_of(*ROUNDPROOF, "settle", events, "--ledger", path)
        return path
