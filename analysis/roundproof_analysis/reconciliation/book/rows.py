"""The transactions in a wallet's book. Any other row is provably none, or stops the run."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple
from unicodedata import normalize

from roundproof_analysis.reconciliation.book.amounts import readings_of
from roundproof_analysis.reconciliation.book.dialect import Dialect
from roundproof_analysis.reconciliation.book.figures import Figures
from roundproof_analysis.reconciliation.book.layouts import Table, tidy
from roundproof_analysis.reconciliation.book.sheets import UNREADABLE
from roundproof_analysis.reconciliation.book.skipping import Skipped, Skipper
from roundproof_analysis.reconciliation.book.statuses import Statuses
from roundproof_analysis.reconciliation.book.totals import Totals
from roundproof_analysis.reconciliation.book.words import TOTAL_LABELS, Standing
from roundproof_schemas.errors import BadInput


class Row(NamedTuple):
    id: str
    player: str
    currency: str
    amount: Decimal
    number: int
    """As a spreadsheet numbers it."""
    standing: Standing = "booked"
    status: str | None = None
    """As it is written, unless the row is booked."""
    is_unsigned_rollback: bool = False
    """Its amount is positive for now. Which way it went depends on what it undoes."""
    references: tuple[str, ...] = ()


class WalletBook:
    def __init__(self, table: Table, dialect: Dialect, decimals: Mapping[str, int]) -> None:
        """`decimals` is of each currency that the ledger knows."""
        self._table, self._dialect = table, dialect
        self._currencies = set(decimals)
        self._totals = Totals()
        self._skipper = Skipper(table, dialect.columns, self._currencies, self._totals)
        self._statuses = Statuses(table, dialect)
        self._figures = Figures(table, dialect, decimals)

    @property
    def skipped(self) -> list[Skipped]:
        return self._skipper.skipped

    @property
    def notices(self) -> list[str]:
        return [*self._statuses.notices(), *self._figures.notices()]

    def rows(self) -> Iterator[Row]:
        self._skipper.skip_titles()
        pick = itemgetter(*self._table.places.compared)
        for number, cells in self._table.rows():
            id, player, currency, *written = map(tidy, pick(cells))
            currency = _code(currency)
            standing, status = self._statuses.of(cells)
            if "\n" in "".join(cells):
                self._skipper.check_not_swallowed(number, cells)
            if standing != "booked" and ((id and player) or any(map(readings_of, written))):
                amount, is_unsigned = self._attempted(cells, written, currency)
                self._totals.add(currency, amount, is_booked=False)
                row = Row(str(id), str(player), currency, amount, number, standing, status)
                if standing == "reversed":  # The status may be on the rollback itself.
                    references = self._references(cells)
                    row = row._replace(is_unsigned_rollback=is_unsigned, references=references)
                yield row
                continue
            if not (id and player and currency in self._currencies) or id in TOTAL_LABELS:
                if self._skipper.skips(number, cells):
                    continue
                self._check_whole(number, id, player, currency)
                self._currencies.add(currency)
            if status is not None:
                self._statuses.count_unknown(status)
            self._statuses.note_unread(number, cells)
            yield self._booked(number, cells, str(id), str(player), currency, written)
        self._totals.finish()
        self._skipper.skip_other_sheets(on_purpose=self._dialect.sheet is not None)

    def _booked(
        self,
        number: int,
        cells: Sequence[str],
        id: str,
        player: str,
        currency: str,
        written: list[str],
    ) -> Row:
        if len(cells) > len(self._table.heading):
            self._check_not_split(number, cells)
        if UNREADABLE in id + player + currency:
            raise BadInput(f"row {number} has unreadable characters; give its --encoding.")
        try:
            amount, is_unsigned = self._figures.of(cells, written, currency)
        except BadInput as cause:
            raise BadInput(f"row {number} {cause}") from None
        self._totals.add(currency, amount, is_booked=True)
        references = self._references(cells) if self._table.places.references else ()
        return Row(id, player, currency, amount, number, "booked", None, is_unsigned, references)

    def _references(self, cells: Sequence[str]) -> tuple[str, ...]:
        places = self._table.places.references
        return tuple(filter(None, [cells[place].strip() for place in places]))

    def _attempted(
        self, cells: Sequence[str], written: list[str], currency: str
    ) -> tuple[Decimal, bool]:
        """A row that failed moved nothing, so it need not be complete."""
        try:
            return self._figures.of(cells, written, currency)
        except BadInput:
            return Decimal(), False

    def _check_whole(self, number: int, *cells: str) -> None:
        for name, cell in zip(self._dialect.columns, cells, strict=False):
            if not cell:
                raise BadInput(f"row {number} has no {name}, and may hold money.")

    def _check_not_split(self, number: int, cells: Sequence[str]) -> None:
        """An unquoted `-10,50` is two cells, and the first alone would pass for the amount."""
        places = self._table.places
        beyond = cells[max(len(self._table.heading), max(places.all) + 1) :]
        if self._table.sheet.delimiter is None:
            self._skipper.check_nothing_beside(number, beyond)
            return
        following = cells[places.amounts[-1] + 1 : places.amounts[-1] + 2] if beyond else []
        if "".join(beyond).strip() or "".join(following)[:1].isdigit():
            raise BadInput(
                f"row {number} has more cells than the header; put quotes round any cell "
                "that holds the separator."
            )


@lru_cache(maxsize=1024)
def _code(currency: str) -> str:
    code = normalize("NFKC", currency).upper().lstrip("'`")
    return code[2:-1] if code.startswith('="') and code.endswith('"') else code
