"""A row is a total only if it adds up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from roundproof_schemas.errors import BadInput

MAX_WAITING = 1000
FLOAT_ERROR = Decimal("1e-11")
"""A spreadsheet adds in binary floating point, so its sum may be off by this part."""
Sums = dict[tuple[str, bool, bool], Decimal]
"""By currency, whether the rows are booked, and whether they are negative."""


class Claim(NamedTuple):
    number: int
    currency: str
    readings: Sequence[Sequence[Decimal]]
    """Of each of its amounts."""
    is_labelled: bool
    """With a word such as Total, it may be of only the stakes or the credits, or be a count."""


class Totals:
    """It may be of the whole book, or of the section above or below it. Totals divide sections."""

    def __init__(self) -> None:
        self._whole: Sums = defaultdict(Decimal)
        self._section: Sums = {}
        self._growing: Sums = defaultdict(Decimal)
        self._rows = self._rows_before = 0
        self._counts: set[int] = set()
        self._waiting: list[Claim] = []

    def add(self, currency: str, amount: Decimal, is_booked: bool) -> None:
        self._growing[currency, is_booked, amount < 0] += amount
        self._rows += 1

    def accepts(self, claim: Claim) -> bool:
        """One that may be of rows further down is accepted for now."""
        self._end_section()
        if self._adds_up(claim):
            return True
        if self._rows and not claim.is_labelled:
            return False
        self._waiting.append(claim)
        if len(self._waiting) > MAX_WAITING:
            self.finish()
        return True

    def finish(self) -> None:
        self._end_section()
        for claim in self._waiting:
            currency = f"{claim.currency} " * bool(claim.currency)
            rows = sum(self._parts(self._whole, claim.currency, with_unbooked=False))
            raise BadInput(
                f"row {claim.number} holds money and is no total, since the {currency}rows add up "
                f"to {rows:,f}; give it an id and a player, or remove it."
            )

    def _end_section(self) -> None:
        if not self._growing:
            return
        self._section, self._growing = self._growing, defaultdict(Decimal)
        for key, amount in self._section.items():
            self._whole[key] += amount
        self._counts, self._rows_before = {self._rows, self._rows - self._rows_before}, self._rows
        self._waiting = [claim for claim in self._waiting if not self._adds_up(claim)]

    def _adds_up(self, claim: Claim) -> bool:
        sums = list(self._sums(claim))
        return all(
            any(abs(value - each) <= abs(each) * FLOAT_ERROR for value in values for each in sums)
            for values in claim.readings
            if any(values)
        )

    def _sums(self, claim: Claim) -> Iterator[Decimal]:
        currencies = {claim.currency} if claim.currency else {"", *(key[0] for key in self._whole)}
        for sums in self._whole, self._section:
            for currency in currencies:
                for with_unbooked in False, True:
                    debits, credits = self._parts(sums, currency, with_unbooked=with_unbooked)
                    yield from (credits + debits, credits - debits)
                    if claim.is_labelled or len(claim.readings) == 2:
                        yield from (debits, -debits, credits, -credits - debits)
        if claim.is_labelled and not claim.currency:
            yield from map(Decimal, self._counts)

    @staticmethod
    def _parts(sums: Sums, currency: str, *, with_unbooked: bool) -> tuple[Decimal, Decimal]:
        """The negative rows' sum, and the others'. With no currency, of all currencies."""
        parts = {True: Decimal(), False: Decimal()}
        for (its_currency, is_booked, is_negative), amount in sums.items():
            if currency in ("", its_currency) and (is_booked or with_unbooked):
                parts[is_negative] += amount
        return parts[True], parts[False]
