"""Whether a row moved money, by its status."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from roundproof_analysis.reconciliation.book.dialect import Dialect
from roundproof_analysis.reconciliation.book.layouts import Table
from roundproof_analysis.reconciliation.book.words import FAILURES, Standing, folded, standing_of
from roundproof_schemas.errors import BadInput

STATUSES_NAMED = 10


class Statuses:
    """Of a book with several status columns, any one can say that a row is not booked."""

    def __init__(self, table: Table, dialect: Dialect) -> None:
        places, words = table.places.statuses, dialect.words
        booked, not_booked = ({*map(folded, each)} for each in (words.booked, words.not_booked))
        if both := booked & not_booked:
            raise BadInput(f"the status {min(both)!r} is given as both booked and not booked.")
        if (booked or not_booked) and not places:
            raise BadInput("it has no status column by a usual name; give --status-column.")
        self._places = places
        self._given: dict[str, Standing] = dict.fromkeys(booked, "booked")
        self._given |= dict.fromkeys(not_booked, "not_booked")
        self._standing_of = lru_cache(maxsize=1024)(self._look_up)
        self._unknown: Counter[str] = Counter()
        self._table, self._is_named = table, dialect.columns.status is not None
        self._unread: dict[int, tuple[int, str]] = {}
        """Of each other column that looks like one of statuses: its first failure."""

    def of(self, cells: Sequence[str]) -> tuple[Standing, str | None]:
        """With the status that says why it is not booked, or one that we do not know."""
        unknown = None
        for place in self._places:
            standing = self._standing_of(cells[place])
            if standing is None:
                unknown = cells[place].strip()
            elif standing != "booked":
                return standing, cells[place].strip()
        return "booked", unknown

    def count_unknown(self, status: str) -> None:
        is_named = status in self._unknown or len(self._unknown) < STATUSES_NAMED
        self._unknown[status[:80] if is_named else "..."] += 1

    def note_unread(self, number: int, cells: Sequence[str]) -> None:
        """Of a booked row. No list of names is complete, so a column may go unrecognised."""
        if self._is_named or FAILURES.isdisjoint(cells):
            return
        read = *self._table.places.compared, *self._places
        for place, cell in enumerate(cells):
            if cell in FAILURES and place not in read:
                self._unread.setdefault(place, (number, cell))

    def notices(self) -> Iterator[str]:
        for place, (number, failure) in self._unread.items():
            name = "".join(self._table.heading[place : place + 1]).strip()
            yield (
                f"Row {number} was counted as booked, though it has {failure!r} in column "
                f"{repr(name) if name else place + 1}. If that is its status, give --status-column."
            )
        if self._unknown:
            rows = ", ".join(f"{status!r} ({count:,})" for status, count in self._unknown.items())
            yield (
                f"Rows with a status that Roundproof does not know were counted as booked: {rows}. "
                "Say what each means with --booked or --not-booked."
            )

    def _look_up(self, status: str) -> Standing | None:
        return self._given.get(folded(status)) or standing_of(status)
