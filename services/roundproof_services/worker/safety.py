"""What must be true of the cluster and the directory before a worker may move money."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.reader import Record, TopicReader
from roundproof_client.topics import (
    KEEP_FOR_EVER,
    Topic,
    find_topics,
    mending_command,
    read_settings,
)
from roundproof_schemas.entries import GenesisEntry, SourcePartition
from roundproof_schemas.errors import BadInput, Unsafe
from roundproof_services.worker.monitoring.weak_settings import SettingAlarms

SMALLEST_MESSAGE_LIMIT = 1_001_000


@dataclass(frozen=True, slots=True)
class Layout:
    """The topics as they were when the worker started. Each pit's first entry records them."""

    partitions: int
    topic_ids: dict[str, str]

    def source(self, partition: int) -> SourcePartition:
        return SourcePartition(partition, self.partitions, self.topic_ids)

    def changed_count(self, now: int) -> Unsafe:
        return Unsafe(
            f"The topics had {self.partitions} partitions and one now has {now}, which would move "
            "pits away from their ledgers. Restore the topics from a backup, or finish the open "
            "rounds and start new pits under a new --prefix."
        )

    def check_against(self, earlier: "Layout") -> None:
        if self.partitions != earlier.partitions:
            raise earlier.changed_count(self.partitions)
        for role, topic_id in self.topic_ids.items():
            if topic_id != earlier.topic_ids.get(role):
                raise Unsafe(
                    f"The {role} topic was deleted and made again, so its offsets no longer mean "
                    "what the ledger says. Restore it from a backup, or start under a new --prefix."
                )


@contextmanager
def own_directory(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "worker.lock").open("a")
    except OSError as error:
        raise BadInput(f"{folder} cannot be a worker's directory: {error.strerror}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Unsafe(f"Another worker is using {folder}; give each its own --dir.") from None
        yield


def check_topics(
    cluster: Cluster, earlier: Layout | None = None, alarms: SettingAlarms | None = None
) -> Layout:
    names = cluster.events, cluster.ledger, cluster.wallet, cluster.meters
    events, ledger, wallet, meters = find_topics(cluster, *names)
    ids = {"events": events.id, "ledger": ledger.id, "wallet": wallet.id}
    counts = [topic.partitions for topic in (events, ledger, wallet, meters)]
    layout = Layout(min(counts), ids)
    if max(counts) != layout.partitions:
        raise layout.changed_count(max(counts))
    if earlier:
        layout.check_against(earlier)
    settings = read_settings(cluster, events.name, ledger.name, wallet.name)
    for name, found in settings.items():
        _check_settings(cluster, name, found)
    if alarms:
        alarms.check([events, ledger, wallet, meters], settings)
    return layout


def check_history(cluster: Cluster, layout: Layout) -> None:
    """Of every partition, not only our own: a new one would otherwise start a second ledger."""
    ledger, wallet = find_topics(cluster, cluster.ledger, cluster.wallet)
    paid = _first_records(cluster, wallet)  # Read first: a running worker only adds to the ledger.
    first_entries = _first_records(cluster, ledger)
    for record in first_entries.values():
        first = entry_in(record)
        if isinstance(first, GenesisEntry) and first.source:
            layout.check_against(Layout(first.source.partitions, first.source.topic_ids))
    if orphans := sorted(paid.keys() - first_entries.keys()):
        raise Unsafe(
            f"Partition {orphans[0]} of {wallet.name} has instructions and {ledger.name} has no "
            "entries for them, so settling would pay them again. Restore the ledger topic from a "
            "backup, or start under a new --prefix."
        )


def _check_settings(cluster: Cluster, topic: str, settings: dict[str, str]) -> None:
    wrong = {name: safe for name, safe in KEEP_FOR_EVER.items() if settings.get(name) != safe}
    harm = "Kafka would delete its records"
    if not wrong and int(settings["max.message.bytes"]) < SMALLEST_MESSAGE_LIMIT:
        wrong, harm = {"max.message.bytes": "1048588"}, "a large entry would stop its partition"
    if wrong:
        found = ", ".join(f"{name}={settings.get(name)}" for name in wrong)
        remedy = mending_command(cluster, topic, wrong)
        raise Unsafe(f"The topic {topic} has {found}, so {harm}. Run: {remedy}")


def _first_records(cluster: Cluster, topic: Topic) -> dict[int, Record]:
    firsts: dict[int, Record] = {}
    with TopicReader(cluster, topic, "oldest") as reader:
        for records in reader.until_now():
            for record in records:
                if firsts.setdefault(record.partition, record) is record:
                    reader.drop(record.partition)
    return firsts
