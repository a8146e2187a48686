"""The anomalies of a period: those that its own events reveal.

An event is the period's if it is dated in it or arrived in it. A round that is in play at such an
event is read from its opening, so that no card seems to be missing from it.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from itertools import takewhile

from msgspec import msgpack

from roundproof_analysis.anomalies.anomaly import Anomaly
from roundproof_analysis.anomalies.debits import Debits, Unread, Use
from roundproof_analysis.anomalies.pit_monitor import PitMonitor
from roundproof_analysis.debit_search import AskedDebits, DebitSearch, debit_in
from roundproof_analysis.period_reader import PeriodReader
from roundproof_ledger.recorded import RecordedEvent, recorded_events
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.search.bulk import exactly
from roundproof_ledger.store.store import Store
from roundproof_ledger.store.temporary.large import LargeSortedList
from roundproof_replay.arrivals import arrival_of
from roundproof_replay.periods import Period
from roundproof_schemas.fields import utc_text

_ALSO_AFTER_A_ROUND = ("player_adjusted", "hold_resolved")
_use_in = msgpack.Decoder(tuple[str, str, Use]).decode


def anomalies_of_period(
    store: Store, period: Period, only: str | None, now: datetime, progress: Progress
) -> Iterator[Anomaly]:
    """Other pits than `only` are read for their debits alone."""
    searches = []
    with closing(_Bets()) as bets:
        for pit in (pit for pit in store.pits() if ":" not in pit):  # A stray ledger has no play.
            reader = PeriodReader(store, pit, period if store.is_searchable else Period())
            searches.append(search := DebitSearch(reader))
            watched = _Watched(reader) if only in (None, pit) else None
            for recorded in search.noting(reader.period_events(progress)):
                if watched and is_of(period, recorded):
                    bets.add(recorded, is_watched=True)
                    yield from watched.take(recorded)
                else:
                    bets.add(recorded)
            yield from watched.left_open(now) if watched else ()
        yield from bets.reused(searches, store)


def is_of(period: Period, recorded: RecordedEvent) -> bool:
    arrived = arrival_of(recorded.entry)
    return (arrived is not None and arrived in period) or utc_text(recorded.event.at) in period


def entries_before(store: Store, pit: str, period: Period) -> int:
    """How many come before the period's first event."""
    reader = PeriodReader(store, pit, period)
    first = next((each for each in reader.period_events() if is_of(period, each)), None)
    return first.entry.seq - 1 if first else reader.head.size


class _Watched:
    def __init__(self, reader: PeriodReader) -> None:
        self._reader = reader
        self._monitor = PitMonitor(reader.pit, reader.rule_set_at)
        self._taken: dict[str, int] = {}
        """For each round in play, the `seq` up to which the monitor has it."""

    def take(self, recorded: RecordedEvent) -> Iterator[Anomaly]:
        round_id = recorded.entry.round
        if not (round_id and (round_id in self._taken or _finds_it_in_play(recorded))):
            yield from self._monitor.take(recorded)
            return
        taken, events = self._taken.pop(round_id, 0), [recorded]
        if (recorded.entry.prev or 0) > taken:
            store, head = self._reader.store, self._reader.head
            back = store.walk_back(head, round_id, recorded.entry.prev, "prev")
            missed = list(takewhile(lambda entry: entry.seq > taken, back))
            events[:0] = recorded_events(reversed(missed))
        for each in events:
            yield from self._monitor.take(each)
        if not any(each.revision for each in events):
            self._taken[round_id] = recorded.last_seq

    def left_open(self, now: datetime) -> Iterator[Anomaly]:
        """One that ended after the period is no anomaly."""
        self._monitor.give_up(None, lambda: set(self._reader.open_rounds()))
        if clock := self._monitor.clock:
            yield from self._monitor.left_open(max(now, clock), self._reader.head.size)


class _Bets:
    """The period's bets, and the others that have their debits, in temporary files."""

    def __init__(self) -> None:
        self._uses, self._asked = LargeSortedList(cache_mib=16), AskedDebits()

    def close(self) -> None:
        self._uses.close()
        self._asked.close()

    def add(self, recorded: RecordedEvent, *, is_watched: bool = False) -> None:
        if bet := debit_in(recorded):
            use = Use(recorded.entry.pit, bet.round, bet.at, recorded.entry.seq, is_watched)
            packed = msgpack.encode((bet.operator, bet.debit, use))
            self._uses.extend([(use.pit, use.seq, None, packed)])
            if is_watched:
                self._asked.add(bet.operator, exactly(bet.debit))

    def reused(self, searches: list[DebitSearch], store: Store) -> Iterator[Anomaly]:
        for recorded in self._others(searches):
            self.add(recorded)
        with closing(Debits()) as debits:
            for *_, packed in self._uses:
                yield from debits.take_use(*_use_in(packed), Unread(store, {}))

    def _others(self, searches: Iterable[DebitSearch]) -> Iterator[RecordedEvent]:
        for search in searches:
            yield from search.in_open_rounds()
        for batch in self._asked.in_batches():
            for search in searches:
                yield from search.with_debits(batch)


def _finds_it_in_play(recorded: RecordedEvent) -> bool:
    entry, revision = recorded.entry, recorded.revision
    if entry.verdict != "accepted" or entry.type in _ALSO_AFTER_A_ROUND:
        return False
    return revision is None or revision.revision == 1
