"""The sheets of an .xlsx workbook."""

import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from roundproof_analysis.reconciliation.book.sheets import (
    SPREADSHEET_DIGITS,
    TITLE_ROWS,
    Number,
    Rows,
    Sheet,
)
from roundproof_schemas.errors import BadInput

SPREADSHEET_ROWS = 1 << 20
_BROKEN = BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError
_OTHER_ZIPS = {"content.xml": "an OpenDocument file", "xl/workbook.bin": "an .xlsb workbook"}


@contextmanager
def workbook_sheets(path: Path) -> Iterator[list[Sheet]]:
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles that it drops.
        with _expecting_workbook():
            _check_kind(file)
            tabs = load_workbook(file, read_only=True, data_only=True).worksheets
        yield [Sheet(tab.title, _top(tab), partial(_rows, tab)) for tab in tabs]


def _check_kind(file: BinaryIO) -> None:
    names = set(ZipFile(file).namelist())
    if kinds := [kind for name, kind in _OTHER_ZIPS.items() if name in names]:
        raise BadInput(f"it is {kinds[0]}; save it as .xlsx or CSV.")
    if "[Content_Types].xml" not in names:
        raise BadInput("it is a zip archive, and no .xlsx workbook; unpack it first.")


@contextmanager
def _expecting_workbook() -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    # zipfile raises RuntimeError for a password, or a version or method that it does not know.
    except (*_BROKEN, OSError, EOFError, RuntimeError):
        raise BadInput("it is damaged, or no .xlsx workbook; save it as .xlsx or CSV.") from None


def _top(tab: Any) -> list[Any]:
    rows = dict(takewhile(lambda row: row[0] <= TITLE_ROWS, _rows(tab, 0)))
    return [rows.get(number, []) for number in range(1, max(rows, default=0) + 1)]


def _rows(tab: Any, header: int) -> Rows:
    tab.reset_dimensions()  # Some programs record too few rows, and the rest would be lost.
    last = 0
    with _expecting_workbook():
        for number, values in enumerate(tab.iter_rows(values_only=True), 1):
            if values:
                last = number
                if number > header:
                    yield number, list(map(_cell, values))
            elif number - last > SPREADSHEET_ROWS:  # openpyxl would count all the way there.
                raise BadInput(
                    f"sheet {tab.title!r} has a row far below row {SPREADSHEET_ROWS:,}, the last "
                    "that a spreadsheet has, so it is damaged; export it again."
                )


def _cell(value: object) -> str:
    if type(value) is int:
        return Number(value)
    if type(value) is float:
        # A spreadsheet keeps 15 digits, so these are exactly the ones that were put into it.
        number = Decimal(f"{value:.{SPREADSHEET_DIGITS}g}")
        return Number(f"{number:E}" if number.adjusted() >= SPREADSHEET_DIGITS else f"{number:f}")
    return "" if value is None else str(value)
