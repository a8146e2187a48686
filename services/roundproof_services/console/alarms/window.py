"""Watching a ledger with volumes, of which only the days that an alarm can last are read."""

from datetime import UTC, datetime, timedelta
from itertools import islice

from roundproof_analysis.anomalies.reach import Reach
from roundproof_ledger.errors import VolumeDamaged
from roundproof_ledger.store.bookmarks import has_bookmarks
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.hours.index import spans_under
from roundproof_ledger.store.hours.times import hour_of
from roundproof_ledger.store.search.older import let_go_of
from roundproof_ledger.store.search.queries import hits_between
from roundproof_ledger.store.store import Store
from roundproof_schemas.fields import utc_text
from roundproof_services.console.alarms.gaps import Gaps
from roundproof_services.console.alarms.kinds import POLICIES
from roundproof_services.console.alarms.pit_alarms import CLOCK_ROUNDS

_MARGIN = timedelta(days=1)
WINDOW = timedelta(max(each.lapses_after_days or 0 for each in POLICIES.values())) + _MARGIN


class Window(Reach):
    """A pit without volumes is read as any monitor reads it."""

    def __init__(self, recent_entries: int | None) -> None:
        super().__init__(recent_entries)
        self.gaps = Gaps()
        self._before: dict[str, int] = {}

    def within(self, skipped: dict[str, int]) -> dict[str, int]:
        """Of each pit's skipped entries, how many can still matter."""
        left = {pit: seq - self._before[pit] for pit, seq in skipped.items()}
        return {pit: count for pit, count in left.items() if count > 0}

    def start_in(self, store: Store, head: Head) -> int:
        pit, start = head.pit, super().start_in(store, head)
        if self.recent_entries is not None and store.has_every_round:
            self._before[pit] = 0
            return max(start, let_go_of(store, pit))  # A first reading fetches nothing.
        self._before[pit] = entries_before_window(store, pit)
        self.gaps.try_openings(store, pit)
        return max(start, self._before[pit])

    def searches_skipped(self, store: Store) -> bool:
        """Not with volumes: each bet would cost a search of every pit's."""
        return super().searches_skipped(store) and not has_bookmarks(store.sql)

    def pass_over(self, store: Store, pit: str, start: int, end: int | None) -> int | None:
        return self.gaps.pass_over(store, pit, start, end)

    def note(self, pit: str, fault: VolumeDamaged) -> None:
        self.gaps.add(pit, None, fault)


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
