"""Putting saved records back into the order of their log.

Web consoles list the newest first. Offsets prove the true order, but only within one log: a topic
that was made again uses the same offsets. So where they contradict each other, nothing is moved.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import pairwise

from msgspec import msgpack

from roundproof_ledger.files.record import BadRecord, Batches, Record
from roundproof_ledger.files.text import CHUNK_BYTES
from roundproof_ledger.store.temporary.spool import Spool

Position = tuple[bytes, int]
"""A sequence of records, such as a partition, and a place in it."""

CLOCK_SKEW_MS = 5 * 60 * 1000
"""As much as a publisher's clock may be wrong before a worker raises an alarm."""

_decode = msgpack.Decoder(Record).decode


def offset_of(record: Record) -> Position | None:
    if record.offset is None:
        return None
    return b"%b:%d" % (record.topic, record.partition or 0), record.offset


def offsets_fall(records: list[Record]) -> bool:
    last: dict[bytes, int] = {}
    for partition, offset in filter(None, map(offset_of, records)):
        if offset < last.get(partition, 0):
            return True
        last[partition] = offset
    return False


class Listing:
    """All of a file's records, kept in a temporary file, and how their positions run."""

    def __init__(
        self,
        stack: ExitStack,
        batches: Batches,
        position_of: Callable[[Record], Position | None] = offset_of,
    ) -> None:
        self.rises = self.falls = 0
        self._spool = stack.enter_context(Spool.temporary())
        self._position_of = position_of
        self._last: dict[bytes, int] = {}
        self._has_every_position = True
        self._fault: BadRecord | None = None
        try:
            for records in batches:
                self._spool.add([(*self._placed(each), msgpack.encode(each)) for each in records])
        except BadRecord as fault:
            if self.falls:  # What should come first may be in the part that cannot be read.
                raise
            self._fault = fault
        self.is_reordered = bool(self.falls) and self._has_every_position and self._is_one_log()

    def in_log_order(self) -> Batches:
        """A record that is listed twice, as on two pages, is given once."""
        if not self.is_reordered:
            return self.as_listed()
        way = -1 if self.falls > self.rises else 1
        merged = heapq.merge(
            *map(self._without_repeats, self._last),
            key=lambda numbered: (numbered[1].timestamp or 0, way * numbered[0]),
        )
        return _in_batches(record for _, record in merged)

    def as_listed(self) -> Batches:
        yield from _in_batches(map(_decode, self._spool.as_added()))
        if self._fault:
            raise self._fault

    def _placed(self, record: Record) -> Position:
        position = self._position_of(record)
        if position is None:
            self._has_every_position = False
            return b"", 0
        sequence, place = position
        if sequence in self._last:
            self.rises += place > self._last[sequence]
            self.falls += place <= self._last[sequence]
        self._last[sequence] = place
        return position

    def _is_one_log(self) -> bool:
        for sequence in self._last:
            for (number, place, one), (later, following, other) in pairwise(self._sorted(sequence)):
                if place == following and one.value != other.value:
                    return False
                went_back = (one.timestamp or 0) - (other.timestamp or 0)
                if later < number and went_back > CLOCK_SKEW_MS:
                    return False
        return True

    def _without_repeats(self, sequence: bytes) -> Iterator[tuple[int, Record]]:
        last = None
        for number, place, record in self._sorted(sequence):
            if place != last:
                yield number, record
            last = place

    def _sorted(self, sequence: bytes) -> Iterator[tuple[int, int, Record]]:
        for number, place, data in self._spool.in_order(sequence):
            yield number, place, _decode(data)


def _in_batches(records: Iterable[Record]) -> Batches:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.value)
        if size >= CHUNK_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
