"""A reconciliation from start to end: read both sides, judge each id, and add up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from decimal import Decimal, localcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

from roundproof_analysis.reconciliation.book.dialect import Dialect
from roundproof_analysis.reconciliation.book.encodings import in_proven_encoding
from roundproof_analysis.reconciliation.book.files import rereadable
from roundproof_analysis.reconciliation.book.layouts import tables_in
from roundproof_analysis.reconciliation.book.rows import Row, WalletBook
from roundproof_analysis.reconciliation.book.skipping import Skipped
from roundproof_analysis.reconciliation.ledger_side import LedgerNames
from roundproof_analysis.reconciliation.matching import (
    DIFFERENCES,
    REMARKS,
    ReconcilingItem,
    Window,
    judge,
    not_booked,
)
from roundproof_analysis.reconciliation.movements import Movement, PlacedLine, movements_in
from roundproof_analysis.reconciliation.rollbacks import booked_and_not
from roundproof_analysis.reconciliation.scales import Scales
from roundproof_analysis.reconciliation.sources import ReconciliationScope, side_in
from roundproof_analysis.reconciliation.worksheet import Worksheet
from roundproof_ledger.files.text import name_of, opened
from roundproof_ledger.sources import Progress, Source
from roundproof_ledger.store.database import plain_errors
from roundproof_schemas.errors import BadInput

EXACT_DIGITS = 200
"""More than any sum of amounts can have, so that nothing is ever rounded."""


class Total(NamedTuple):
    currency: str
    ledger: Decimal
    """Within the period."""
    book: Decimal
    apart: Decimal
    """How much of the gap between them is in what is listed as no difference."""
    difference: Decimal


class Reconciliation:
    def __init__(self, worksheet: Worksheet, window: Window) -> None:
        self._worksheet, self._window = worksheet, window
        self._ledger: defaultdict[str, Decimal] = defaultdict(Decimal)
        self._book: defaultdict[str, Decimal] = defaultdict(Decimal)
        self._apart: defaultdict[str, Decimal] = defaultdict(Decimal)
        self.counts: Counter[str] = Counter(dict.fromkeys((*DIFFERENCES, *REMARKS), 0))
        self.rows = 0
        self.knows_operator = False
        self.totals: list[Total] = []
        self.scales = Scales()
        self.skipped: list[Skipped] = []
        self.notices: list[str] = []

    @property
    def differences(self) -> int:
        return sum(self.counts[name] for name in DIFFERENCES)

    def findings(self) -> Iterator[ReconcilingItem]:
        return self._worksheet.findings()

    def compare(self, book: WalletBook) -> None:
        self._worksheet.move_rows()
        for movements, rows in self._worksheet.by_id():
            self._take(movements, rows)
        self.skipped, self.notices = book.skipped, book.notices
        for currency in sorted({*self._ledger, *self._book}):
            ours, theirs = self._ledger[currency], self._book[currency]
            zero, apart = 0 * abs(ours) + 0 * abs(theirs), self._apart[currency]
            amounts = ours, theirs, apart, theirs - ours - apart
            self.totals.append(Total(currency, *[each + zero for each in amounts]))  # Same places.

    def _take(self, movements: list[Movement], rows: list[Row]) -> None:
        self.rows += len(rows)
        if len(rows) != 1 or rows[0].standing != "booked" or rows[0].is_unsigned_rollback:
            rows, others = booked_and_not(rows, movements)
            for row in others:
                self._add(not_booked(row, movements))
        for row in rows:
            self._book[row.currency] += row.amount
        for movement in movements:
            self.knows_operator = True
            if movement.at in self._window.period:
                self._ledger[movement.currency] += movement.amount
        is_right = bool(rows and movements and movements[0].amount)
        for found in judge(movements, rows, self._window) if rows or movements else ():
            self._add(found)
            is_right &= found.finding in REMARKS
        if is_right:
            self.scales.count_right(movements[0].currency, movements[0].kind)

    def _add(self, found: ReconcilingItem) -> None:
        self.counts[found.finding] += 1
        self._worksheet.add_finding(found)
        if found.finding == "wrong_amount":
            self.scales.count_wrong(found)
        elif found.finding in REMARKS and found.currency and found.amount:
            if found.finding == "outside":
                self._apart[found.currency] += found.amount
            elif not found.rows:
                self._apart[found.currency] -= found.amount


@contextmanager
def reconciling(
    path: Path,
    dialect: Dialect,
    source: Source,
    scope: ReconciliationScope,
    progress: Progress = lambda _: None,
) -> Iterator[Reconciliation]:
    """Its findings can be read until the block ends."""
    with ExitStack() as stack, plain_errors("A temporary file"), localcontext(prec=EXACT_DIGITS):
        worksheet = stack.enter_context(closing(Worksheet()))
        stream = stack.enter_context(opened(path))
        with _about(path):  # The header first: a wrong file is refused before the long read.
            tables = tables_in(stack, rereadable(stack, path, stream), dialect)
        decimals, minor = dict(scope.decimals), dialect.in_minor_units
        with side_in(source, scope, progress) as (window, side):

            def enter(lines: Iterable[PlacedLine]) -> None:
                movements = movements_in(lines, scope.decimals, decimals, in_minor_units=minor)
                worksheet.add_movements(movements)

            enter(side.lines)
            with _about(path):
                table = in_proven_encoding(tables, LedgerNames(worksheet.foreign_names, side))
                book = WalletBook(table, dialect, decimals)
                worksheet.add_rows(book.rows(), partial(side.has_name, "player"))
            if not side.is_whole:
                enter(side.lines_under(worksheet.unknown_ids()))
        result = Reconciliation(worksheet, window)
        result.knows_operator = side.knows_operator
        with _about(path):
            result.compare(book)
        result.notices += result.scales.notices(decimals, in_minor_units=minor)
        yield result


@contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{name_of(path)}: {error}") from None
