"""Bets outside a period that have one of its debits. A debit may be used again years later."""

from collections.abc import Iterable, Iterator
from itertools import islice

from roundproof_analysis.period_reader import PeriodReader
from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.recorded import RecordedEvent, recorded_events
from roundproof_ledger.store.search.bulk import Stretch, hits_within, is_of_operator
from roundproof_ledger.store.temporary.large import LargeSortedList
from roundproof_schemas.entries import EventEntry, InstructionEntry, MalformedEntry
from roundproof_schemas.events import BetPlaced

STRETCHES_PER_SEARCH = 50_000


class AskedDebits:
    """In a temporary file. They come out sorted, so a search reads each page of an index once."""

    def __init__(self) -> None:
        self._stretches = LargeSortedList(cache_mib=16)
        self._unsaved: list[tuple[str, str, str, bytes]] = []

    def close(self) -> None:
        self._stretches.close()

    def add(self, operator: str, stretch: Stretch) -> None:
        self._unsaved.append((*stretch, operator, b""))
        if len(self._unsaved) >= STRETCHES_PER_SEARCH:
            self._save()

    def in_batches(self) -> Iterator[list[tuple[str, str, str, bytes]]]:
        """Each stretch's two ends, and its operator."""
        self._save()
        rest = iter(self._stretches)
        while batch := list(islice(rest, STRETCHES_PER_SEARCH)):
            yield batch

    def _save(self) -> None:
        self._stretches.extend(self._unsaved)
        self._unsaved.clear()


class DebitSearch:
    """It gives only bets that its reader does not read, and each of them once.

    The search index files a bet under the instruction that first pays or refunds it.
    """

    def __init__(self, reader: PeriodReader) -> None:
        self._reader = reader
        self._openings: dict[str | None, int] = {}
        self._of_cut_rounds: set[int] = set()
        """Instructions that the reader read, of rounds that it did not read whole."""
        self._given: set[int] = set()

    def noting(self, events: Iterable[RecordedEvent]) -> Iterator[RecordedEvent]:
        """All of the reader's events must go through this, before any search."""
        for recorded in events:
            entry = recorded.entry
            if entry.type == "round_opened" and entry.verdict == "accepted":
                self._openings[entry.round] = entry.seq
            elif entry.caused and (end := recorded.revision) and end.revision == 1:
                opened = self._openings.pop(end.round, 1)
                if not self._reader.covers(opened, end.seq):
                    self._of_cut_rounds.update(each.seq for each in recorded.results)
            yield recorded

    def in_open_rounds(self) -> Iterator[RecordedEvent]:
        """All their bets, which no instruction has yet."""
        reader = self._reader
        for round_id in () if reader.is_whole else reader.open_rounds():
            entries = reader.store.round_entries(reader.head, round_id)
            yield from filter(self.is_news, filter(debit_in, recorded_events(entries)))

    def with_debits(self, batch: list[tuple[str, str, str, bytes]]) -> Iterator[RecordedEvent]:
        """It may also give bets of the batch's other operators."""
        reader, stretches = self._reader, (each[:2] for each in batch)
        hits = () if reader.is_whole else hits_within(reader.store, reader.pit, "debit", stretches)
        unread = [hit for hit in hits if hit[2] in self._of_cut_rounds or not reader.covers(hit[2])]
        operators: dict[str, set[str]] = {}
        for low, _, operator, _ in batch if unread else ():
            operators.setdefault(low, set()).add(operator)
        every_operator = set[str]().union(*operators.values())
        for debit, at, seq in sorted(unread, key=lambda hit: hit[2]):
            asking = operators.get(debit, every_operator)
            if any(is_of_operator(reader.store, reader.pit, each, at, seq) for each in asking):
                yield from filter(self.is_news, self._bets_paid_by(seq, debit))

    def is_news(self, recorded: RecordedEvent) -> bool:
        """True only the first time that it is asked."""
        seq = recorded.entry.seq
        is_news = not (seq in self._given or self._reader.covers(seq))
        if is_news:
            self._given.add(seq)
        return is_news

    def _bets_paid_by(self, seq: int, debit: str) -> Iterator[RecordedEvent]:
        reader = self._reader
        entry = reader.entry_at(seq)
        if isinstance(entry, MalformedEntry):
            return
        if not isinstance(entry, InstructionEntry):
            raise DamagedIndex("lookups", reader.pit)
        if entry.instruction.kind == "refund":
            yield reader.event_at(entry.cause)
            return
        for earlier in reader.store.chain(reader.head, entry.round, seq, "prev_player"):
            if isinstance(earlier, EventEntry) and earlier.verdict == "accepted":
                bet = debit_in(recorded := RecordedEvent(earlier))
                if bet and bet.debit == debit:
                    yield recorded


def debit_in(recorded: RecordedEvent) -> BetPlaced | None:
    """A bet that was accepted or refunded. All that a refused one can cause is its refund."""
    entry = recorded.entry
    if entry.type == "bet_placed" and (entry.verdict == "accepted" or entry.caused):
        return bet if isinstance(bet := recorded.event, BetPlaced) else None
    return None
