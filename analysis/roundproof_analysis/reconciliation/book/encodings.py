"""Choosing among the encodings that a file which is not UTF-8 may be in."""

from collections.abc import Container, Sequence

from roundproof_analysis.reconciliation.book.amounts import readings_of
from roundproof_analysis.reconciliation.book.columns import Places
from roundproof_analysis.reconciliation.book.layouts import Table, tidy
from roundproof_analysis.reconciliation.book.words import direction_of, is_total, standing_of
from roundproof_schemas.errors import BadInput

UNCLEAR_ROWS_KEPT = 100


def in_proven_encoding(tables: list[Table], ledger_names: Container[str]) -> Table:
    """Any will do if the cells that are read are the same. Else their sense may tell."""
    if len(tables) == 1 or _reads_only_ascii(tables[0]):
        return tables[0]
    best = list(range(len(tables)))
    unclear: list[tuple[int, list[tuple[str, ...]]]] = []
    for rows in zip(*[table.rows() for table in tables], strict=False):
        sense = [_sense(rows[each][1], tables[each].places, ledger_names) for each in best]
        best = [each for each, its in zip(best, sense, strict=True) if its == max(sense)]
        if len(best) == 1:
            return tables[best[0]]
        readings = [_movement(cells, tables[each].places) for each, (_, cells) in enumerate(rows)]
        if len(unclear) < UNCLEAR_ROWS_KEPT and len({readings[each] for each in best}) > 1:
            unclear.append((rows[0][0], readings))
    for number, readings in unclear:
        if len({readings[each] for each in best}) > 1:
            raise BadInput(
                f"row {number} is not UTF-8, and its encoding changes a compared column; "
                "give --encoding, such as gbk, big5, cp932, cp949 or cp1252."
            )
    return tables[best[0]]


def _reads_only_ascii(table: Table) -> bool:
    """The second byte of a character may be a `|`, and would then move the cells after it."""
    places = table.places.all
    return table.sheet.delimiter != "|" and all(
        "".join([cells[place] for place in places]).isascii() for _, cells in table.rows()
    )


def _movement(cells: Sequence[str], places: Places) -> tuple[str, ...]:
    """The compared cells of a row that has an amount. Other rows may be read any way."""
    has_amount = any(readings_of(tidy(cells[place])) for place in places.amounts)
    return tuple(tidy(cells[place]) for place in places.compared) if has_amount else ()


def _sense(cells: Sequence[str], places: Places, ledger_names: Container[str]) -> int:
    """How many of a row's cells that are not ASCII mean something."""
    count = 0
    for place in places.all:
        if cells[place].isascii():
            continue
        cell = tidy(cells[place])
        if place in places.amounts:
            count += bool(readings_of(cell))
        elif place in places.statuses or place in places.types:
            count += bool(standing_of(cell) or direction_of(cell))
        else:
            count += cell.isascii() or cell.lstrip("'`") in ledger_names or is_total(cell)
    return count
