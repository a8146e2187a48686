"""Reading a topic's committed records from known offsets, without a consumer group."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple, Self, TypeVar

from kafka import TopicPartition
from kafka.errors import OffsetOutOfRangeError

from roundproof_client.connection.clients import PATIENCE_SECONDS, committed_consumer, plain_errors
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import Topic
from roundproof_client.unpacking.batches import Headers
from roundproof_client.unpacking.kafka_python_hooks import BatchHeader, watch_batches
from roundproof_schemas.errors import Unfinished, Unsafe

FIRST_WINDOW = 64
WINDOW_GROWTH = 4
TRIMS_OUTRUN = 3
Found = TypeVar("Found")


class Record(NamedTuple):
    partition: int
    offset: int
    key: bytes | None
    value: bytes
    timestamp: int = -1
    headers: Headers = ()


class Trimmed(Unsafe):
    """What was asked for lies before a partition's first record."""


class TopicReader:
    """`start` gives the partitions to read and their offsets, or one end of every partition."""

    def __init__(
        self,
        cluster: Cluster,
        topic: Topic,
        start: Mapping[int, int] | Literal["oldest", "newest"],
        *,
        uncommitted_too: bool = False,
    ) -> None:
        self._cluster = cluster
        self._topic = topic
        self._partitions: list[TopicPartition] = []
        self._consumer = consumer = committed_consumer(cluster, uncommitted_too=uncommitted_too)
        try:
            with plain_errors(cluster):
                self._assign(range(topic.partitions) if isinstance(start, str) else start)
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
        self._consumer.seek(TopicPartition(self._topic.name, partition), offset)

    def watch_batches(self, see: Callable[[BatchHeader], None]) -> None:
        watch_batches(self._consumer, see)

    def drop(self, partition: int) -> None:
        """Read no more of this partition."""
        self._consumer.pause(TopicPartition(self._topic.name, partition))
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

    def overtaken(self) -> dict[int, int]:
        """The log start of each partition in which that has passed this reader."""
        positions = self.positions()
        return {at: start for at, start in sorted(self.starts().items()) if positions[at] < start}

    def poll(self, seconds: float = 0.2, at_most: int | None = None) -> list[Record]:
        with plain_errors(self._cluster):
            try:
                fetched = self._consumer.poll(timeout_ms=int(seconds * 1000), max_records=at_most)
            except OffsetOutOfRangeError as error:
                raise self._out_of_range(error) from None
        return [
            Record(
                each.partition,
                each.offset,
                each.key,
                each.value or b"",
                each.timestamp,
                each.headers or (),
            )
            for records in fetched.values()
            for each in records
        ]

    def until_now(self, at_most: int | None = None) -> Iterator[list[Record]]:
        """All that is committed so far."""
        yield from self._until(self.ends(), at_most)

    def catch_up(self) -> Iterator[list[Record]]:
        """The same, for a reader that goes on: what was fetched beyond "now" will come again."""
        ends = self.ends()
        yield from self._until(ends)
        for partition, position in self.positions().items():
            if position > ends[partition]:
                self.seek(partition, ends[partition])

    def between(self, spans: Mapping[int, range], at_most: int = 500) -> Iterator[Record]:
        """The records at these offsets, unpacked `at_most` at a time. Other partitions are left."""
        ends = {partition: span.stop for partition, span in spans.items() if span}
        if ends:
            self._assign(ends)
            for partition in ends:
                self.seek(partition, spans[partition].start)
            for records in self._until(ends, at_most, self.drop):
                yield from records

    def back_until(self, has_enough: Callable[[int], bool]) -> Iterator[Record]:
        """Ever longer and older stretches of each partition, each of them read forwards."""
        starts, unread, window = self.starts(), self.ends(), FIRST_WINDOW
        while unread:
            spans = {at: range(max(starts[at], end - window), end) for at, end in unread.items()}
            try:
                yield from self.between(spans)
            except Trimmed:  # Just now. The same stretches come again, or what is left of them.
                self._assign(unread)
                starts = self.starts()
                continue
            unread = {
                at: span.start
                for at, span in spans.items()
                if span.start > starts[at] and not has_enough(at)
            }
            window *= WINDOW_GROWTH

    def last_records(self) -> dict[int, Record]:
        """Of each partition that has one."""
        lasts: dict[int, Record] = {}
        for record in self.back_until(lasts.__contains__):
            lasts[record.partition] = record
        return lasts

    def span(self, partition: int) -> range:
        """The offsets of its committed records. Other partitions are left."""
        self._assign([partition])
        return range(self.starts()[partition], self.ends()[partition])

    def offset_at(self, partition: int, timestamp: int) -> int:
        """No committed record before this offset is stamped so late."""
        place, end = TopicPartition(self._topic.name, partition), self.span(partition).stop
        with plain_errors(self._cluster):
            found = self._consumer.offsets_for_times({place: max(0, timestamp)})[place]
        return int(found.offset) if found else end

    def _out_of_range(self, error: OffsetOutOfRangeError) -> Unsafe:
        from roundproof_client.trimmed.notes import trimmed_away  # It needs TopicReader.

        for partition in self.overtaken():
            return trimmed_away(self._cluster, self._topic, partition)
        return Unsafe(
            f"The topic {self._topic.name} no longer holds records that should be there "
            f"({error}); fill new topics with `roundproof restore`."
        )

    def _assign(self, numbers: Iterable[int]) -> None:
        self._partitions = [TopicPartition(self._topic.name, number) for number in numbers]
        self._consumer.assign(self._partitions)
        self._consumer.resume(*self._partitions)

    def _until(
        self,
        ends: Mapping[int, int],
        at_most: int | None = None,
        at_end: Callable[[int], None] = lambda _: None,
    ) -> Iterator[list[Record]]:
        """Offsets have gaps, so an end is reached by the position, not by a record."""
        last, progressed = self.positions(), time.monotonic()
        while any(position < ends[partition] for partition, position in last.items()):
            yield [each for each in self.poll(0.05, at_most) if each.offset < ends[each.partition]]
            positions = self.positions()
            if positions != last:
                last, progressed = positions, time.monotonic()
            elif time.monotonic() - progressed > PATIENCE_SECONDS:
                raise Unfinished(f"Kafka at {self._cluster.kafka} stopped answering.")
            for partition, position in positions.items():
                if position >= ends[partition]:
                    at_end(partition)

    def _offsets(self, ask: Any) -> dict[int, int]:
        with plain_errors(self._cluster):
            return {each.partition: offset for each, offset in ask(self._partitions).items()}


def first_records(
    cluster: Cluster, topic: Topic, *, uncommitted_too: bool = False
) -> dict[int, Record]:
    """Of each partition that has one. After a trim, it is not the first that was written."""

    def read() -> dict[int, Record]:
        firsts: dict[int, Record] = {}
        with TopicReader(cluster, topic, "oldest", uncommitted_too=uncommitted_too) as reader:
            for records in reader.until_now(at_most=1):
                for record in records:
                    if firsts.setdefault(record.partition, record) is record:
                        reader.drop(record.partition)
        return firsts

    return despite_trims(read)


def despite_trims(read: Callable[[], Found]) -> Found:
    """For a read that starts by asking where the log starts, which a trim may then move."""
    for _ in range(TRIMS_OUTRUN):
        with suppress(Trimmed):
            return read()
    return read()
