"""Which column is which."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from roundproof_analysis.reconciliation.book.dialect import Columns
from roundproof_analysis.reconciliation.book.words import COLUMNS, folded, names_in
from roundproof_schemas.errors import BadInput

_NEEDED = "id", "player", "currency", "amount"


class Places(NamedTuple):
    id: int
    player: int
    currency: int
    amounts: tuple[int, ...]
    """One column, or that of the debits and then that of the credits."""
    types: tuple[int, ...]
    statuses: tuple[int, ...]
    references: tuple[int, ...]

    @property
    def compared(self) -> tuple[int, ...]:
        return self.id, self.player, self.currency, *self.amounts

    @property
    def all(self) -> tuple[int, ...]:
        return *self.compared, *self.types, *self.statuses, *self.references


class Header:
    """One row of names, or two: cells may be merged, or each name given in two languages."""

    def __init__(self, rows: Sequence[Sequence[str]], columns: Columns) -> None:
        self._columns = columns
        self._names = [
            {name for cell in cells for name in names_in(cell)}
            for cells in zip_longest(*rows, fillvalue="")
        ]
        self._given = {
            purpose: name
            for purpose, name in columns._asdict().items()
            if name != Columns._field_defaults[purpose]
        }
        self._found = {purpose: self._find(purpose) for purpose in Columns._fields}
        debits, credits, amounts = (self._found[each] for each in ("debit", "credit", "amount"))
        pair = debits[:1] + credits[:1]
        is_wanted = "amount" not in self._given and set(amounts) <= set(pair)
        self._is_paired = "debit" in self._given or (is_wanted and len(set(pair)) == 2)

    @property
    def absent(self) -> dict[str, str]:
        """The columns that it lacks, by their purpose."""
        needed = {*_NEEDED, *self._given} - ({"amount"} if self._is_paired else set())
        names = self._columns._asdict()
        return {each: names[each] for each in names if each in needed and not self._found[each]}

    def places(self) -> Places | None:
        if self.absent:
            return None
        found = self._found
        amounts = (
            found["debit"][:1] + found["credit"][:1] if self._is_paired else found["amount"][:1]
        )
        compared = found["id"][0], found["player"][0], found["currency"][0], amounts
        taken = {*compared[:3], *amounts}
        if len(taken) < 3 + len(amounts):
            return None
        types, statuses, references = (
            tuple(place for place in found[purpose] if place not in taken)
            for purpose in ("type", "status", "reference")
        )
        return Places(*compared, () if self._is_paired else types, statuses, references)

    def doubled(self) -> str | None:
        """A compared column's name, if two columns have it."""
        for purpose in (*_NEEDED[:3], *(("debit", "credit") if self._is_paired else ("amount",))):
            pattern = next(each for each in self._patterns(purpose) if self._matching(each))
            if len(self._matching(pattern)) > 1:
                return getattr(self._columns, purpose) or purpose.title()
        return None

    def _find(self, purpose: str) -> tuple[int, ...]:
        """A column that the user has named for one purpose is not guessed to have another."""
        places = [place for each in self._patterns(purpose) for place in self._matching(each)]
        others = {folded(name) for each, name in self._given.items() if each != purpose}
        is_given = purpose in self._given
        return tuple(each for each in places if is_given or others.isdisjoint(self._names[each]))

    def _patterns(self, purpose: str) -> list[str]:
        given = self._given.get(purpose)
        return COLUMNS[purpose] if given is None else [re.escape(folded(given))]

    def _matching(self, pattern: str) -> list[int]:
        fits = re.compile(pattern).fullmatch
        return [place for place, names in enumerate(self._names) if any(map(fits, names - {""}))]


def check_names(columns: Columns) -> None:
    if (columns.debit is None) != (columns.credit is None):
        raise BadInput("give both --debit-column and --credit-column, or neither.")
    in_use = columns._replace(amount="") if columns.debit else columns
    names = [folded(name) for name in in_use if name]
    if len(set(names)) < len(names):
        raise BadInput("one column is named for two purposes; check the column options.")
