"""What a person can ask about delivery, and of it."""

import time
from contextlib import closing
from typing import Any

import msgspec

from roundproof_ledger.kafka.clients import partition_of
from roundproof_ledger.kafka.cluster import Cluster
from roundproof_ledger.kafka.reader import TopicReader
from roundproof_ledger.kafka.topics import find_topics
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_services.delivery.bookmarks import Bookmarks, Request

ANSWER_SECONDS = 5


def deliveries(cluster: Cluster) -> list[dict[str, Any]]:
    with closing(Bookmarks(cluster)) as bookmarks:
        known = {operator: bookmarks.read(operator) for operator in bookmarks.operators()}
    if not known:
        return []
    (topic,) = find_topics(cluster, cluster.wallet)
    with TopicReader(cluster, topic, "newest") as reader:
        ends = reader.positions()
    return [
        {
            "operator": operator,
            "parked": bookmark.parked,
            "lag_offsets": sum(
                max(0, end - bookmark.offsets.get(at, 0)) for at, end in ends.items()
            ),
        }
        for operator, bookmark in known.items()
    ]


def redeliver(cluster: Cluster, operator: str, start: tuple[str, int] | None) -> bool:
    """`start` is a pit and a `seq`. Says whether a deliverer has taken the request up yet."""
    request = _from(cluster, operator, *start) if start else Request()
    with closing(Bookmarks(cluster)) as bookmarks:
        bookmark, waiting = bookmarks.read(operator), bookmarks.request_for(operator)
        if not bookmark.offsets:
            raise BadInput(f"Nothing has ever been delivered to {operator}; check the name.")
        if waiting and waiting.pit and waiting.id != bookmark.obeyed:
            raise Unfinished(
                f"An earlier request for {operator} still waits; is `deliver` running?"
            )
        bookmarks.ask(operator, request)
        deadline = time.monotonic() + ANSWER_SECONDS
        while bookmarks.read(operator).obeyed != request.id:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
    return True


def _from(cluster: Cluster, operator: str, pit: str, seq: int) -> Request:
    (topic,) = find_topics(cluster, cluster.wallet)
    partition, mark = partition_of(pit, topic.partitions), b'"seq":%d,' % seq
    with TopicReader(cluster, topic, {partition: 0}) as reader:
        for record in (each for records in reader.until_now() for each in records):
            is_candidate = record.key == pit.encode() and mark in record.value
            if is_candidate and msgspec.json.decode(record.value)["operator"] == operator:
                return Request(pit, partition, record.offset)
    raise BadInput(f"{operator} has no instruction {seq} in pit {pit}.")
