"""The rows of a book that are no transactions. Each is counted, and none may hide money."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from roundproof_analysis.reconciliation.book.amounts import readings_of
from roundproof_analysis.reconciliation.book.columns import Header
from roundproof_analysis.reconciliation.book.dialect import Columns
from roundproof_analysis.reconciliation.book.layouts import Table, tidy
from roundproof_analysis.reconciliation.book.sheets import DELIMITERS
from roundproof_analysis.reconciliation.book.totals import Claim, Totals
from roundproof_analysis.reconciliation.book.words import TOTAL_LABELS, folded, is_balance, is_total
from roundproof_schemas.errors import BadInput

ROWS_NAMED = 20
Reason = Literal["empty", "rule", "title", "header", "note", "total", "balance", "other_sheet"]

_RULE = re.compile(r"[-=_+|:*~.\s\u2013\u2014\u2500-\u257f]+")
_CODE = re.compile(r"(?!CCY|CUR)[A-Z]{3}|USD[TC]")
_NO_PLAYER = re.compile(r"all|全部|n/a|[-*/]+|\d+ ?(?:[笔筆条條]|rows|records)", re.I)
_SIGN_OR_CENTS = re.compile(r"^[-+(]|[.,]\d\d?\D*$")


@dataclass(slots=True)
class Skipped:
    reason: Reason
    sheet: str | None = None
    count: int = 0
    rows: list[int] = field(default_factory=list)
    """The first few."""


class Skipper:
    def __init__(
        self, table: Table, columns: Columns, currencies: set[str], totals: Totals
    ) -> None:
        self._table, self._places, self._columns = table, table.places, columns
        self._currencies, self._totals = currencies, totals
        self._headers = [_names(table.heading)]
        self._skipped: dict[tuple[Reason, str | None], Skipped] = {}

    @property
    def skipped(self) -> list[Skipped]:
        return list(self._skipped.values())

    def skip_titles(self) -> None:
        above = enumerate(self._table.sheet.top[: self._table.header - 1], 1)
        for number, cells in self._table.padded(above):
            reason = self._reason(number, cells, is_above=True)
            if reason is None:
                raise BadInput(
                    f"row {number} is above the header, and may hold money; move it below the "
                    "header, or remove it."
                )
            self._count("title" if reason == "note" else reason, number)

    def skip_other_sheets(self, *, on_purpose: bool) -> None:
        for sheet in self._table.other_sheets:
            for number, cells in self._table.padded(sheet.rows_after(0)):
                if not on_purpose and (self._is_whole(cells) or self._hides_money(cells)):
                    raise BadInput(
                        f"sheet {sheet.label!r} has no header, and its row {number} may hold "
                        "money; move its rows into the book, or leave it out with "
                        f"--sheet {self._table.sheet.label!r}."
                    )
                if any(cells):
                    self._count("other_sheet", number, sheet.label)

    def skips(self, number: int, cells: Sequence[str]) -> bool:
        """If not, it must be read as a transaction."""
        reason = self._reason(number, cells, is_above=False)
        if reason == "note" and number == self._table.header + 1 and sum(map(bool, cells)) > 1:
            self._headers.append(_names(cells))
            reason = "header"
        elif reason == "note":
            self._check_same_columns(number, cells)
        if reason:
            self._count(reason, number)
        return reason is not None

    def check_not_swallowed(self, number: int, cells: Sequence[str]) -> None:
        """Two stray quotes make one cell of all the rows between them."""
        delimiter = self._table.sheet.delimiter
        lines = (line for cell in cells for line in cell.splitlines()[1:])
        if delimiter and any(self._is_whole(line.split(delimiter)) for line in lines):
            raise BadInput(f"row {number} has a further row inside one cell; check its quotes.")

    def check_nothing_beside(self, number: int, beyond: Sequence[str]) -> None:
        """A sheet has room for a second table to the right of the first."""
        if self._hides_money(beyond):
            raise BadInput(
                f"row {number} may hold a further payment, to the right of the header's columns; "
                "move it into the book, or remove it."
            )

    def _check_same_columns(self, number: int, cells: Sequence[str]) -> None:
        """Exports get joined, and the rows of the second would be read by the first's header."""
        ours, its = self._places, Header([cells], self._columns).places()
        if its and (its.compared != ours.compared or not {*its.statuses} <= {*ours.statuses}):
            raise BadInput(
                f"row {number} is a header with other columns than row {self._table.header}; "
                "give the whole book the same columns."
            )

    def _reason(self, number: int, cells: Sequence[str], *, is_above: bool) -> Reason | None:
        cells = list(map(tidy, cells))
        if not any(cells):
            return "empty"
        if _RULE.fullmatch("".join(cells)):
            return "rule"
        if _names(cells) in self._headers:
            return "header"
        id, player, currency, *written = (cells[place] for place in self._places.compared)
        code = currency.upper() if self._is_currency(currency) else ""
        readings = [[*(readings_of(each, code) or readings_of(each)).values()] for each in written]
        if not any(readings):
            is_incomplete = (id and player and not is_above) or re.search(r"\d", "".join(written))
            is_damaged = code and is_incomplete and not _is_label(id or player)
            return None if is_damaged or self._hides_money(cells) else "note"
        if is_above and not code and not any(map(_SIGN_OR_CENTS.search, written)):
            return None if self._hides_money(cells) else "note"  # Such as a year or an account.
        if id in TOTAL_LABELS and _NO_PLAYER.fullmatch(player):
            player = ""
        if is_balance(id or player) and (is_above or not (id and player)):
            return "balance"
        if id and player and currency:
            return None
        is_labelled = is_total(id or player or " ".join(cells)) or is_total(player)
        if is_labelled or not (id or player):
            is_accepted = self._totals.accepts(Claim(number, code, readings, is_labelled))
            return "total" if is_accepted else None
        return None

    def _is_whole(self, cells: Sequence[str]) -> bool:
        """Whether it has all that a transaction has, in the book's own columns."""
        if len(cells) <= max(self._places.compared):
            return False
        id, player, currency, *written = (tidy(cells[place]) for place in self._places.compared)
        is_named = id and player and not _is_label(id)
        return bool(is_named and self._is_currency(currency) and any(map(readings_of, written)))

    def _hides_money(self, cells: Sequence[str]) -> bool:
        """Whether it may be a transaction in other columns, or with another separator."""
        if not re.search(r"\d", line := " ".join(cells)):
            return False
        return self._is_whole(line.split()) or any(
            self._names_a_payment([each for each in map(tidy, parts) if each])
            for parts in _splittings(cells)
        )

    def _names_a_payment(self, cells: list[str]) -> bool:
        if len(cells) < 3:
            return False
        codes = {place for place, cell in enumerate(cells) if self._is_currency(cell)}
        numbers = {place for place, cell in enumerate(cells) if readings_of(cell)}
        sums = {
            place
            for place in numbers
            if any(readings_of(cells[place]).values())
            and (_SIGN_OR_CENTS.search(cells[place]) or {place - 1, place + 1} & codes)
        }
        # A label stands before its sum. After it, `Total win` is a remark on a payment.
        if not sums or any(map(_is_label, cells[: max(2, max(sums))])):
            return False
        names = len(cells) - len(codes | numbers)
        return names >= 2 - bool(codes) or len(cells) - len(codes | sums) >= 2

    def _is_currency(self, cell: str) -> bool:
        return cell.upper() in self._currencies or bool(_CODE.fullmatch(cell))

    def _count(self, reason: Reason, number: int, sheet: str | None = None) -> None:
        skipped = self._skipped.setdefault((reason, sheet), Skipped(reason, sheet))
        skipped.count += 1
        if len(skipped.rows) < ROWS_NAMED:
            skipped.rows.append(number)


def _splittings(cells: Sequence[str]) -> Iterator[Sequence[str]]:
    yield cells
    line = ",".join(cells).rstrip(",").replace('"', "")  # A decimal comma may have split it.
    yield from (line.split(each) for each in DELIMITERS if each in cells[0])


def _is_label(cell: str) -> bool:
    return is_total(cell) or is_balance(cell)


def _names(cells: Sequence[str]) -> list[str]:
    return [folded(cell) for cell in cells if cell.strip()]
