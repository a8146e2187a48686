"""Reading a topic's committed records from known offsets, without a consumer group."""

import time
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, Self

from kafka import TopicPartition
from kafka.errors import OffsetOutOfRangeError

from roundproof_ledger.kafka.clients import PATIENCE_SECONDS, committed_consumer, plain_errors
from roundproof_ledger.kafka.cluster import Cluster
from roundproof_ledger.kafka.topics import Topic
from roundproof_schemas.errors import Unfinished, Unsafe


class Record(NamedTuple):
    partition: int
    offset: int
    key: bytes | None
    value: bytes


class TopicReader:
    """`start` gives the partitions to read and their offsets, or one end of every partition."""

    def __init__(
        self, cluster: Cluster, topic: Topic, start: Mapping[int, int] | Literal["oldest", "newest"]
    ) -> None:
        self._cluster = cluster
        self._topic = topic.name
        numbers = range(topic.partitions) if isinstance(start, str) else start
        self._partitions = [TopicPartition(topic.name, number) for number in numbers]
        self._consumer = consumer = committed_consumer(cluster)
        try:
            with plain_errors(cluster):
                consumer.assign(self._partitions)
                if isinstance(start, str):
                    start = self.ends() if start == "newest" else self.starts()
                for partition in self._partitions:
                    consumer.seek(partition, start[partition.partition])
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=1000)

    def seek(self, partition: int, offset: int) -> None:
        self._consumer.seek(TopicPartition(self._topic, partition), offset)

    def drop(self, partition: int) -> None:
        """Read no more of this partition."""
        self._consumer.pause(TopicPartition(self._topic, partition))
        self._partitions = [each for each in self._partitions if each.partition != partition]

    def starts(self) -> dict[int, int]:
        return self._offsets(self._consumer.beginning_offsets)

    def ends(self) -> dict[int, int]:
        """Where committed records end, which is never inside a transaction."""
        return self._offsets(self._consumer.end_offsets)

    def positions(self) -> dict[int, int]:
        with plain_errors(self._cluster):
            return {
                each.partition: self._consumer.position(each, timeout_ms=1000)
                for each in self._partitions
            }

    def poll(self, seconds: float = 0.2) -> list[Record]:
        with plain_errors(self._cluster):
            try:
                fetched = self._consumer.poll(timeout_ms=int(seconds * 1000))
            except OffsetOutOfRangeError as error:
                raise Unsafe(
                    f"The topic {self._topic} no longer holds records that should be there "
                    f"({error}); restore it from a backup, and check its retention."
                ) from None
        return [
            Record(record.partition, record.offset, record.key, record.value or b"")
            for records in fetched.values()
            for record in records
        ]

    def until_now(self) -> Iterator[list[Record]]:
        """All that is committed so far. Offsets have gaps, so the end is a position."""
        ends, last = self.ends(), self.positions()
        progressed = time.monotonic()
        while any(position < ends[partition] for partition, position in last.items()):
            records = self.poll(0.05)
            yield [record for record in records if record.offset < ends[record.partition]]
            positions = self.positions()
            if positions != last:
                last, progressed = positions, time.monotonic()
            elif time.monotonic() - progressed > PATIENCE_SECONDS:
                raise Unfinished(f"Kafka at {self._cluster.kafka} stopped answering.")

    def _offsets(self, ask: Any) -> dict[int, int]:
        with plain_errors(self._cluster):
            return {each.partition: offset for each, offset in ask(self._partitions).items()}
