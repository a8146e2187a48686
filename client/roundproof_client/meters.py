"""Every pit's latest figures, from the tail of the meters topic.

Compaction spares the active segment, and an idle pit's only record may lie anywhere in it. So
workers repeat all of a partition's meters now and then, in a sweep whose first and last records
are marked. Nothing before the latest whole sweep is needed.
"""

import math
from collections.abc import Sequence

import msgspec

from roundproof_client.connection.clients import partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import Record, TopicReader
from roundproof_client.topics import Topic, find_topics
from roundproof_ledger.store.reader import Meter
from roundproof_schemas.errors import Tampered

SWEEP_STARTS = "roundproof-sweep", b"first"
SWEEP_ENDS = "roundproof-sweep", b"last"


def latest_meters(cluster: Cluster) -> list[Meter]:
    (topic,) = find_topics(cluster, cluster.meters)
    latest = _latest_records(cluster, topic, range(topic.partitions), None)
    try:
        meters = [msgspec.json.decode(record.value) for record in latest.values()]
        return sorted(meters, key=lambda meter: meter["pit"])
    except (ValueError, LookupError, TypeError):
        raise Tampered(None, None, f"{topic.name} holds a record that is no meter.") from None


def latest_meter_of(cluster: Cluster, pit: str) -> Record | None:
    """None for a pit without rules."""
    (topic,) = find_topics(cluster, cluster.meters)
    key = pit.encode()
    return _latest_records(cluster, topic, [partition_of(pit, topic.partitions)], key).get(key)


def _latest_records(
    cluster: Cluster, topic: Topic, partitions: Sequence[int], enough: bytes | None
) -> dict[bytes | None, Record]:
    """By key. Reading stops early at the key `enough`."""
    latest: dict[bytes | None, Record] = {}
    earliest_start = dict.fromkeys(partitions, math.inf)
    latest_end = dict.fromkeys(partitions, -1)

    def has_enough(at: int) -> bool:
        return earliest_start[at] <= latest_end[at] or (enough is not None and enough in latest)

    with TopicReader(cluster, topic, dict.fromkeys(partitions, 0)) as reader:
        for record in reader.back_until(has_enough):
            at, offset = record.partition, record.offset
            if latest.setdefault(record.key, record).offset < offset:
                latest[record.key] = record
            if SWEEP_STARTS in record.headers:
                earliest_start[at] = min(earliest_start[at], offset)
            if SWEEP_ENDS in record.headers:
                latest_end[at] = max(latest_end[at], offset)
    return latest
