"""CSV that a spreadsheet opens properly, and in which users' text never becomes a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

_FORMULA_STARTS = (
    "=",
    "+",
    "-",
    "@",
    "\t",
    "\r",
    "\n",
    "'",
    "\uff1d",
    "\uff0b",
    "\uff0d",
    "\uff20",
)


def as_csv(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Give amounts as `int` or `Decimal`. Only text is guarded, so they stay numbers."""
    yield "\ufeff".encode()  # Without it, Excel guesses a local code page.
    line = io.StringIO()
    writer = csv.writer(line)
    for row in rows:
        writer.writerow(map(_guarded, row))
        yield line.getvalue().encode()
        line.seek(0)
        line.truncate()


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if cell[1:].lstrip(" ").startswith(_FORMULA_STARTS) else cell


def _guarded(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return f"{cell:f}" if isinstance(cell, Decimal) else cell
