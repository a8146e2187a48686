"""What must be true of the cluster before a worker may move money."""

from dataclasses import dataclass

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.reader import Record, first_records
from roundproof_client.restored.headers import restored_topic_in
from roundproof_client.restored.plans import (
    RestorePlan,
    check_finished,
    plan_in,
    plan_noted,
    plan_of,
)
from roundproof_client.topics import (
    KEEP_FOR_EVER,
    Topic,
    find_topics,
    log_starts,
    mending_command,
    read_settings,
)
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.notes import notes_of, trimmed_away
from roundproof_schemas.entries import GenesisEntry, SourcePartition
from roundproof_schemas.errors import Unsafe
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
            "pits away from their ledgers. Fill new topics, under a new --prefix, with "
            "`roundproof restore`."
        )

    def check_against(self, earlier: "Layout") -> None:
        if self.partitions != earlier.partitions:
            raise earlier.changed_count(self.partitions)
        for role, topic_id in self.topic_ids.items():
            if topic_id != earlier.topic_ids.get(role):
                raise Unsafe(
                    f"The {role} topic was deleted and made again, so its offsets no longer mean "
                    "what the ledger says. Fill new topics with `roundproof restore`."
                )


def topic_ids(events: Topic, ledger: Topic, wallet: Topic) -> dict[str, str]:
    return {"events": events.id, "ledger": ledger.id, "wallet": wallet.id}


def check_topics(
    cluster: Cluster, earlier: Layout | None = None, alarms: SettingAlarms | None = None
) -> Layout:
    names = cluster.events, cluster.ledger, cluster.wallet, cluster.meters
    events, ledger, wallet, meters = find_topics(cluster, *names)
    counts = [topic.partitions for topic in (events, ledger, wallet, meters)]
    layout = Layout(min(counts), topic_ids(events, ledger, wallet))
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


def check_history(cluster: Cluster, layout: Layout) -> RestorePlan | None:
    """Of every partition, not only our own: a new one would otherwise start a second ledger.

    Gives the plan of the restore that filled the topics, if one did.
    """
    ledger, wallet = find_topics(cluster, cluster.ledger, cluster.wallet)
    paid = first_records(cluster, wallet)  # Read first: a running worker only adds to the ledger.
    ever_paid = paid.keys() | {at for at, start in log_starts(cluster, wallet).items() if start}
    first_entries = first_records(cluster, ledger)
    notes = notes_of(cluster, ledger, LedgerNote)  # Read last: a trim writes one before it deletes.
    trimmed = {at: note for at, note in notes.items() if not note or note.cut}
    beginnings = [(plan_in(each), _source_in(each)) for each in first_entries.values()]
    beginnings += [(plan_noted(note), note.source) for note in trimmed.values() if note]
    plans = []
    for plan, source in beginnings:
        if began := plan or source:
            layout.check_against(Layout(began.partitions, began.topic_ids))
        if plan and plan not in plans:
            check_finished(cluster, ledger, plan)
            plans.append(plan)
    if trimmed and not plans and any(restored_topic_in(each.headers) for each in paid.values()):
        raise trimmed_away(cluster, ledger, min(trimmed))  # The plan has gone, and left no note.
    if orphans := sorted(ever_paid - first_entries.keys() - trimmed.keys()):
        raise Unsafe(
            f"Partition {orphans[0]} of {wallet.name} has instructions and {ledger.name} has no "
            "entries for them, so settling would pay them again. Fill new topics with "
            "`roundproof restore`."
        )
    return plans[0] if plans else None


def check_no_restore_began(cluster: Cluster) -> None:
    """One that `check_history` missed: it began later, or was killed before its first commit."""
    (ledger,) = find_topics(cluster, cluster.ledger)
    if plan_of(cluster, ledger, uncommitted_too=True):
        raise Unsafe(
            f"A restore into {ledger.name} had not finished when this worker started. If it was "
            "stopped, run `roundproof restore` again with the same sources. Then start the worker."
        )


def _source_in(first: Record) -> SourcePartition | None:
    entry = entry_in(first)
    return entry.source if isinstance(entry, GenesisEntry) else None


def _check_settings(cluster: Cluster, topic: str, settings: dict[str, str]) -> None:
    wrong = {name: safe for name, safe in KEEP_FOR_EVER.items() if settings.get(name) != safe}
    harm = "Kafka would delete its records"
    if not wrong and int(settings["max.message.bytes"]) < SMALLEST_MESSAGE_LIMIT:
        wrong, harm = {"max.message.bytes": "1048588"}, "a large entry would stop its partition"
    if wrong:
        found = ", ".join(f"{name}={settings.get(name)}" for name in wrong)
        remedy = mending_command(cluster, topic, wrong)
        raise Unsafe(f"The topic {topic} has {found}, so {harm}. Run: {remedy}")
