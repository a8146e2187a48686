"""Reading a list of rounds: as `find` or `watch` prints it, in any format, or one id a line."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from roundproof_analysis.csv_tables import unguarded
from roundproof_ledger.files.text import read_small
from roundproof_schemas.display import width_of
from roundproof_schemas.errors import BadInput

Listed = tuple[str | None, str]
"""The pit, if the list gives it, and the round."""

MAX_LIST_BYTES = 64 << 20
_CSV_HEADING = re.compile(
    r'^(?:.*[,;\t])?[" ]*round[" ]*(?:[,;\t].*)?$', re.IGNORECASE | re.MULTILINE
)


def rounds_in(path: Path) -> list[Listed]:
    text = read_small(path, MAX_LIST_BYTES).strip()
    first = next(iter(text.splitlines()), "")
    if text.startswith(("{", "[")):
        listed = _from_json(text, path)
    elif table := re.match(r"(pit {2,})(round {2,})", first):
        listed = _from_table(text.splitlines()[1:], table.end(1), table.end(2))
    elif heading := _CSV_HEADING.search("\n".join(text.splitlines()[:10])):
        separator = next(iter(re.findall("[,;\t]", heading[0])), ",")
        listed = _from_csv(text[text.index(heading[0]) :], separator)
    else:
        listed = ((None, line.strip()) for line in text.splitlines())
    return list(dict.fromkeys(each for each in listed if each[1]))


def _from_json(text: str, path: Path) -> Iterator[Listed]:
    decoder, at = json.JSONDecoder(), 0
    try:
        while at < len(text):
            value, at = decoder.raw_decode(text, at)
            at += len(text[at : at + 4096]) - len(text[at : at + 4096].lstrip())
            yield from _from_value(value, None)
    except KeyError as error:
        raise BadInput(f"{path} is not a list of rounds: an object has no field {error}.") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not a list of rounds: {error}.") from None


def _from_value(value: Any, pit: str | None) -> Iterator[Listed]:
    if isinstance(value, list):
        for item in value:
            yield from _from_value(item, pit)
    elif isinstance(value, dict):
        inner = value["rounds"] if "rounds" in value else value["round"]
        yield from _from_value(inner, str(value["pit"]) if value.get("pit") else pit)
    elif value is not None:
        yield pit, str(value)


def _from_table(lines: list[str], start: int, end: int) -> Iterator[Listed]:
    """By the heading's columns, since an id may hold spaces. Indented lines are notes."""
    for line in lines:
        if line[:1].strip():
            cell = line[start:end]
            while width_of(cell) > end - start:
                cell = cell[:-1]
            yield line[:start].strip(), cell.strip()


def _from_csv(text: str, separator: str) -> Iterator[Listed]:
    try:
        lines = io.StringIO(text, newline=None)
        heading, *rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise BadInput(f"The list of rounds is not CSV: {error}.") from None
    for row in rows:
        cells = dict(zip((name.strip().lower() for name in heading), row, strict=False))
        yield unguarded(cells.get("pit", "")) or None, unguarded(cells.get("round", ""))
