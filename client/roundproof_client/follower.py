"""Keeping a store level with one partition of the ledger topic."""

from collections.abc import Iterable

from roundproof_client.reader import Record
from roundproof_ledger.codec import decode
from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.store import Position, Store
from roundproof_schemas.entries import Entry
from roundproof_schemas.errors import BadInput, Tampered, Unsafe


def entry_in(record: Record) -> Entry:
    entry = decode(record.value)
    if entry is None:
        place = f"Offset {record.offset} of ledger partition {record.partition}"
        raise Tampered(None, None, f"{place} is not an entry: only workers may write there.")
    return entry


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
        self._is_compared = self.last is None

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

    def _fork(self, problem: str) -> Unsafe:
        return Unsafe(
            f"Partition {self._partition} of the ledger topic {problem}. If the copy came from "
            "another cluster, move it away; otherwise Kafka has lost or changed committed "
            "entries, so keep the copy, and `roundproof restore` new topics from it."
        )
