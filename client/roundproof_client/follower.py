"""Keeping a store level with one partition of the ledger topic."""

import logging
from collections.abc import Generator, Iterable
from functools import partial

from roundproof_client.reader import Record
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_ledger.codec import decode
from roundproof_ledger.errors import DamagedIndex, OtherHistory, UntrustedVolume, VolumeTrouble
from roundproof_ledger.steps import Fetch, Steps, fetched
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.letting_go import take_up
from roundproof_ledger.store.store import Position, Store
from roundproof_ledger.volumes.documents import Bookmark, Watermark
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_ledger.volumes.watermarks import catch_up, position_of
from roundproof_schemas.entries import Entry
from roundproof_schemas.errors import BadInput, Tampered, Unsafe

_log = logging.getLogger("roundproof")


def entry_in(record: Record) -> Entry:
    entry = decode(record.value)
    if entry is None:
        place = f"Offset {record.offset} of ledger partition {record.partition}"
        raise Tampered(None, None, f"{place} is not an entry: only workers may write there.")
    return entry


class Behind(Unsafe):
    """A partition starts after entries that a copy lacks. `reason` says why volumes are no help.

    Whoever knows the cluster adds what is missing, and where it is.
    """

    def __init__(self, partition: int, reason: str = "") -> None:
        super().__init__(f"Ledger partition {partition} starts beyond this copy of it. {reason}")
        self.partition = partition
        self.reason = reason


class Follower:
    """Reading starts at the last entry already copied, which proves that both hold one history."""

    def __init__(self, store: Store, partition: int) -> None:
        if store.pits() and not (store.positions() or store.rejoined_topic):
            if store.has_flag("copy"):
                raise DamagedIndex("positions")
            raise BadInput(
                "The ledger file holds entries that did not come from Kafka; move it away."
            )
        store.mark_as_copy()
        self._store = store
        self._partition = partition
        self.last = store.positions().get(partition)
        self.start = self.last.offset if self.last else 0
        if type(self.start) is not int or self.start < 0:  # Release 1's files have no checksums.
            raise DamagedIndex("positions")
        self._is_compared = self.last is None

    def reaches(self, topic_id: str, log_start: int) -> bool:
        """Whether the topic still has all that the copy lacks."""
        if self.last and log_start == self.last.offset + 1:  # The entry to compare has gone.
            return topic_id == self._topic_id(self.last.pit)
        return log_start <= self.start

    def join(
        self, topic_id: str, log_start: int, trusted: TrustedVolumes | None, *, skips: bool = False
    ) -> Steps:
        """Take from volumes what the topic no longer has or, with `skips`, all that they hold.

        Then read from `start`. If this raises, the store's transaction is spoilt.
        """
        reaches = self.reaches(topic_id, log_start)
        if trusted and (skips or not reaches):
            watermark = yield from self._watermark(trusted, topic_id, is_needed=not reaches)
            if not reaches and (not watermark or watermark.offset + 1 < log_start):
                raise Behind(self._partition, _too_short(trusted, watermark))
            if watermark and not (reaches and self.last and watermark.offset <= self.start):
                yield from self._skip_to(watermark, trusted)
        elif not reaches:
            if self.last and log_start == self.last.offset + 1:
                raise self._fork("is not the one that this copy was made from")
            raise Behind(self._partition)
        if self.start < log_start:
            self.start, self._is_compared = log_start, True

    def take_left_out(
        self, topic_id: str, note: LedgerNote | None, trusted: TrustedVolumes | None
    ) -> Steps:
        """What a restore left in volumes, for a copy that has read nothing of its topic yet."""
        pits = note.pits if note and not note.cut and not self.last else {}
        for pit, left in pits.items():
            if self._store.size_of(pit) >= left.size:
                continue
            if not (trusted and left.held_by):
                raise Behind(self._partition)
            try:
                base = yield from fetched(partial(trusted.at, pit, Bookmark(*left.held_by)))
            except UntrustedVolume as refusal:
                raise Behind(self._partition, str(refusal)) from None
            yield from take_up(self._store, base)
            self._store.rejoin(topic_id, self._store.positions())

    def check_length(self, end: int) -> None:
        if self.last and end <= self.last.offset:
            raise self._fork(f"is shorter than this copy of it: it ends at offset {end}")

    def check_compared(self) -> None:
        """Call this at the topic's end."""
        if not self._is_compared:
            raise self._fork(f"has no committed entry at offset {self.start}, as this copy has")

    def copy(self, records: Iterable[Record]) -> None:
        last = None
        for record in records:
            if self.is_new(record.offset, record.value):
                entry = entry_in(record)
                copy_entry(self._store, entry, record.value)
                last = Position(record.offset, entry.pit, entry.seq)
        if last:
            self.move_to(last)

    def is_new(self, offset: int, data: bytes) -> bool:
        if self._is_compared:
            return True
        last = self.last
        if not last or offset != last.offset or data != self._store.data(last.pit, last.seq):
            if last and (head := self._store.head(last.pit)):
                self._store.entry(head, last.seq)  # Blame the topic only if the copy is sound.
            raise self._fork(f"differs from this copy of it at offset {self.start}")
        self._is_compared = True
        return False

    def move_to(self, last: Position) -> None:
        self.last = last
        self._store.move_to(self._partition, last)

    def _skip_to(self, watermark: Watermark, trusted: TrustedVolumes) -> Steps:
        try:
            yield from catch_up(self._store, trusted.volumes, watermark)
        except OtherHistory as error:
            raise self._fork(f"differs from this copy of it, as {error.url} shows") from None
        if self.last and self.last.pit not in watermark.pits:
            raise self._fork(f"has no pit {self.last.pit}, as this copy has")
        self.last, self.start = position_of(watermark), watermark.offset
        self._is_compared = False

    def _topic_id(self, pit: str) -> str | None:
        source = self._store.source_of(pit)
        return self._store.rejoined_topic or (source.topic_ids.get("ledger") if source else None)

    def _watermark(
        self, trusted: TrustedVolumes, topic_id: str, *, is_needed: bool
    ) -> Generator[Fetch, None, Watermark | None]:
        def latest() -> Watermark | None:
            try:
                return trusted.watermark(topic_id, self._partition)
            except VolumeTrouble as trouble:
                if not is_needed:
                    _log.info("%s Partition %d is read from Kafka.", trouble, self._partition)
                    return None
                if isinstance(trouble, UntrustedVolume):
                    raise Behind(self._partition, str(trouble)) from None
                raise

        return fetched(latest)

    def _fork(self, problem: str) -> Unsafe:
        return Unsafe(
            f"Partition {self._partition} of the ledger topic {problem}. If the copy came from "
            "another cluster, move it away; otherwise Kafka has lost or changed committed "
            "entries, so keep the copy, and `roundproof restore` new topics from it."
        )


def _too_short(trusted: TrustedVolumes, watermark: Watermark | None) -> str:
    if watermark is None:
        return f"{trusted.volumes.url} has no watermark of this partition of this topic."
    return f"{trusted.volumes.url} holds this partition only up to offset {watermark.offset}."
