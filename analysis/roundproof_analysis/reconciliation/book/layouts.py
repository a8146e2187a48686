"""Finding the book's table: its sheet, its header and its columns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from roundproof_analysis.reconciliation.book import files
from roundproof_analysis.reconciliation.book.columns import Header, Places, check_names
from roundproof_analysis.reconciliation.book.dialect import Columns, Dialect
from roundproof_analysis.reconciliation.book.sheets import Number, Rows, Sheet, text_sheets
from roundproof_analysis.reconciliation.book.workbooks import workbook_sheets
from roundproof_schemas.errors import BadInput


class Table(NamedTuple):
    sheet: Sheet
    header: int
    """Its row number, from 1. Of a header in two rows, the upper."""
    places: Places
    other_sheets: Sequence[Sheet] = ()

    @property
    def heading(self) -> Sequence[str]:
        return self.sheet.top[self.header - 1]

    def rows(self) -> Rows:
        """Those below the header."""
        return self.padded(self.sheet.rows_after(self.header))

    def padded(self, rows: Rows) -> Rows:
        """Each with a cell in every column that is read."""
        width = max(self.places.all) + 1
        for number, cells in rows:
            yield number, cells if len(cells) >= width else [*cells, *[""] * width][:width]


def tidy(cell: str) -> str:
    return cell if type(cell) is Number else cell.rstrip("\0").strip()


def tables_in(stack: ExitStack, path: Path, dialect: Dialect) -> list[Table]:
    """One table, or one for each encoding that the file may be in."""
    check_names(dialect.columns)
    if files.is_workbook(path):
        return [_in_workbook(stack.enter_context(workbook_sheets(path)), dialect)]
    try:
        tables = _with_header(list(text_sheets(path, dialect.encoding)), dialect.columns)
    except BadInput:
        if kind := files.other_kind(path):
            raise BadInput(f"it is {kind}; save the book as .xlsx or CSV.") from None
        raise
    # In the wrong encoding, a status column with a Chinese name would go unseen.
    most = max(len(table.places.all) for table in tables)
    by_encoding: dict[str, Table] = {}
    for table in tables:
        if len(table.places.all) == most:
            by_encoding.setdefault(table.sheet.label, table)
    return list(by_encoding.values())


def _in_workbook(tabs: list[Sheet], dialect: Dialect) -> Table:
    wanted = [tab for tab in tabs if dialect.sheet in (None, tab.label)]
    if not wanted:
        raise BadInput(f"it has no sheet {dialect.sheet!r}, only {_labels(tabs)}.")
    table, *more = _with_header(wanted, dialect.columns)
    if more:
        labels = _labels([each.sheet for each in (table, *more)])
        raise BadInput(f"sheets {labels} each hold a book; choose one with --sheet.")
    return table._replace(other_sheets=[tab for tab in tabs if tab is not table.sheet])


def _with_header(candidates: list[Sheet], columns: Columns) -> list[Table]:
    tables = []
    for sheet in candidates:
        for number, header in _headers(sheet.top, columns):
            if places := header.places():
                if name := header.doubled():
                    raise BadInput(f"row {number} has two columns named {name!r}; rename one.")
                tables.append(Table(sheet, number, places))
                break
    if not tables:
        raise _no_header([cells for sheet in candidates for cells in sheet.top], columns)
    return tables


def _headers(top: list[Sequence[str]], columns: Columns) -> Iterator[tuple[int, Header]]:
    """Each row that may be one, first with the row below it and then alone."""
    for number, cells in enumerate(top, 1):
        if len(cells) < 2:
            continue
        above, below = _names_in(top, number - 1), _names_in(top, number + 1)
        # A cell that is merged downwards has its name in the upper row.
        own = [name or upper for name, upper in zip_longest(cells, above, fillvalue="")]
        alone = Header([own], columns)
        if any(below):
            both = Header([own, below], columns)
            is_title = alone.absent and not Header([below], columns).absent
            if not (is_title or both.absent or both.doubled()):
                yield number, both
        if any(cells):
            yield number, alone


def _names_in(top: list[Sequence[str]], number: int) -> Sequence[str]:
    """A row's cells, unless a digit shows that they are no names."""
    cells = top[number - 1] if 0 < number <= len(top) else []
    return [] if re.search(r"\d", "".join(cells)) else cells


def _no_header(rows: list[Sequence[str]], columns: Columns) -> BadInput:
    if not (filled := [cells for cells in rows if any(map(str.strip, cells))]):
        return BadInput(f"it is empty, and needs at least the header {','.join(columns[:4])}.")
    nearest = min(
        filled, key=lambda row: (len(Header([row], columns).absent), -sum(map(bool, row)))
    )
    absent = Header([nearest], columns).absent or dict(
        zip(Columns._fields, columns[:4], strict=False)
    )
    return BadInput(
        f"no header has {', '.join(map(repr, absent.values()))} (the nearest is "
        f"{', '.join(nearest)[:200]!r}); give the book's own names with "
        f"{', '.join(f'--{key}-column' for key in absent)}."
    )


def _labels(tabs: list[Sheet]) -> str:
    return ", ".join(repr(tab.label) for tab in tabs)
