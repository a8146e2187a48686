"""Where a pit stands, and the way to its entries, whether they are in a file or on Kafka."""

from typing import NamedTuple, Protocol

from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import Entry, Figures
from roundproof_schemas.errors import Tampered, Unsafe


class PitState(NamedTuple):
    pit: str
    size: int
    rules: int | None
    controls: int | None
    jackpot: Figures | None
    open_rounds: list[str]
    """Oldest first."""


class Prefix(NamedTuple):
    """A pit's first entries, by their Merkle root."""

    size: int
    root: bytes


class EntryGone(Unsafe):
    """It is trimmed from Kafka, as no open round's is once that round has opened."""


class PitEntries(Protocol):
    """They end with all that their last event caused."""

    @property
    def size(self) -> int: ...
    def state(self) -> PitState: ...
    def entry(self, seq: int) -> Entry: ...
    def last_of(self, round_id: str) -> int | None: ...


class StoredPit:
    """One that has no entries yet is empty."""

    def __init__(self, store: Store, pit: str) -> None:
        self._store, self._pit, self._head = store, pit, store.head(pit)
        self.size = self._head.size if self._head else 0
        if self._head:
            self._head.check_whole()

    @property
    def whole(self) -> Prefix | None:
        return Prefix(self.size, self._head.root) if self._head else None

    def starts_with(self, prefix: Prefix | None) -> bool:
        if prefix is None or prefix == self.whole:
            return True
        tree = Tree(self._store, self._pit)
        return prefix.size < self.size and tree.root(prefix.size) == prefix.root

    def state(self) -> PitState:
        store, pit, head = self._store, self._pit, self._head
        if head is None:
            return PitState(pit, 0, None, None, None, [])
        controls = store.controls_of(head)
        return PitState(pit, head.size, head.rules, controls, head.jackpot, store.open_rounds(pit))

    def entry(self, seq: int) -> Entry:
        if self._head is None:
            raise Tampered(self._pit, seq, "is missing")
        return self._store.entry(self._head, seq)

    def last_of(self, round_id: str) -> int | None:
        return self._store.last_of(self._head, round_id) if self._head and round_id else None
