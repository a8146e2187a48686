"""A row's signed amount, however its book says which way the money went.

A book has one convention throughout, which most of its stakes show. A row that departs from it is
read by it all the same, and so appears as a difference.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache

from roundproof_analysis.reconciliation.book import amounts
from roundproof_analysis.reconciliation.book.amounts import readings_of
from roundproof_analysis.reconciliation.book.dialect import Dialect
from roundproof_analysis.reconciliation.book.layouts import Table, tidy
from roundproof_analysis.reconciliation.book.sheets import Number
from roundproof_analysis.reconciliation.book.words import Direction, direction_of, folded
from roundproof_schemas.errors import BadInput

STAKES_SAMPLED = 1000
_SHORT = 8
"""So few characters have no room for noise."""
_NOTHING = re.compile(r"['`$€£¥\s]*(?:[-\u2013\u2014/]*|NULL|NaN|N/?A|None|\\N)", re.I)
"""In whichever of a debit and a credit column a row does not use."""


class Figures:
    def __init__(self, table: Table, dialect: Dialect, decimals: Mapping[str, int]) -> None:
        words = dialect.words
        if (words.debits or words.credits) and not table.places.types:
            raise BadInput("it has no type column by a usual name; give --type-column.")
        self._table, self._dialect, self._decimals = table, dialect, decimals
        self._given: dict[str, Direction] = dict.fromkeys(map(folded, words.debits), "debit")
        self._given |= dict.fromkeys(map(folded, words.credits), "credit")
        self._direction_of = lru_cache(maxsize=1024)(self._look_up)
        self._type_place = next(filter(self._gives_the_signs, table.places.types), None)
        self._noisy = 0

    def of(
        self, cells: Sequence[str], written: Sequence[str], currency: str
    ) -> tuple[Decimal, bool]:
        """And whether it is a rollback with no sign. Raises the cause, without the row's number."""
        if len(written) == 2:
            debit, credit = (
                self._amount(each, currency) if each and not _NOTHING.fullmatch(each) else Decimal()
                for each in written
            )
            return credit + debit if debit and self._debits_are_negative else credit - debit, False
        amount = self._amount(written[0], currency)
        if self._type_place is None or not amount:
            return amount, False
        direction = self._direction_of(kind := cells[self._type_place])
        if direction is None and amount > 0:
            raise BadInput(
                f"has the type {kind.strip()[:80]!r}, and an amount with no sign; say which way "
                "that moves money with --debit-type or --credit-type."
            )
        return -amount if direction == "debit" else amount, direction == "rollback" and amount > 0

    def notices(self) -> Iterator[str]:
        if self._noisy:
            yield f"Amounts whose floating-point noise was rounded away: {self._noisy:,}."

    def _amount(self, written: str, currency: str) -> Decimal:
        readings = readings_of(written, currency)
        mark = "." if type(written) is Number else self._dialect.decimal_mark
        if not mark and len(readings) > 1 and readings["."] != readings[","]:
            mark = self._proven_mark
            if not mark:
                raise BadInput(
                    f"has the amount {written!r}, which may be {readings['.']:f} or "
                    f"{readings[',']:f}; give --decimal-mark point or --decimal-mark comma."
                )
        amount = readings.get(mark) if mark else next(iter(readings.values()), None)
        if amount is None:
            cause = "does not fit --decimal-mark" if readings else _why_not(written, currency)
            raise BadInput(f"has the amount {written[:80]!r}, which {cause}.")
        decimals = 0 if self._dialect.in_minor_units else self._decimals.get(currency)
        if decimals is not None and (len(written) > _SHORT or "e" in written or "E" in written):
            exact, amount = amount, amounts.without_noise(amount, decimals)
            self._noisy += amount != exact
        if self._dialect.in_minor_units and amount % 1:
            raise BadInput(
                f"has the amount {written!r}, which is not whole; "
                "leave out --minor-units if the book is in major units."
            )
        return amount

    def _look_up(self, kind: str) -> Direction | None:
        return self._given.get(folded(kind)) or direction_of(kind)

    def _gives_the_signs(self, place: int) -> bool:
        """A book whose stakes are negative already has no need of its type column.

        Nor has any that is mostly negative: its types may be named from the house's side.
        """
        if self._debits_are_negative:
            return False
        rows = (cells for _, cells in self._table.rows())
        stakes = (cells for cells in rows if self._direction_of(cells[place]) == "debit")
        return self._are_mostly_negative(stakes) is False

    @cached_property
    def _debits_are_negative(self) -> bool:
        return bool(self._are_mostly_negative(cells for _, cells in self._table.rows()))

    def _are_mostly_negative(self, rows: Iterator[Sequence[str]]) -> bool | None:
        """None if none of the rows has an amount."""
        negative: Counter[bool] = Counter()
        place = self._table.places.amounts[0]
        for cells in rows:
            if amount := next(iter(readings_of(tidy(cells[place])).values()), None):
                negative[amount < 0] += 1
                if negative.total() == STAKES_SAMPLED:
                    break
        return negative[True] >= negative[False] if negative else None

    @cached_property
    def _proven_mark(self) -> str | None:
        """The one mark that the book's other amounts, such as `10.50`, show it to use."""
        marks: set[str] = set()
        places = self._table.places
        for _, cells in self._table.rows():
            if tidy(cells[places.id]) and tidy(cells[places.player]):
                currency = tidy(cells[places.currency]).upper()
                for written in (
                    cells[at] for at in places.amounts if type(cells[at]) is not Number
                ):
                    readings = readings_of(tidy(written), currency)
                    marks.update(readings if len(readings) == 1 else ())
        return marks.pop() if len(marks) == 1 else None


def _why_not(written: str, currency: str) -> str:
    if sign := amounts.contradicting_sign(written, currency):
        return f"is marked {sign}, though the row's currency is {currency}"
    if amounts.is_shortened(written):
        return "a spreadsheet may have rounded; export the book again with its amounts in full"
    return "is not a number written in full"
