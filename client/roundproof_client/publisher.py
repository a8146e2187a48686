"""Publishing events, for game servers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from roundproof_client.connection.clients import (
    PATIENCE_SECONDS,
    ordered_producer,
    partition_of,
    plain_errors,
)
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import find_topics
from roundproof_client.unpacking.kafka_python_hooks import known_topic_id
from roundproof_schemas.parsing import EventLike, event_bytes, usable_pit


@dataclass(frozen=True, slots=True)
class Receipt:
    """Where Kafka stored a record. It finds the verdict even if the record has no readable id."""

    partition: int
    offset: int
    topic_id: str | None = field(default=None, compare=False)
    """Of the events topic. After a restore, a receipt without it could be of either cluster."""
    arrived_ms: int | None = field(default=None, compare=False)
    """The record's timestamp."""


class Publisher:
    """Sends each event to its pit's partition, in order. It does not judge them: workers do."""

    def __init__(self, kafka: str | None = None, *, prefix: str | None = None) -> None:
        self._cluster = cluster = Cluster.at(kafka, prefix)
        (self._topic,) = find_topics(cluster, cluster.events)
        self._producer = ordered_producer(cluster)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._producer.close(timeout=1)

    def publish(self, event: EventLike, *, pit: str | None = None) -> Receipt:
        """Returns once Kafka has stored it. `pit` is for bytes in which none can be read."""
        return self.publish_all([event], pit=pit)[0]

    def publish_all(self, events: Iterable[EventLike], *, pit: str | None = None) -> list[Receipt]:
        """The same for many, with one wait. After an error, publish them all again, unchanged."""
        with plain_errors(self._cluster):
            sent = [self._send(event, pit) for event in events]
            self._producer.flush(timeout=PATIENCE_SECONDS + 5)
            stored = [future.get(timeout=1) for future in sent]
        topic_id = known_topic_id(self._producer, self._topic.name) or self._topic.id
        return [Receipt(each.partition, each.offset, topic_id, each.timestamp) for each in stored]

    def _send(self, event: EventLike, pit: str | None) -> Any:
        value = event_bytes(event)
        pit = usable_pit(value, pit.encode() if pit else None)
        partition = partition_of(pit, self._topic.partitions) if pit else 0
        key = pit.encode() if pit else None
        return self._producer.send(self._topic.name, value, key, partition=partition)
