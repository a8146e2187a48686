"""Where a partition may be cut: after a committed record, with no transaction on both sides.

Kafka deletes up to any offset, and consumers never see where a transaction ends. So this follows
the batches' headers, those of aborted batches and of markers included.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import Record, TopicReader
from roundproof_client.topics import Topic
from roundproof_client.unpacking.kafka_python_hooks import BatchHeader


class Edge(NamedTuple):
    offset: int
    """Just after the record that came before it."""
    ends_a_transaction: bool


def records_and_edges(
    cluster: Cluster, topic: Topic, partition: int, start: int
) -> Iterator[Record | Edge]:
    """All that is committed, from an edge on."""
    transactions = _Transactions()
    with TopicReader(cluster, topic, {partition: start}) as reader:
        reader.watch_batches(transactions.see)
        end = reader.ends()[partition]
        for record in reader.between({partition: range(start, end)}, at_most=2000):
            yield from transactions.edges_before(record.offset + 1)
            yield record
            yield from transactions.edges_after(record)
        yield from transactions.edges_before(end)


class _Transactions:
    def __init__(self) -> None:
        self._batches: deque[BatchHeader] = deque()
        """The consumer unpacks ahead of whoever takes its records."""
        self._last_seen = -1
        self._open: set[int] = set()
        """By producer."""
        self._candidate: int | None = None
        """It is an edge if every open transaction ends before any more data comes."""

    def see(self, batch: BatchHeader) -> None:
        if batch.offset > self._last_seen:  # A batch may be fetched twice.
            self._batches.append(batch)
            self._last_seen = batch.offset

    def edges_before(self, end: int) -> Iterator[Edge]:
        while self._batches and self._batches[0].offset < end:
            batch = self._batches.popleft()
            if not batch.is_marker:
                self._candidate = None
                if batch.is_transactional:
                    self._open.add(batch.producer_id)
                continue
            self._open.discard(batch.producer_id)
            if self._candidate is not None and not self._open:
                yield Edge(self._candidate, ends_a_transaction=True)
                self._candidate = None

    def edges_after(self, record: Record) -> Iterator[Edge]:
        if self._open:
            self._candidate = record.offset + 1
        else:
            yield Edge(record.offset + 1, ends_a_transaction=False)
