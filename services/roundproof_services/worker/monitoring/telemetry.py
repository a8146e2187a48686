"""What a worker says about itself: metrics, health, and the alarms that its entries call for."""

import time
from collections.abc import Iterator

from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from roundproof_engine.jackpot import SCALE
from roundproof_ledger.codec import jackpot_in
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import NO_TIMESTAMP, Entry, landing_of
from roundproof_services.alarms import raise_alarm
from roundproof_services.monitoring import Health
from roundproof_services.worker.monitoring.entry_alarms import raise_alarms_for
from roundproof_services.worker.monitoring.holds import HoldMonitor
from roundproof_services.worker.partition_task import PartitionTask
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.tally import Tally

_events = Counter("roundproof_events", "Events decided.", ["verdict", "code"])
_instructions = Counter("roundproof_instructions", "Wallet instructions committed.")
_strays = Counter("roundproof_stray_records", "Records off their pit's partition.", ["fate"])
_aborts = Counter("roundproof_aborts", "Times that a partition had to recover.", ["partition"])
_batch = Histogram(
    "roundproof_batch_events",
    "Records per transaction.",
    buckets=(1, 3, 10, 30, 100, 300, 1000, 3000),
)
_latency = Histogram(
    "roundproof_commit_latency_seconds",
    "From the arrival of a transaction's oldest record at the broker to its commit.",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60),
)
_partitions = Gauge("roundproof_partitions", "Partitions of the events topic.")
# A series that starts at 1 shows no increase.
_events.labels("refused", "malformed")
_events.labels("refused", "not_authorised")
for _fate in ("forwarded", "kept"):
    _strays.labels(_fate)


