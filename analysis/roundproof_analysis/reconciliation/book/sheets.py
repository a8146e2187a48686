"""A saved table as numbered rows of cells, and the ways in which a text file may be one."""

import codecs
import csv
import json
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from roundproof_ledger.files.text import CHUNK_BYTES
from roundproof_schemas.errors import BadInput

DELIMITERS = ",;\t|"
TITLE_ROWS = 100
"""How far down a header is looked for."""

SPREADSHEET_DIGITS = 15
UNREADABLE = "\ufffd"
_LEGACY_ENCODINGS = "cp1252", "gb18030", "cp950", "cp932", "cp949", "utf-8"
"""Windows' own forms of GBK, Big5 and Shift-JIS, which hold all that those do."""

Rows = Iterator[tuple[int, Sequence[str]]]


class Number(str):
    """A workbook's numeric cell. Its decimal mark is a point, whatever the sheet shows."""


class Sheet(NamedTuple):
    """One way to read the file: in an encoding with a delimiter, or one tab of a workbook."""

    label: str
    """The encoding, or the tab's name."""
    top: list[Sequence[str]]
    rows_after: Callable[[int], Rows]
    delimiter: str | None = None


def text_sheets(path: Path, encoding: str | None) -> Iterator[Sheet]:
    """Bytes that an encoding lacks become U+FFFD, so that they matter only where compared."""
    for each in [_checked(encoding)] if encoding else _possible_encodings(path):
        with closing(_lines(path, each)) as lines:
            top = [line[:10_000] for line in islice(lines, TITLE_ROWS)]
        for delimiter in DELIMITERS:
            # Line by line, so that a stray quote in a title swallows nothing.
            readers = (csv.reader([x], delimiter=delimiter, skipinitialspace=True) for x in top)
            rows_after = partial(_text_rows, path, each, delimiter)
            yield Sheet(each, [next(reader, []) for reader in readers], rows_after, delimiter)


def _checked(encoding: str) -> str:
    try:
        b"\0\0\0\0".decode(encoding, "replace")
    except (LookupError, ValueError):
        raise BadInput(f"--encoding {encoding} is not one such as utf-8, gbk or cp1252.") from None
    return encoding


def _possible_encodings(path: Path) -> Sequence[str]:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        if (marked := json.detect_encoding(file.read(4))) != "utf-8":
            return [marked]
        file.seek(0)
        try:
            while chunk := file.read(CHUNK_BYTES):
                decoder.decode(chunk)
        except UnicodeDecodeError:
            return _LEGACY_ENCODINGS
    return ["utf-8"]


def _lines(path: Path, encoding: str) -> Generator[str, None, None]:
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        try:
            yield file.readline().lstrip("\ufeff")
            yield from file
        except UnicodeError:
            raise BadInput(f"it is not {encoding} text; give another --encoding.") from None


def _text_rows(path: Path, encoding: str, delimiter: str, header: int) -> Rows:
    lines = islice(_lines(path, encoding), header, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = header
    try:
        for number, cells in enumerate(reader, header + 1):
            yield number, cells
    except csv.Error as error:
        raise BadInput(f"row {number + 1} is not CSV; check its quotes ({error}).") from None
