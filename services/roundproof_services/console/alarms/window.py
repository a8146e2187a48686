"""Watching a ledger with volumes, of which only the days that an alarm can last are read."""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

from roundproof_analysis.anomalies.cursor import Cursor
from roundproof_analysis.anomalies.damage import Damage
from roundproof_analysis.anomalies.debits import Unread
from roundproof_analysis.anomalies.monitor import AnomalyMonitor, Seen
from roundproof_ledger.errors import VolumeDamaged, VolumeMissing
from roundproof_ledger.store.bookmarks import has_bookmarks
from roundproof_ledger.store.hours.index import spans_under
from roundproof_ledger.store.hours.times import hour_of
from roundproof_ledger.store.search.older import let_go_of
from roundproof_ledger.store.search.queries import hits_between
from roundproof_ledger.store.store import Store
from roundproof_schemas.fields import utc_text
from roundproof_services.console.alarms.gaps import Gaps
from roundproof_services.console.alarms.kinds import POLICIES
from roundproof_services.console.alarms.pit_alarms import CLOCK_ROUNDS
from roundproof_services.console.problems import StoreTrouble

_MARGIN = timedelta(days=1)
WINDOW = timedelta(max(each.lapses_after_days or 0 for each in POLICIES.values())) + _MARGIN


class WindowMonitor(AnomalyMonitor):
    """A pit without volumes is read as any monitor reads it."""

    def __init__(
        self, recent_entries: int | None, silence_of: Callable[[str], float] | None
    ) -> None:
        """Without `silence_of`, only play ages an open round: its close may just be unsealed."""
        seconds = time.monotonic if silence_of else lambda: 0
        super().__init__(seconds=seconds, silence_of=silence_of or (lambda _: 0))
        self.gaps = Gaps()
        self._most = recent_entries
        self._before_window: dict[str, int] = {}

    @property
    def skipped(self) -> dict[str, int]:
        """Only of those that can still matter."""
        left = {pit: seq - self._before_window[pit] for pit, seq in super().skipped.items()}
        return {pit: count for pit, count in left.items() if count > 0}

    def _place_cursor(self, store: Store, pit: str) -> Iterator[Seen]:
        store.volumes_of(pit)  # It says so, if a location's newest volume is damaged.
        if is_new := pit not in self._cursors:
            self._recent_entries = store.size_of(pit) - self._start_of(store, pit)
            self.gaps.try_openings(store, pit)
        else:
            self._recent_entries = self._most
        try:
            yield from super()._place_cursor(store, pit)
        except StoreTrouble:
            if is_new:  # Or the rest of its open rounds would never be found.
                self._cursors.pop(pit, None)
            raise

    def _start_of(self, store: Store, pit: str) -> int:
        start = 0 if self._most is None else max(0, store.size_of(pit) - self._most)
        if self._most is not None and store.has_every_round:  # A first reading fetches nothing.
            self._before_window[pit] = 0
            return max(start, let_go_of(store, pit))
        self._before_window[pit] = entries_before_window(store, pit)
        return max(start, self._before_window[pit])

    def _unread_until(self, store: Store, pits: list[str]) -> dict[str, int]:
        """Each bet would cost a search of every pit's volumes."""
        return {} if has_bookmarks(store.sql) else super()._unread_until(store, pits)

    def _read(
        self, cursor: Cursor, unread: Unread, now: datetime | None, most: int | None
    ) -> Iterator[Seen]:
        pit = cursor.head.pit
        try:
            for seen in super()._read(cursor, unread, now, most):
                if isinstance(seen, Damage) and isinstance(seen.error, VolumeDamaged):
                    self.gaps.add(pit, None, seen.error)  # It holds a round's rules.
                yield seen
        except (VolumeDamaged, VolumeMissing) as fault:
            end = cursor.seq + most if most else None
            if not (last := self.gaps.pass_over(cursor.store, pit, cursor.seq + 1, end)):
                raise
            ended = cursor.monitor.give_up(None, lambda: set(cursor.store.open_rounds(pit)))
            yield Damage(pit, fault, ended)
            cursor.seq = last
            self.pits_behind.append(pit)


def entries_before_window(store: Store, pit: str) -> int:
    """By the pit's own time, as alarms lapse. It reads the index, and no entry."""
    if not (let_go := let_go_of(store, pit)):
        return 0
    tomorrow = utc_text(datetime.now(UTC) + _MARGIN)
    hits = hits_between(store, pit, ("round", ""), "", tomorrow, operator=None, newest_first=True)
    if not (opening := next(islice(hits, CLOCK_ROUNDS - 1, None), None)):
        return 0
    clock = datetime.fromisoformat(opening[0])
    spans = spans_under(store, pit, "events", 0, range(hour_of(clock - WINDOW), hour_of(clock) + 1))
    return min(let_go, opening[2] - 1, min((span.start - 1 for span in spans), default=let_go))
