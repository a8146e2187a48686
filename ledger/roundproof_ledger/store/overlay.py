"""A temporary store that adds entries to a ledger which is only read, without copying it.

It takes over where each pit stands, and asks the ledger below for whatever is older.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain

from roundproof_ledger.sources import Progress, writable_copy
from roundproof_ledger.store import database
from roundproof_ledger.store.checksums import Checksums
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.hold_index import put_hold, waiting_holds
from roundproof_ledger.store.search.index import Indexer
from roundproof_ledger.store.store import Store


class Overlay(Store):
    has_every_round = False
    below: Store

    def __init__(self, below: Store, only: str | None) -> None:
        super().__init__(database.open_scratch())
        self.below = below
        self._sizes_below: dict[str, int] = {}
        self._indexer = Indexer(self.opening)
        self._begin()
        self.sql.execute("INSERT INTO flags VALUES ('searchable')")
        for pit in (pit for pit in below.pits() if only in (None, pit)):
            if head := below.head(pit):
                self._stand_at(head)

    def make_searchable(self) -> None:
        """It is, for cases. Any other search finds only what it has added."""

    def note(self, pit: str) -> str | None:
        return self.below.note(pit)

    def node(self, pit: str, level: int, position: int) -> bytes:
        if (position + 1) << level <= self._sizes_below.get(pit, 0):
            return self.below.node(pit, level, position)
        return super().node(pit, level, position)

    def data(self, pit: str, seq: int) -> bytes:
        query = "SELECT 1 FROM entries WHERE pit = ? AND seq = ?"
        is_below = seq <= self._sizes_below.get(pit, 0)
        if is_below and not self.sql.execute(query, (pit, seq)).fetchone():
            return self.below.data(pit, seq)
        return super().data(pit, seq)

    def entries(self, pit: str, start: int = -(2**63)) -> Iterator[tuple[int, bytes]]:
        size = self._sizes_below.get(pit, 0)
        older = self.below.entries(pit, start) if size and start <= size else ()
        return chain(older, super().entries(pit, max(start, size + 1)))

    def _round_row(self, pit: str, round_id: str) -> tuple[int | None, int | None, str | None]:
        own = super()._round_row(pit, round_id)
        return self.below._round_row(pit, round_id) if not own[0] and self._is_on(pit) else own

    def _case_rows(self, pit: str, event_id: str) -> list[int]:
        older = self.below._case_rows(pit, event_id) if self._is_on(pit) else []
        return older + super()._case_rows(pit, event_id)

    def _is_on(self, pit: str) -> bool:
        return pit in self._sizes_below

    def _stand_at(self, head: Head) -> None:
        pit, below, sql = head.pit, self.below, self.sql
        self._sizes_below[pit] = head.size
        counts = head.rules, head.figures, head.open_rounds, head.results_due
        database.insert(sql, "pits", [(pit, head.size, b"".join(head.edge), *counts)])
        database.insert(sql, "wallets", [(pit, *each) for each in head.wallet_seqs.items()])
        rounds = [(pit, each, *below._round_row(pit, each)) for each in below.open_rounds(pit)]
        database.insert(sql, "rounds", rounds)
        for hold in waiting_holds(below.sql, pit):
            put_hold(sql, hold)
        # A writer reads every entry of no round. A location's index has them side by side.
        older = None if below.has_every_round else below.volumes_of(pit)
        standing = (row[1:] for row in (older.rows("standing") if older else ()))
        rows = ((pit, *each) for each in chain([(1, below.data(pit, 1))], standing))
        sql.executemany("INSERT INTO entries VALUES (?, ?, CAST(? AS TEXT))", rows)


def writable_on(stack: ExitStack, store: Store, pit: str | None, progress: Progress) -> Store:
    """A file is copied after all if it has no search index, or no checksums that vouch for rows."""
    if not store.is_read_only:
        return store
    if store.has_every_round:
        checksums = Checksums.load(store.sql, store.stamp()) if store.is_searchable else None
        if checksums is None:
            return writable_copy(stack, store, pit, progress)
        database.check_tables(store.sql)
        store._checksums = checksums
        store._heads.clear()
    overlay = Overlay(store, pit)
    stack.enter_context(closing(overlay.sql))
    return overlay