class _Now(Collector):
    """The latest facts, replaced whole, since they are read from the HTTP server's thread."""

    def __init__(self) -> None:
        self.partition_tasks: list[PartitionTask] = []
        self.joined = False
        self.joined_at = time.monotonic()
        self.pits: dict[int, dict[str, tuple[int, float | None, dict[str, int]]]] = {}
        self.holds: dict[int, dict[str, HoldMonitor]] = {}
        """Of the pits that have controls."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        lag = _gauge("lag_offsets", "Offsets of the events topic not yet settled.", "partition")
        stopped = _gauge("partition_stopped", "1 where a bug stopped a partition.", "partition")
        blocked = _gauge(
            "blocked_seconds", "How long an open transaction has held it up.", "partition"
        )
        waited = _gauge("volume_wait_seconds", "How long it has waited for volumes.", "partition")
        for task in self.partition_tasks:
            waited.add_metric([str(task.partition)], task.volume_wait.seconds)
            stopped.add_metric([str(task.partition)], task.state == "stopped")
            if feed := task.feed:
                labels, blockage = [str(task.partition)], feed.blockage
                lag.add_metric(labels, max(0, feed.high_watermark - task.settled_to))
                blocked.add_metric(labels, blockage.seconds if blockage else 0)
        open_rounds = _gauge("open_rounds", "Rounds neither closed nor voided.", "pit")
        oldest = _gauge("oldest_open_round_seconds", "Since the oldest of them opened.", "pit")
        jackpot = _gauge("jackpot_minor_units", "The jackpot's figures.", "pit", "figure")
        for pits in list(self.pits.values()):
            for pit, (count, opened_at, figures) in list(pits.items()):
                open_rounds.add_metric([pit], count)
                oldest.add_metric([pit], time.time() - opened_at if opened_at else 0)
                for name, value in figures.items():
                    jackpot.add_metric([pit, name], value / SCALE)
        yield from (lag, stopped, blocked, waited, open_rounds, oldest, jackpot)
        yield from self._collect_holds()

    def _collect_holds(self) -> Iterator[GaugeMetricFamily]:
        waiting = _gauge("waiting_holds", "Holds that wait for a release or a forfeit.", "pit")
        oldest = _gauge("oldest_hold_seconds", "Since the oldest of them began.", "pit")
        for pits in list(self.holds.values()):
            for pit, holds in list(pits.items()):
                began_at = holds.oldest_began_at
                waiting.add_metric([pit], holds.waiting)
                oldest.add_metric([pit], time.time() - began_at if began_at else 0)
        yield from (waiting, oldest)


def _gauge(name: str, description: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"roundproof_{name}", description, labels=labels)


_now = _Now()
REGISTRY.register(_now)
_touched: dict[int, set[str]] = {}
_first_noticed: dict[str, tuple[int, float]] = {}


def start(partitions: int) -> None:
    _partitions.set(partitions)
    for partition in range(partitions):
        _aborts.labels(partition)


def count_commit(partition: int, tally: Tally, store: Store) -> None:
    _events.labels("accepted", "").inc(tally.accepted)
    for (verdict, code), count in tally.others.items():
        _events.labels(verdict, code or "").inc(count)
    _instructions.inc(tally.instructions)
    _strays.labels("forwarded").inc(tally.forwarded.total())
    _strays.labels("kept").inc(len(tally.without_pit) + len(tally.of_new_pits))
    _batch.observe(tally.records)
    if tally.first_record and (arrived_at := _arrived_at(tally.first_record)):
        _latency.observe(max(0, time.time() - arrived_at))
    if partition in _touched:
        _touched[partition].update(tally.pits)
    raise_alarms_for(tally, store)


def count_abort(partition: int) -> None:
    _aborts.labels(partition).inc()


def note_pits(partition: int, store: Store, policy: Policy) -> None:
    facts, holds = _now.pits.setdefault(partition, {}), _now.holds.setdefault(partition, {})
    is_first_look = partition not in _touched
    for pit in store.pits() if is_first_look else _touched[partition]:
        head = store.head(pit)
        if head and (pit in holds or store.controls_of(head)):
            holds.setdefault(pit, HoldMonitor(policy.old_hold_seconds)).count(store, head)
        elif is_first_look and policy.roots and ":" not in pit:
            message = (
                f"Pit {pit} has no controls, so whoever can publish events can move its money."
            )
            raise_alarm("pit_without_controls", message, pit=pit)
        if head and head.jackpot:
            oldest = store.opening(pit, store.open_rounds(pit)[0]) if head.open_rounds else None
            opened_at = _opened_at(oldest) if oldest else None
            facts[pit] = head.open_rounds, opened_at, jackpot_in(head.jackpot)._asdict()
    _touched[partition] = set()
    for pit, monitor in holds.items():
        if monitor.waiting and (head := store.head(pit)):
            monitor.raise_alarms(store, head)


def _arrived_at(entry: Entry) -> float | None:
    landing = landing_of(entry)
    return landing.arrived_ms / 1000 if landing and landing.arrived_ms != NO_TIMESTAMP else None


def _opened_at(opening: Entry) -> float:
    """Where the broker gave no time, the round has been open at least since we noticed it."""
    if arrived_at := _arrived_at(opening):
        return arrived_at
    pit, seq = opening.pit, opening.seq
    if pit not in _first_noticed or _first_noticed[pit][0] != seq:
        _first_noticed[pit] = seq, time.time()
    return _first_noticed[pit][1]


def note_partition_tasks(partition_tasks: list[PartitionTask], *, joined: bool) -> None:
    _now.partition_tasks, _now.joined = partition_tasks, joined
    if joined:
        _now.joined_at = time.monotonic()


def forget(partition: int) -> None:
    _now.pits.pop(partition, None)
    _now.holds.pop(partition, None)
    _touched.pop(partition, None)
    _now.partition_tasks = [task for task in _now.partition_tasks if task.partition != partition]


def health(stuck_seconds: float) -> Health:
    now, stuck, waiting = time.monotonic(), [], []
    if now - _now.joined_at > stuck_seconds:
        stuck.append(f"out of touch with its group for {now - _now.joined_at:.0f} s")
    elif not _now.joined:
        waiting.append("joining its group")
    for task in _now.partition_tasks:
        name = f"partition {task.partition}"
        if task.state == "stopped":
            waiting.append(f"{name} is stopped")  # A restart would not cure it.
        elif task.volume_wait.since is not None:
            waiting.append(f"{name} waits for volumes")  # Nor this.
        elif now - task.progressed_at > stuck_seconds:
            stuck.append(f"{name} has made no progress for {now - task.progressed_at:.0f} s")
        elif task.state == "recovering":
            waiting.append(f"{name} is recovering")
        elif blockage := (feed := task.feed) and feed.blockage:
            waiting.append(f"{name} waits for an open transaction at offset {blockage.offset}")
    return Health(stuck, waiting)
