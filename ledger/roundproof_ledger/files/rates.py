"""Reading exchange rates, as a feed, a spreadsheet or a person gives them. None becomes a float."""

import csv
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from roundproof_ledger.files.text import read_small
from roundproof_ledger.files.toml import MAX_TOML_BYTES, parse_toml
from roundproof_schemas.errors import BadInput
from roundproof_schemas.validation_errors import shown

_NUMBER = re.compile(r"[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,2})?")
_CODE_COLUMNS, _RATE_COLUMNS = ("currency", "code", "币种", "货币"), ("multiplier", "rate", "汇率")
_BASE_NAMES = "base", "base_currency", "base_code", "source_currency", "from", "基准货币"
_Pairs = list[tuple[str, Any]]


class Rates(NamedTuple):
    base: str | None
    """If the file says."""
    multipliers: dict[str, str]
    """By code: units of that currency per unit of the base currency."""


def load_rates(path: Path) -> Rates:
    """By its content, not its name."""
    text = read_small(path, MAX_TOML_BYTES).strip()
    if text.startswith("{"):
        base, pairs = _from_table(_parse_json(text, path), path)
    elif re.search(r"^(?!sep=)[^#,;\n]*=", text, re.MULTILINE):
        base, pairs = _from_table(parse_toml(text, path, Decimal), path)
    else:
        base, pairs = _from_csv(text, path)
    multipliers: dict[str, str] = {}
    for code, value in ((code.strip().upper(), value) for code, value in pairs):
        if code in multipliers:
            raise BadInput(f"{path} gives the rate of {code} twice.")
        multipliers[code] = _multiplier(value, code, path)
    if not multipliers:
        raise BadInput(f"{path} holds no rates. Give a line for each currency, such as EUR,0.92.")
    return Rates(base, multipliers)


def _parse_json(text: str, path: Path) -> dict[str, Any]:
    def each_once(pairs: _Pairs) -> dict[str, Any]:
        if len(table := dict(pairs)) < len(pairs):
            raise ValueError("a key is given twice")
        return table

    try:
        table: dict[str, Any] = json.loads(text, parse_float=Decimal, object_pairs_hook=each_once)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON: {error}.") from None
    return table


def _from_table(table: dict[str, Any], path: Path) -> tuple[str | None, _Pairs]:
    inner = (table.get(name) for name in ("rates", "multipliers", "conversion_rates", "currencies"))
    rates = next((each for each in inner if isinstance(each, dict)), table)
    return _base_in(list(table.items()), path), [
        (code, rate.get("multiplier") if isinstance(rate, dict) else rate)
        for code, rate in rates.items()
        if not _names_the_base(code)
    ]


def _names_the_base(name: str) -> bool:
    return name.lower().replace(" ", "_").replace("basec", "base_c") in _BASE_NAMES


def _base_in(fields: _Pairs, path: Path) -> str | None:
    """Rates per unit of another currency can look plausible, so what the file says must count."""
    stated = {str(value or "").upper() for name, value in fields if _names_the_base(name)}
    if len(bases := sorted(stated - {""})) > 1:
        raise BadInput(
            f"{path} has rates per unit of both {shown(bases[0])} and {shown(bases[1])}."
        )
    return bases[0] if bases else None


def _from_csv(text: str, path: Path) -> tuple[str | None, _Pairs]:
    lines = [line for line in text.splitlines() if not re.match(r"#|sep=.$", line)]
    mark = next((each for each in "\t;," if any(each in line for line in lines)), " ")
    try:
        read = csv.reader(lines, delimiter=mark, skipinitialspace=True)
        rows = [[cell.strip() for cell in row] for row in read if any(map(str.strip, row))]
    except csv.Error as error:
        raise BadInput(f"{path} is not CSV: {error}.") from None
    code, rate, width, start = next(_headings(rows), (0, 1, 2, 0))
    for row in rows[start:]:
        if len(row) <= max(code, rate) or any(row[width:]):
            raise BadInput(
                f"{path}: the row {shown(mark.join(row))} is not a currency and its rate."
            )
    names = rows[start - 1] if start else []
    base = _base_in([cell for row in rows[start:] for cell in zip(names, row, strict=False)], path)
    return base, [(row[code], _with_a_point(row[rate], path)) for row in rows[start:]]


def _headings(rows: list[list[str]]) -> Iterator[tuple[int, int, int, int]]:
    """The columns of the code and the rate, the number of columns, and where the rates start."""
    for number, row in enumerate(rows, 1):
        names = [cell.lower() for cell in row]
        codes, rates = (
            [names.index(name) for name in its if name in names]
            for its in (_CODE_COLUMNS, _RATE_COLUMNS)
        )
        if codes and rates:
            yield codes[0], rates[0], len(names), number


def _with_a_point(text: str, path: Path) -> str:
    if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", text):
        raise BadInput(f"{path}: {text} could be read in two ways. Use a point, and no thousands.")
    return text.replace(",", ".") if re.fullmatch(r"[0-9]+,[0-9]+", text) else text


def _multiplier(value: Any, code: str, path: Path) -> str:
    text = str(value).strip()
    if not _NUMBER.fullmatch(text) or not Decimal(text):
        raise BadInput(
            f"{path}: the rate of {shown(code)} should be a number above 0, such as 0.92, but is "
            f"{shown(value)}."
        )
    return f"{Decimal(text):f}"
