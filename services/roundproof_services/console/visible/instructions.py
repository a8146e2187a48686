"""An operator's instructions by their own `seq`, under which the file does not index them.

So the console keeps where each one lies, in eight bytes. It reads that from the search index once,
and then looks only at new entries. What it finds there is checked against its hash and its `seq`.
Volumes index their own, so nothing is kept of those.
"""

import threading
from array import array
from dataclasses import dataclass

from msgspec import to_builtins

from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.older import let_go_of, older_instructions_of
from roundproof_ledger.store.search.queries import instructions_after, instructions_of
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import InstructionEntry
from roundproof_schemas.wallet import Instruction


@dataclass(slots=True)
class _Places:
    entries: "array[int]"
    as_of: int
    let_go: int
    older: int
    """How many of the operator's instructions are among the entries that the file has let go of."""


class InstructionIndex:
    def __init__(self) -> None:
        self._places: dict[tuple[str, str], _Places] = {}
        self._lock = threading.Lock()

    def load(self, store: Store) -> None:
        for head in filter(None, map(store.head, store.pits())):
            for operator, last in head.wallet_seqs.items():
                self._own(store, head, operator, last)

    def read(
        self, store: Store, head: Head, operator: str, start: int, count: int
    ) -> list[Instruction]:
        head.check_whole()
        last = min(start + count - 1, head.wallet_seqs.get(operator, 0))
        if last < start:
            return []
        own = self._own(store, head, operator, last)
        in_volumes = range(start, min(last, own.older) + 1)
        seqs = older_instructions_of(store, head.pit, operator, in_volumes)
        seqs += own.entries[max(start - 1 - own.older, 0) : max(last - own.older, 0)]
        entries = (store.entry(head, seq) for seq in seqs if seq <= head.size)
        found = [each.instruction for each in entries if isinstance(each, InstructionEntry)]
        expected = [(operator, seq) for seq in range(start, last + 1)]
        if [(each.operator, each.seq) for each in found] != expected:
            self._places.pop((head.pit, operator), None)  # The file may have been replaced.
            raise DamagedIndex("lookups", head.pit)
        return [Instruction(**to_builtins(each)) for each in found]

    def _own(self, store: Store, head: Head, operator: str, needed: int) -> _Places:
        key, let_go = (head.pit, operator), let_go_of(store, head.pit)
        with self._lock:
            places = self._places.get(key)
            if places is None or places.let_go != let_go:
                entries = array("q", instructions_of(store, head.pit, operator))
                older = max(head.wallet_seqs[operator] - len(entries), 0) if let_go else 0
                places = self._places[key] = _Places(entries, head.size, let_go, older)
            elif places.older + len(places.entries) < needed:
                new = list(instructions_after(store, head.pit, operator, places.as_of))
                places.entries.extend(new)
                places.as_of = head.size
            return places
