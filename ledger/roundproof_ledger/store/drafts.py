"""The next volume of a pit, in the making: its entries go in, and its index follows from them.

It starts from the volume before and from nothing else. So whoever seals a volume and whoever audits
it work out the same rows, and no index of the archive is ever signed unchecked.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import Self

from roundproof_ledger.arrival_order import ArrivalOrder
from roundproof_ledger.store import database
from roundproof_ledger.store.head import LOWEST_STORED_LEVEL, Head
from roundproof_ledger.store.hold_index import own_holds
from roundproof_ledger.store.hours.filing import HourFiler
from roundproof_ledger.store.hours.index import own_hours
from roundproof_ledger.store.letting_go import take_up
from roundproof_ledger.store.search import index as search_index
from roundproof_ledger.store.search.index import Indexer
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.blocks import BLOCK_LEVEL
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.tables import Row, State, tag_of
from roundproof_schemas.entries import (
    Entry,
    InstructionEntry,
    LinkedEntry,
    Origin,
    RecordEntry,
    ResultEntry,
)
from roundproof_schemas.errors import BrokenInvariant


class _VolumeIndexer(Indexer):
    """Beside the search index, what only volumes keep."""

    def __init__(self, store: Store) -> None:
        super().__init__(store.opening)
        self.instructions: list[Row] = []
        self.standing: list[int] = []
        self.arrivals: list[tuple[int, Origin | None]] = []

    def take(self, entries: Iterable[Entry]) -> None:
        entries = list(entries)
        super().take(entries)
        for entry in entries:
            if isinstance(entry, RecordEntry):
                self.arrivals.append((entry.seq, entry.origin))
            if type(entry) is InstructionEntry:
                paid = entry.instruction
                self.instructions.append(("instructions", tag_of(paid.id), entry.seq))
                self.instructions.append(("wallets", paid.operator, paid.seq, entry.seq))
            elif isinstance(entry, LinkedEntry) and entry.round is None:
                self.standing.append(entry.seq)


class Draft(Store):
    """Append to it as to any store, until an event's results end."""

    has_every_round = False

    def __init__(self, pit: str, before: PitVolumes | None) -> None:
        super().__init__(database.open_scratch())
        self.pit, self.before = pit, before
        self.first = before.last + 1 if before else 1
        self._lookups: list[Row] = []
        self._indexer = self._volume_indexer = _VolumeIndexer(self)
        self._begin()
        self._hours = HourFiler(self)

    @classmethod
    @contextmanager
    def after(cls, before: PitVolumes | None, pit: str) -> Iterator[Self]:
        with database.plain_errors("A temporary file"):
            draft = cls(pit, before)
            with closing(draft.sql):
                deque(take_up(draft, before) if before else (), maxlen=0)
                yield draft

    @property
    def end(self) -> Head:
        self.save()
        head = self.head(self.pit)
        if head is None or head.size < self.first:
            raise BrokenInvariant(f"A volume of pit {self.pit} would be empty.")
        head.check_whole()
        return head

    def save_lookups(self, rows: list[search_index.Row]) -> None:
        self._lookups += [("lookups", *row[1:]) for row in rows]
        rows.clear()

    def state(self) -> State:
        head = self.end
        query = (
            "SELECT round, last, opened, status FROM rounds WHERE pit = ? "
            "AND (status = 'open' OR round = '') ORDER BY round"
        )
        rounds = self.sql.execute(query, (self.pit,)).fetchall()
        holds = [
            (row.id, row.begun, row.latest, None, row.status)
            for row in own_holds(self.sql, self.pit)
            if row.resolved is None
        ]
        needed = {1, head.figures, self.last_of(head, ""), self.controls_of(head)}
        needed |= {head.rules, head.rules + 1} if head.rules else set()
        entries = {seq: self.data(self.pit, seq) for seq in sorted(filter(None, needed))}
        wallets = dict(sorted(head.wallet_seqs.items()))
        latest = list(head.edge), head.rules, head.figures
        return State(*latest, wallets, rounds, holds, entries, self._first_break())

    def rows(self, state: State) -> list[Row]:
        """Of this volume alone, unsorted, and without those that say where its blocks lie."""
        place, indexer = (self.pit, self.first), self._volume_indexer
        rounds = (
            "SELECT 'rounds', round, last, opened, status FROM rounds WHERE pit = ? AND last >= ?"
        )
        nodes = (
            "SELECT 'nodes', level, position, hash FROM nodes WHERE pit = ? "
            f"AND (position + 1) << level >= ? AND level >= {BLOCK_LEVEL}"
        )
        holds = (row for row in own_holds(self.sql, self.pit) if row.latest >= self.first)
        pinned = set(self._pinned(state)) - state.entries.keys()
        return [
            *self._lookups,
            *indexer.instructions,
            *(("hours", *row[:3], *row[4:]) for row in own_hours(self.sql, self.pit)),
            *self.sql.execute(rounds, place),
            *self.sql.execute(nodes, place),
            *(("holds", *row[1:]) for row in holds),
            *(("standing", seq, self.data(self.pit, seq)) for seq in indexer.standing),
            *(("pinned", seq, self.data(self.pit, seq)) for seq in pinned),
        ]

    def _first_break(self) -> int | None:
        order, head = ArrivalOrder(self.source_of(self.pit)), self.end
        if self.before and self.before.state.first_break:
            return self.before.state.first_break
        if self.before and isinstance(last := self.cause_at(head, self.before.last), RecordEntry):
            order.follows(last.origin)
        arrivals = self._volume_indexer.arrivals
        return next((seq for seq, origin in arrivals if not order.follows(origin)), None)

    def _pinned(self, state: State) -> Iterator[int]:
        """Open rounds, the ends of holds, the last event and figures, and unstored leaves."""
        head = self.end
        for round_id, last, _, status in state.rounds:
            if status == "open":
                yield from (entry.seq for entry in self.walk_back(head, round_id, last, "prev"))
        ends = [head.size, *chain.from_iterable(hold[1:3] for hold in state.holds)]
        for entry in (self.entry(head, seq) for seq in [*ends, head.figures] if seq):
            yield from (entry.seq, entry.cause if isinstance(entry, ResultEntry) else entry.seq)
        yield from range(head.size - head.size % (1 << LOWEST_STORED_LEVEL) + 1, head.size)
