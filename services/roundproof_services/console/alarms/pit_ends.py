"""Where each pit ended at the last look: whether this is the same ledger, and how quiet it is."""

import time
from contextlib import suppress
from typing import NamedTuple

from roundproof_analysis.anomalies.damage import bare_head
from roundproof_ledger.store.search.older import let_go_of
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError


class End(NamedTuple):
    seq: int
    data: bytes
    heard_at: float


class PitEnds:
    """`written_at` is when the file last changed, which a pit's silence cannot be shorter than."""

    def __init__(self, store: Store, written_at: float) -> None:
        self._ends: dict[str, End] = {}
        for pit in store.pits():
            with suppress(RoundproofError):
                head = bare_head(store, pit)
                self._note(store, pit, written_at)
                arrival = store.landing_at(head, head.size)
                if arrival and 0 < arrival.arrived_ms / 1000 < written_at:
                    self._note(store, pit, arrival.arrived_ms / 1000)

    def silence_of(self, pit: str) -> float:
        """In seconds. It is known from before the start, so a stuck round stays stuck."""
        return time.time() - self._ends[pit].heard_at if pit in self._ends else 0

    def follow(self, store: Store) -> bool:
        """Whether the file still holds what it held. Mere damage is for others to find."""
        sizes = store.sizes()
        for pit, end in self._ends.items():
            if sizes.get(pit, 0) < end.seq:
                return False
            with suppress(RoundproofError):
                is_let_go = end.seq < sizes[pit] and end.seq <= let_go_of(store, pit)
                if not is_let_go and store.data(pit, end.seq) != end.data:
                    store.entry(bare_head(store, pit), end.seq)
                    return False
        for pit, size in sizes.items():
            if pit not in self._ends or self._ends[pit].seq < size:
                with suppress(RoundproofError):
                    self._note(store, pit, time.time())
        return True

    def _note(self, store: Store, pit: str, heard_at: float) -> None:
        head = bare_head(store, pit)
        store.entry(head, head.size)  # Or its repair would look like another ledger.
        self._ends[pit] = End(head.size, store.data(pit, head.size), heard_at)
