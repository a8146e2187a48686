"""The ledger's side of a reconciliation: the period's lines, and others that bear on them.

Those are the other uses of the period's debits, and whatever the book has from outside the period.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from heapq import merge

from roundproof_analysis.debit_search import AskedDebits, DebitSearch
from roundproof_analysis.reconciliation.lookalikes import possible_originals
from roundproof_analysis.reconciliation.movements import PlacedLine
from roundproof_analysis.statements.lines import StakeLine, StatementPit, statement_pits
from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.search.bulk import (
    exactly,
    hits_within,
    instructions_among,
    is_of_operator,
)
from roundproof_replay.periods import Period
from roundproof_schemas.entries import InstructionEntry

NAMES_CACHED = 50_000
_SEQ_BITS = 44
_INSTRUCTION_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-5[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")


class LedgerSide:
    """By itself, that of a statement, which has nothing but its lines."""

    is_whole = True
    knows_operator = False
    """Beyond what its lines show."""

    def __init__(self, lines: Iterable[PlacedLine]) -> None:
        self.lines = lines

    def lines_under(self, ids: Iterable[str]) -> Iterator[PlacedLine]:
        """Further lines that may have one of these ids, which none of `lines` has."""
        return iter(())

    def has_name(self, field: str, name: str) -> bool:
        """Whether a further line has this `player` or `debit`."""
        return False


@dataclass(frozen=True, slots=True)
class LedgerNames:
    """Its ids and players: those that were read, and any others."""

    read: Container[str]
    side: LedgerSide

    def __contains__(self, name: object) -> bool:
        fields = "player", "debit"
        return name in self.read or any(self.side.has_name(each, str(name)) for each in fields)


class _Pit:
    def __init__(self, statement: StatementPit, rank: int) -> None:
        self.reader, self.search = statement.reader, DebitSearch(statement.reader)
        self._statement, self._start = statement, rank << _SEQ_BITS
        self._rules: list[RecordedEvent] = []

    def lines(self, progress: Progress) -> Iterator[PlacedLine]:
        events = self.search.noting(self.reader.period_events(progress))
        yield from self._placed(map(self._noting_rules, events))
        yield from self.further(self.search.in_open_rounds())

    def further(self, events: Iterable[RecordedEvent]) -> Iterator[PlacedLine]:
        """Among the rules, since each line is in the units that were known at its time."""
        if found := sorted(events, key=_seq_of):
            yield from self._placed(merge(self._rules, found, key=_seq_of))

    def paying(self, ids: set[str]) -> Iterator[RecordedEvent]:
        for seq in sorted(instructions_among(self.reader.store, self.reader.pit, ids)):
            entry = self.reader.entry_at(seq)
            if isinstance(entry, InstructionEntry) and entry.instruction.id in ids:
                yield from filter(self.search.is_news, [self.reader.event_at(entry.cause)])

    def _placed(self, events: Iterable[RecordedEvent]) -> Iterator[PlacedLine]:
        return ((self._start + seq, line) for seq, line in self._statement.lines(events))

    def _noting_rules(self, recorded: RecordedEvent) -> RecordedEvent:
        if recorded.entry.type == "rules_published" and recorded.results:
            self._rules.append(recorded)
        return recorded


class PeriodSide(LedgerSide):
    def __init__(
        self,
        store: LedgerReader,
        operator: str,
        pit: str | None,
        period: Period,
        progress: Progress,
    ) -> None:
        pits = statement_pits(store, operator, pit, period if store.is_searchable else Period())
        self._store, self._operator = store, operator
        self._pits = [_Pit(each, rank) for rank, each in enumerate(pits)]
        self._partly_read = [each for each in self._pits if not each.reader.is_whole]
        self._has_name: Callable[[str, str], bool] = lru_cache(NAMES_CACHED)(self._finds_name)
        self.is_whole = not self._partly_read
        self.knows_operator = any(each.knows_operator for each in pits)
        every_line = (line for each in self._pits for line in each.lines(progress))
        super().__init__(every_line if self.is_whole else self._with_other_uses(every_line))

    def lines_under(self, ids: Iterable[str]) -> Iterator[PlacedLine]:
        credits = set()
        with closing(AskedDebits()) as asked:
            for each in ids:
                for stretch in possible_originals(each):
                    asked.add(self._operator, stretch)
                if _INSTRUCTION_ID.fullmatch(each.lower()):
                    credits.add(each.lower())
            paying = (
                line for pit in self._partly_read for line in pit.further(pit.paying(credits))
            )
            for place, line in paying:
                yield place, line
                if isinstance(line, StakeLine):  # Of a refund.
                    asked.add(self._operator, exactly(line.debit))
            yield from self._with_debits(asked)

    def has_name(self, field: str, name: str) -> bool:
        return self._has_name(field, name)

    def _with_other_uses(self, lines: Iterable[PlacedLine]) -> Iterator[PlacedLine]:
        with closing(AskedDebits()) as asked:
            for placed in lines:
                yield placed
                if type(line := placed[1]) is StakeLine:
                    asked.add(self._operator, exactly(line.debit))
            yield from self._with_debits(asked)

    def _with_debits(self, asked: AskedDebits) -> Iterator[PlacedLine]:
        for batch in asked.in_batches():
            for pit in self._partly_read:
                yield from pit.further(pit.search.with_debits(batch))

    def _finds_name(self, field: str, name: str) -> bool:
        return any(
            is_of_operator(self._store, reader.pit, self._operator, at, seq)
            and isinstance(reader.entry_at(seq), InstructionEntry)
            for reader in (each.reader for each in self._partly_read)
            for _, at, seq in hits_within(self._store, reader.pit, field, [exactly(name)])
        )


def _seq_of(recorded: RecordedEvent) -> int:
    return recorded.entry.seq
