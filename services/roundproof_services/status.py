"""How things stand, read from Kafka alone: no worker needs to be up to say so."""

from collections import Counter
from contextlib import closing
from typing import Any

from roundproof_client.connection.clients import GroupAdmin, admin, partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.meters import latest_meters
from roundproof_client.reader import TopicReader, despite_trims
from roundproof_client.restored.headers import is_copy
from roundproof_client.topics import Topic, find_topics, log_starts
from roundproof_client.transactions import ends_of
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.notes import notes_of
from roundproof_schemas.entries import landing_of
from roundproof_services.delivery.report import delivery_report

COUNTED_EXACTLY = 2_000
"""A longer lag is given in offsets, of which commit markers take a few."""


def status(cluster: Cluster) -> dict[str, Any]:
    events, ledger = find_topics(cluster, cluster.events, cluster.ledger)
    owners = _owners(cluster)
    lags = despite_trims(lambda: _lags(cluster, events, _positions(cluster, events, ledger)))
    partitions = [
        {"partition": number, "owner": owners.get(number), "lag": lag, "blocked_at": blocked_at}
        for number, (lag, blocked_at) in sorted(lags.items())
    ]
    pits = [
        {"pit": meter["pit"], **partitions[partition_of(meter["pit"], events.partitions)]}
        | {"last_entry": meter["seq"], "open_rounds": meter["open_rounds"]}
        | {"jackpot": {name: meter[name] for name in meter if name not in _NOT_JACKPOT}}
        for meter in latest_meters(cluster)
    ]
    return {"pits": pits, "partitions": partitions} | delivery_report(cluster)


_NOT_JACKPOT = ("v", "pit", "seq", "open_rounds")


def workers_of(cluster: Cluster) -> list[Any]:
    """The members of the workers' group, with a partition or without."""
    with closing(GroupAdmin(cluster)) as groups:
        group = groups.call(lambda client: client.describe_groups([cluster.group]))[cluster.group]
    return list(group["members"])


def _owners(cluster: Cluster) -> dict[int, str]:
    return {
        partition: member["client_id"]
        for member in workers_of(cluster)
        for topic in (member["member_assignment"] or {}).get("assigned_partitions", ())
        for partition in topic["partitions"]
    }


def _positions(cluster: Cluster, events: Topic, ledger: Topic) -> dict[int, int]:
    """The next event to settle, from the ledger's tail: the group's offsets may have expired."""
    positions = dict.fromkeys(range(ledger.partitions), 0)
    known: set[int] = set()
    with TopicReader(cluster, ledger, "newest") as reader:
        for record in reader.back_until(known.__contains__):
            if is_copy(record.headers):  # Its offset is of another events topic.
                known.add(record.partition)
            elif landing := landing_of(entry_in(record)):
                positions[record.partition] = landing.offset + 1
                known.add(record.partition)
    for at, note in notes_of(cluster, ledger, LedgerNote, positions.keys() - known).items():
        positions[at] = note.next_event if note else log_starts(cluster, events)[at]
    return positions


def _lags(
    cluster: Cluster, events: Topic, positions: dict[int, int]
) -> dict[int, tuple[int, int | None]]:
    """Each lag, and where an open transaction starts that keeps workers from the rest."""
    with admin(cluster) as client:
        ends = ends_of(client, events)
    starts = {at: positions.get(at, 0) for at in ends}  # The ledger may have fewer partitions.
    spans = {at: range(starts[at], end.committed) for at, end in ends.items()}
    short = {at: span for at, span in spans.items() if len(span) <= COUNTED_EXACTLY}
    with TopicReader(cluster, events, starts) as reader:
        counts = Counter(record.partition for record in reader.between(short))
    lags = {}
    for at, end in ends.items():
        readable = counts[at] if at in short else len(spans[at])
        held_back = end.high_watermark - end.committed
        lags[at] = readable + held_back, end.committed if held_back else None
    return lags
