"""The private hooks by which aiokafka's consumers unpack with `batches.py`. Its version is pinned.

Its compiled parser is several times faster, so that keeps every batch that it can read safely.
"""

import sys
import threading
from collections.abc import Iterator
from typing import Any

import zstandard
from aiokafka.consumer import fetcher
from aiokafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords

from roundproof_client.unpacking.batches import (
    BATCH_HEADER,
    CODEC_BITS,
    contents_of,
    records_in,
    take_handful,
)

SMALL_BATCH_BYTES = 1 << 20
ZSTD_LEVEL = 1
_CODEC_AT = 22


def read_any_record() -> None:
    """For every aiokafka consumer in this process. Calling it again does no harm."""
    fetcher.MemoryRecords = _Batches
    fetcher.PartitionRecords = _PartitionRecords
    fetcher.FetchResult = _FetchResult


def compress_quickly() -> None:
    """aiokafka's producers have no setting for zstd's level, and make a new context each time."""
    builders: Any = sys.modules[DefaultRecordBatchBuilder.__module__]
    builders.zstd_encode = _compressed


_compressors = threading.local()


def _compressed(records: bytes) -> bytes:
    if not hasattr(_compressors, "own"):
        _compressors.own = zstandard.ZstdCompressor(ZSTD_LEVEL)
    compressor: zstandard.ZstdCompressor = _compressors.own
    return compressor.compress(records)


class Handful(list[Any]):
    """What `getmany` gives for one partition."""

    size = 0


class _FetchResult(fetcher.FetchResult):  # type: ignore[misc]
    _partition_records: Any

    def getall(self, max_records: int | None = None) -> Handful:
        if not self.check_assignment(self._topic_partition) or not self.has_more():
            return Handful()
        records, size, has_more = take_handful(self._partition_records, max_records)
        self._update_position()
        if not has_more:
            self._partition_records = None
        handful = Handful(records)
        handful.size = size
        return handful


class _PartitionRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    def _unpack_records(self) -> Iterator[Any]:
        """A batch that fails is read once more, by our parser. What was given is not repeated."""
        while True:
            try:
                yield from super()._unpack_records()
                return
            except Exception:
                if not self._records.repeat_last():
                    raise

    def _consumer_record(self, _partition: Any, record: Any) -> Any:
        """As it was unpacked. It has every field that we read, so a copy would only cost time."""
        return record


class _Batches:
    """One partition's part of a fetch."""

    def __init__(self, data: bytes) -> None:
        self._data, self._stock = data, MemoryRecords(data)
        self.size_in_bytes = self._stock.size_in_bytes
        self._last: Any = None
        self._is_repeating = False
        self._sought_to = 0

    def has_next(self) -> bool:
        return self._is_repeating or bool(self._stock.has_next())

    def next_batch(self) -> Any:
        last, self._last = self._last, None
        if self._is_repeating:
            self._is_repeating = False
            return _Batch(self._bytes_of(last), is_odd=True)
        self._last = batch = self._stock.next_batch()
        if type(batch) is DefaultRecordBatch and batch.compression_type:
            return _Batch(self._bytes_of(batch), is_odd=False)
        return batch

    def repeat_last(self) -> bool:
        last = self._last
        self._is_repeating = type(last) is DefaultRecordBatch and not last.is_control_batch
        return self._is_repeating

    def _bytes_of(self, batch: Any) -> bytes:
        """Each batch starts with its base offset and the length of the rest."""
        while True:
            at = self._sought_to
            end = at + 12 + int.from_bytes(self._data[at + 8 : at + 12])
            if int.from_bytes(self._data[at : at + 8]) >= batch.base_offset:
                return self._data[at:end]
            self._sought_to = end


class _Batch:
    def __init__(self, data: bytes, *, is_odd: bool) -> None:
        self._data, self._stock, self._is_odd = data, DefaultRecordBatch(data), is_odd

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stock, name)

    def __iter__(self) -> Iterator[Any]:
        if not self._is_odd:
            contents = contents_of(self._data).read(SMALL_BATCH_BYTES)
            if len(contents) < SMALL_BATCH_BYTES:
                header = bytearray(self._data[: BATCH_HEADER.size])
                header[_CODEC_AT] &= ~CODEC_BITS
                plain: Iterator[Any] = iter(DefaultRecordBatch(bytes(header) + contents))
                return plain
        return records_in(self._data)
