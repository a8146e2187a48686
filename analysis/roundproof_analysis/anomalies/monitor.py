"""Reading a ledger for anomalies, from wherever the last look ended."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import dropwhile, islice

from roundproof_analysis.anomalies.anomaly import Anomaly
from roundproof_analysis.anomalies.debits import Debits, Unread
from roundproof_analysis.anomalies.pit_monitor import MOST_OPEN_ROUNDS, PitMonitor
from roundproof_ledger.recorded import RecordedEvent, opening_in, recorded_events, rule_sets
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import ResultEntry


class AnomalyMonitor:
    """Starts `recent_entries` before each pit's end, or else at its start."""

    def __init__(
        self,
        recent_entries: int | None = None,
        *,
        pit: str | None = None,
        progress: Progress = lambda _: None,
        seconds: Callable[[], float] = time.monotonic,
    ) -> None:
        self._recent_entries = recent_entries
        self._only = pit
        self._progress = progress
        self._seconds = seconds
        self._cursors: dict[str, _Cursor] = {}
        self._debits = Debits()
        self._unreported: list[Anomaly] = []

    def close(self) -> None:
        self._debits.close()

    @property
    def pits(self) -> list[str]:
        return list(self._cursors)

    def poll(self, store: Store, now: datetime | None = None) -> list[Anomaly]:
        """The anomalies since the last poll. Those found before an error come with the next one.

        Open rounds age until `now`. Without it they age by their pit's own clock, which runs on
        while the pit is silent: a copy that lags behind the tables then shows no anomaly.
        """
        for anomaly in self._look(store, now):
            self._unreported.append(anomaly)
        anomalies, self._unreported = self._unreported, []
        for anomaly in anomalies:
            anomaly.is_reported = True
        return sorted(anomalies, key=lambda anomaly: (anomaly.at, anomaly.pit, anomaly.seq))

    def _look(self, store: Store, now: datetime | None) -> Iterator[Anomaly]:
        pits = [pit for pit in store.pits() if ":" not in pit]  # A stray ledger has no play.
        watched = [pit for pit in pits if self._only in (None, pit)]
        for pit in watched:
            yield from self._place_cursor(PitReader(store, pit))
        unread = Unread(store, self._unread_until(store, pits))
        for pit in watched:
            yield from self._read(self._cursors[pit], unread, now)

    def _place_cursor(self, reader: PitReader) -> Iterator[Anomaly]:
        head, cursor = reader.head, self._cursors.get(reader.pit)
        if cursor and cursor.reader.head.secret == head.secret and cursor.seq <= head.size:
            cursor.reader = reader
            return
        if cursor:
            self._forget_debits()
        skipped = 0 if self._recent_entries is None else head.size - self._recent_entries
        cursor = self._cursors[reader.pit] = _Cursor(reader, max(0, skipped), self._seconds())
        yield from cursor.find_open_rounds()

    def _forget_debits(self) -> None:
        """The ledger was replaced, so some of them may no longer be in it."""
        self._debits.close()
        self._debits = Debits()
        for cursor in self._cursors.values():
            cursor.debits_after = cursor.seq

    def _unread_until(self, store: Store, pits: list[str]) -> dict[str, int]:
        until = {
            pit: self._cursors[pit].debits_after if pit in self._cursors else store.size_of(pit)
            for pit in (pits if store.is_searchable else ())
        }
        return {pit: seq for pit, seq in until.items() if seq}

    def _read(self, cursor: "_Cursor", unread: Unread, now: datetime | None) -> Iterator[Anomaly]:
        head = cursor.reader.head
        if cursor.seq < head.size:
            for recorded in cursor.new_events(self._progress):
                yield from self._debits.take(recorded, unread)
                yield from cursor.monitor.take(recorded)
            cursor.heard_at = self._seconds()
        if clock := cursor.monitor.clock:
            silence = timedelta(seconds=int(self._seconds() - cursor.heard_at))
            yield from cursor.monitor.left_open(max(now or clock, clock + silence), head.size)


class _Cursor:
    """How far one pit has been read. It outlives each poll's store, and so each `reader`."""

    def __init__(self, reader: PitReader, seq: int, heard_at: float) -> None:
        self.reader = reader
        self.seq = seq
        """Of the last entry taken or skipped."""
        self.debits_after = seq
        """The debits of later entries are known without the search index."""
        self.heard_at = heard_at
        self.monitor = PitMonitor(reader.pit, rule_sets(lambda seq: self.reader.entry_at(seq)))

    def find_open_rounds(self) -> Iterator[Anomaly]:
        """A round that was left open among the skipped entries still matters."""
        store, pit = self.reader.store, self.reader.pit
        for round_id in store.open_rounds(pit)[:MOST_OPEN_ROUNDS] if self.seq else ():
            entry = store.opening(pit, round_id)
            if entry and entry.seq <= self.seq:
                yield from self.monitor.open(opening_in(entry), entry.seq, None)

    def new_events(self, progress: Progress) -> Iterator[RecordedEvent]:
        """A growing copy may end among an event's results, so a read may start or end there."""
        size = self.reader.head.size
        entries = islice(self.reader.entries(self.seq + 1, progress), size - self.seq)
        for recorded in recorded_events(dropwhile(lambda e: isinstance(e, ResultEntry), entries)):
            yield recorded
            self.seq = recorded.last_seq
        self.seq = size
