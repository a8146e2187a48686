"""The private hooks of kafka-python that we use, chiefly to unpack with `batches.py`.

They change one consumer only, since our clients run in other people's programs.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from kafka import KafkaConsumer, KafkaProducer
from kafka.consumer.fetcher import Fetcher
from kafka.record.default_records import DefaultRecordBatch

from roundproof_client.unpacking.batches import Unpacked, records_in, take_handful


class BatchHeader(NamedTuple):
    offset: int
    producer_id: int
    is_transactional: bool
    is_marker: bool


def read_any_record(consumer: KafkaConsumer) -> None:
    fetcher = consumer._fetcher
    append = fetcher._append

    def append_a_handful(drained: Any, part: Any, at_most: int, update_offsets: bool) -> int:
        taken = append(drained, part, at_most, update_offsets)
        return at_most if taken and part.has_more else int(taken)  # `at_most` ends the poll.

    fetcher.PartitionRecords, fetcher._append = _PartitionRecords, append_a_handful


def watch_batches(consumer: KafkaConsumer, see: Callable[[BatchHeader], None]) -> None:
    """Each batch is seen before its records are given, and so are those that give none."""

    class Watched(_PartitionRecords):
        def _unpack_records(self, tp: Any, records: Any, *deserializers: Any) -> Any:
            return super()._unpack_records(tp, _WatchedBatches(records, see), *deserializers)

    consumer._fetcher.PartitionRecords = Watched


def known_topic_id(producer: KafkaProducer, topic: str) -> str | None:
    """From the metadata that it last fetched."""
    topic_id = producer._metadata.topic_id(topic)
    return None if topic_id is None else str(topic_id)


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    has_more = False

    def take(self, n: int | None = None) -> list[Any]:
        records, _, self.has_more = take_handful(self.record_iterator, n)
        return records

    def _unpack_records(self, tp: Any, records: Any, *deserializers: Any) -> Any:
        return super()._unpack_records(tp, _Batches(records), *deserializers)


class _Batches:
    def __init__(self, stock: Any) -> None:
        self._stock = stock

    def next_batch(self) -> Any:
        batch = self._stock.next_batch()
        is_data = type(batch) is DefaultRecordBatch and not batch.is_control_batch
        return _Batch(batch._buffer) if is_data else batch


class _WatchedBatches:
    def __init__(self, stock: Any, see: Callable[[BatchHeader], None]) -> None:
        self._stock, self._see = stock, see

    def next_batch(self) -> Any:
        batch = self._stock.next_batch()
        if isinstance(batch, DefaultRecordBatch):
            kind = batch.is_transactional, batch.is_control_batch
            self._see(BatchHeader(batch.base_offset, batch.producer_id, *kind))
        return batch


class _Batch(DefaultRecordBatch):  # type: ignore[misc]
    def __iter__(self) -> Iterator[Unpacked]:
        return records_in(bytes(self._buffer))
