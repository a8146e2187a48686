"""How things stand, read from Kafka alone: no worker needs to be up to say so."""

from contextlib import closing
from typing import Any

from roundproof_ledger.kafka.clients import GroupAdmin, partition_of
from roundproof_ledger.kafka.cluster import Cluster
from roundproof_ledger.kafka.following import entry_at, event_after
from roundproof_ledger.kafka.reader import TopicReader
from roundproof_ledger.kafka.source import KafkaSource
from roundproof_ledger.kafka.topics import Topic, find_topics
from roundproof_services.delivery.requests import deliveries

COUNTED_EXACTLY = 2_000
"""A longer lag is given in offsets, of which commit markers take a few."""


def status(cluster: Cluster) -> dict[str, Any]:
    events, ledger = find_topics(cluster, cluster.events, cluster.ledger)
    owners, lags = _owners(cluster), _lags(cluster, events, _positions(cluster, ledger))
    partitions = [
        {"partition": number, "owner": owners.get(number), "lag": lag}
        for number, lag in sorted(lags.items())
    ]
    pits = [
        {"pit": meter["pit"], **partitions[partition_of(meter["pit"], events.partitions)]}
        | {"last_entry": meter["seq"], "open_rounds": meter["open_rounds"]}
        | {"jackpot": {name: meter[name] for name in meter if name not in _NOT_JACKPOT}}
        for meter in KafkaSource(cluster).meters()
    ]
    return {"pits": pits, "partitions": partitions, "deliveries": deliveries(cluster)}


_NOT_JACKPOT = ("v", "pit", "seq", "open_rounds")


def _owners(cluster: Cluster) -> dict[int, str]:
    with closing(GroupAdmin(cluster)) as groups:
        group = groups.call(lambda client: client.describe_groups([cluster.group]))[cluster.group]
    return {
        partition: member["client_id"]
        for member in group["members"]
        for topic in (member["member_assignment"] or {}).get("assigned_partitions", ())
        for partition in topic["partitions"]
    }


def _positions(cluster: Cluster, ledger: Topic) -> dict[int, int]:
    """The next event to settle, from the ledger's tail: the group's offsets may have expired."""
    positions = dict.fromkeys(range(ledger.partitions), 0)
    with TopicReader(cluster, ledger, "newest") as reader:
        unknown, window = reader.positions(), 64
        while unknown:
            for partition, end in unknown.items():
                reader.seek(partition, max(0, end - window))
            for records in reader.until_now():
                for record in records:
                    entry = entry_at(record.partition, record.offset, record.value)
                    if "offset" in entry:
                        positions[record.partition] = event_after(entry)
            unknown = {at: end for at, end in unknown.items() if not positions[at] and end > window}
            window *= 16
    return positions


def _lags(cluster: Cluster, events: Topic, positions: dict[int, int]) -> dict[int, int]:
    with TopicReader(cluster, events, positions) as reader:
        lags = {at: max(0, end - positions[at]) for at, end in reader.ends().items()}
        for partition, lag in lags.items():
            if lag > COUNTED_EXACTLY:
                reader.drop(partition)
            else:
                lags[partition] = 0
        for records in reader.until_now():
            for record in records:
                lags[record.partition] += 1
    return lags
