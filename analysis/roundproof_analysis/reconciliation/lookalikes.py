"""Ids that a spreadsheet has dressed or damaged. They would show as differences that are none."""

import re
from collections.abc import Iterator
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

from roundproof_analysis.csv_tables import unguarded
from roundproof_analysis.reconciliation.book.sheets import SPREADSHEET_DIGITS
from roundproof_ledger.store.search.bulk import Stretch, exactly
from roundproof_schemas.errors import BadInput

_SCIENTIFIC = re.compile(r"\d([.,]\d+)?E\+\d+|\d[.,]\d+E\d+", re.I)
MOST_DIGITS = 40
"""Of an id whose leading zeros a spreadsheet may have dropped."""
_GUARDS = "'`="
_AS_NUMBERS = [
    re.compile(r"(\d+)[.,]0+", re.ASCII),
    re.compile(r"([1-9]\d{0,2}(?:,\d{3})+)(?:\.0+)?", re.ASCII),
    re.compile(r"([1-9]\d{0,2}(?:\.\d{3})+)(?:,0+)?", re.ASCII),
    re.compile(r"([1-9]\d{0,2}(?:[ '\xa0\u202f\u2019]\d{3})+)(?:[.,]0+)?", re.ASCII),
]
_may_be_dressed = re.compile(rf"[{_GUARDS}]|\d+[,. '\xa0\u202f\u2019]\d|[^\\]*+\\").match
_SPREADSHEETS = [Context(SPREADSHEET_DIGITS, way) for way in (ROUND_DOWN, ROUND_HALF_UP)]


class Damaged(BadInput):
    def __init__(self, row: int, column: str, text: str, original: str | None = None) -> None:
        super().__init__(
            f"row {row} has the {column} {text!r}, which a spreadsheet has damaged by reading "
            f"{repr(original) if original else 'it'} as a number; export the book again with "
            f"that column as text, or name an intact one with --{column}-column."
        )


class Ambiguous(BadInput):
    def __init__(self, row: int, column: str, text: str, fitting: list[str]) -> None:
        super().__init__(
            f"row {row} has the {column} {text!r}, which may be the ledger's "
            f"{' or '.join(map(repr, sorted(fitting)))}; export the book again with that column "
            "as text."
        )


def plain_forms(cell: str) -> list[str]:
    """What it may have been before it was guarded as text, or shown as a number."""
    if not _may_be_dressed(cell):
        return []
    forms = [unguarded(cell)]
    if cell.startswith('="') and cell.endswith('"'):
        forms.append(cell[2:-1])
    elif cell[0] in "'`":
        forms.append(cell[1:].strip())
    numbers = filter(None, (pattern.fullmatch(cell) for pattern in _AS_NUMBERS))
    forms += [re.sub(r"\D", "", number[1]) for number in numbers]
    return [form for form in dict.fromkeys(forms) if form and form != cell]


def is_scientific(text: str) -> bool:
    return bool(_SCIENTIFIC.fullmatch(text))


def damaged_forms(id: str) -> set[str]:
    """Without its leading zeros, and with zeros for all digits after the fifteenth."""
    if not (id.isascii() and id.isdigit()):
        return set()
    return {f"{each.plus(Decimal(id)):f}" for each in _SPREADSHEETS} - {id}


def possible_originals(id: str) -> Iterator[Stretch]:
    """Where to look for the ledger's ids that a book may show so."""
    for spelling in {id, id.lower(), id.upper()} if len(id) == 36 else [id]:
        yield spelling, spelling + "!"  # With any spaces after it.
        yield " " + spelling, f" {spelling}!"
    if id.isascii() and id.isdigit():
        yield from (exactly(id.zfill(width)) for width in range(len(id) + 1, MOST_DIGITS + 1))
        kept, lost = id[:SPREADSHEET_DIGITS], id[SPREADSHEET_DIGITS:]
        if lost and not lost.strip("0"):
            yield from ((start, start + ":") for start in (kept, str(int(kept) - 1)))
