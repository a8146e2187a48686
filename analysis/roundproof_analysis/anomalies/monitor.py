"""Reading a ledger for anomalies, from wherever the last look ended."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from roundproof_analysis.anomalies.anomaly import Anomaly, in_order
from roundproof_analysis.anomalies.cursor import Cursor
from roundproof_analysis.anomalies.damage import Damage, bare_head
from roundproof_analysis.anomalies.debits import Debits, Unread
from roundproof_analysis.anomalies.reach import Reach
from roundproof_ledger.errors import VolumeDamaged, VolumeMissing
from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.database import plain_errors
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError, Tampered

Seen = Anomaly | RecordedEvent | Damage


class AnomalyMonitor:
    """`silence_of` gives the seconds since a pit's last entry, for one who has known it longer."""

    def __init__(
        self,
        reach: Reach | None = None,
        *,
        pit: str | None = None,
        progress: Progress = lambda _: None,
        seconds: Callable[[], float] = time.monotonic,
        silence_of: Callable[[str], float] = lambda _: 0,
    ) -> None:
        self._reach = reach or Reach()
        self._only = pit
        self._progress = progress
        self._seconds = seconds
        self._silence_of = silence_of
        self._cursors: dict[str, Cursor] = {}
        self._debits = Debits()
        self._unreported: list[Anomaly] = []
        self.pits_behind: list[str] = []
        """Those in which the last look stopped at its `most_entries`."""

    def close(self) -> None:
        self._debits.close()

    @property
    def pits(self) -> list[str]:
        return list(self._cursors)

    @property
    def skipped(self) -> dict[str, int]:
        """How many entries, for each pit that is not read from its start."""
        return {pit: cursor.skipped for pit, cursor in self._cursors.items() if cursor.skipped}

    def poll(self, store: Store, now: datetime | None = None) -> list[Anomaly]:
        """The anomalies since the last poll. Those found before an error come with the next one.

        Open rounds age until `now`. Without it they age by their pit's own clock, which runs on
        while the pit is silent: a copy that lags behind the tables then shows no anomaly.
        """
        for seen in self.look(store, now):
            if isinstance(seen, Anomaly):
                self._unreported.append(seen)
            elif isinstance(seen, Damage):
                raise seen.error
        anomalies, self._unreported = self._unreported, []
        for anomaly in anomalies:
            anomaly.is_reported = True
        return in_order(anomalies)

    def look(
        self, store: Store, now: datetime | None = None, most_entries: int | None = None
    ) -> Iterator[Seen]:
        """Each pit's new events, each after the anomalies that it reveals. It goes on past damage.

        Nothing counts as reported, so trouble that goes on adds to the anomaly that was given.
        """
        pits = [pit for pit in store.pits() if ":" not in pit]  # A stray ledger has no play.
        self.pits_behind, placed = [], []
        for pit in [pit for pit in pits if self._only in (None, pit)]:
            try:
                yield from self._place_cursor(store, pit)
                placed.append(pit)
            except RoundproofError as error:
                yield Damage(pit, error)
        unread = Unread(store, self._unread_until(store, pits))
        for pit in placed:
            try:
                with plain_errors(store.path or "A temporary file"):
                    yield from self._read(self._cursors[pit], unread, now, most_entries)
            except RoundproofError as error:
                yield Damage(pit, error)

    def _place_cursor(self, store: Store, pit: str) -> Iterator[Seen]:
        store.volumes_of(pit)  # It says so, if a location's newest volume is damaged.
        try:
            head = store.head(pit) or bare_head(store, pit)
        except Tampered as error:
            yield Damage(pit, error)
            head = bare_head(store, pit)
        cursor = self._cursors.get(pit)
        if cursor and cursor.head.secret == head.secret and cursor.seq <= head.size:
            cursor.store, cursor.head = store, head
            return
        if cursor:
            self._forget_debits()
        skipped = self._reach.start_in(store, head)
        cursor = self._cursors[pit] = Cursor(store, head, skipped, self._seconds())
        try:
            yield from cursor.find_open_rounds()
        except RoundproofError as error:
            if not isinstance(error, Tampered | VolumeMissing):
                del self._cursors[pit]  # The store may answer next time, with the other rounds.
            raise

    def _forget_debits(self) -> None:
        """The ledger was replaced, so some of them may no longer be in it."""
        self._debits.close()
        self._debits = Debits()
        for cursor in self._cursors.values():
            cursor.debits_after = cursor.seq

    def _unread_until(self, store: Store, pits: list[str]) -> dict[str, int]:
        until = {
            pit: self._cursors[pit].debits_after if pit in self._cursors else store.size_of(pit)
            for pit in (pits if self._reach.searches_skipped(store) else ())
        }
        return {pit: seq for pit, seq in until.items() if seq}

    def _read(
        self, cursor: Cursor, unread: Unread, now: datetime | None, most: int | None
    ) -> Iterator[Seen]:
        pit = cursor.head.pit
        try:
            for seen in self._read_on(cursor, unread, now, most):
                if isinstance(seen, Damage) and isinstance(seen.error, VolumeDamaged):
                    self._reach.note(pit, seen.error)
                yield seen
        except (VolumeDamaged, VolumeMissing) as fault:
            end = cursor.seq + most if most else None
            if not (last := self._reach.pass_over(cursor.store, pit, cursor.seq + 1, end)):
                raise
            yield cursor.giving_up(None, fault)
            cursor.seq = last
            self.pits_behind.append(pit)

    def _read_on(
        self, cursor: Cursor, unread: Unread, now: datetime | None, most: int | None
    ) -> Iterator[Seen]:
        head = cursor.head
        if cursor.seq < head.size:
            for seen in cursor.new_events(most, self._progress):
                if isinstance(seen, RecordedEvent):
                    yield from self._take(cursor, seen, unread)
                else:
                    yield seen
            cursor.heard_at = self._seconds()
        if cursor.seq < head.size:
            self.pits_behind.append(head.pit)
        elif clock := cursor.monitor.clock:
            seconds = max(self._seconds() - cursor.heard_at, self._silence_of(head.pit))
            aged = clock + timedelta(seconds=int(seconds))
            yield from cursor.monitor.left_open(max(now or clock, aged), head.size)

    def _take(self, cursor: Cursor, recorded: RecordedEvent, unread: Unread) -> Iterator[Seen]:
        try:
            yield from self._debits.take(recorded, unread)
        except Tampered as error:
            yield Damage(cursor.head.pit, error)
        try:
            yield from cursor.monitor.take(recorded)
        except Tampered as error:
            yield cursor.giving_up(recorded.entry.round, error)
        else:
            yield recorded
