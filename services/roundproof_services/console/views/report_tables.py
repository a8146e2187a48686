"""A report's rows for the screen: in words, with links, and with the lesser columns set apart."""

import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from roundproof_analysis.controls.wording import control_name, control_value
from roundproof_analysis.reports.reported_pit import currency_in_words
from roundproof_analysis.reports.scope import Row
from roundproof_analysis.rule_wording import rule_name, rule_value
from roundproof_replay.wording import Words
from roundproof_schemas.rules import Rules

_APPROVAL = "entry requested_by approved_by signed_by"
_LESSER = {
    "performance": "pit adjusted refunded game theoretical_return held forfeited",
    "revenue": "adjusted refunded held forfeited",
    "large-wins": "arrived pit entry table forfeited hold",
    "amendments": f"arrived pit table players cards held forfeited hold {_APPROVAL}",
    "refused-bets": "arrived pit entry table debit hold",
    "rule-changes": f"arrived {_APPROVAL}",
    "control-changes": f"arrived {_APPROVAL}",
    "cut-off": "pit entry held forfeited",
    "holds": f"pit table resolved reason hold {_APPROVAL}",
}
"""They go on a line under their row, so that the others fit on a screen."""
_TIMES = "at", "arrived", "began", "resolved", "opened", "ended"
_LONG = "reason", "code", "setting", "before", "after"
_IDS = "pit", "table", "round", "dealer", "operator", "player"
_PHRASES = {
    **dict.fromkeys(("kind", "bet", "game", "type"), "report_value."),
    "code": "code.",
    "of": "hold.of_",
    "status": "hold_status.",
    "inside": "console.clock_",
}


class Shown(NamedTuple):
    column: str
    text: str = ""
    style: str = ""
    code: str | None = None
    """The CSV's own value, where people look it up."""


class Table(NamedTuple):
    columns: list[Shown]
    rows: list[tuple[Row, list[Shown], list[Shown]]]
    """Each as the CSV has it, then its main cells, then those of its lesser cells that are set."""


class Tables:
    def __init__(self, say: Words, rules_of: Callable[[str], Rules | None]) -> None:
        self._say, self._rules_of = say, rules_of

    def of(self, report: str, columns: list[str], rows: list[Row]) -> Table:
        lesser = [each for each in columns if each in _LESSER.get(report, "").split()]
        main = [each for each in columns if each not in lesser]
        figures = {
            name for row in rows for name in main if isinstance(row.get(name), int | Decimal)
        }
        return Table(
            [Shown(name, style="number" if name in figures else "") for name in main],
            [
                (
                    row,
                    [self._cell(report, row, name) for name in main],
                    [self._cell(report, row, name) for name in lesser if row[name]],
                )
                for row in rows
            ],
        )

    def _cell(self, report: str, row: Row, column: str) -> Shown:
        value = row.get(column)
        if value is None:
            return Shown(column)
        if not isinstance(value, str):
            return Shown(
                column, f"{value}" if column == "entry" else f"{Decimal(value):,f}", "number"
            )
        if column in _TIMES:
            return Shown(column, value[:19].replace("T", " "), "moment")
        style = "why" if column in _LONG else "id" if column in _IDS else ""
        if column in ("setting", "before", "after"):
            text = self._setting(report, row, column)
        else:
            text = self._in_words(column, value)
        # Two settings of controls are English phrases, which nobody would look up.
        is_code = column in ("code", "setting") and " " not in value
        return Shown(column, text, style, value if is_code else None)

    def _in_words(self, column: str, value: str) -> str:
        say = self._say
        if column in _PHRASES:
            return say(_PHRASES[column] + value)
        if column == "prizes":
            return say("signed.separator").join(_prize(each, say) for each in value.split())
        if column == "cards":
            return re.sub(
                r"([a-z]+) ?(\d*):", lambda at: f"{say(f'place.{at[1]}', seat=at[2])}:", value
            )
        return currency_in_words(value, say) if column == "currency" else value

    def _setting(self, report: str, row: Row, column: str) -> str:
        path, text, say = str(row["setting"]), str(row[column]), self._say
        is_of_rules = report == "rule-changes"
        if column == "setting":
            return " · ".join((rule_name if is_of_rules else control_name)(path, say))
        value, rules = _as_published(path, text), self._rules_of(str(row["pit"]))
        if is_of_rules:
            return (rules and rule_value(rules, path, value, say)) or text
        return control_value(rules, path, value, say) or text


def _as_published(path: str, text: str) -> object:
    """The report has a setting's text as it is, and any other value as JSON."""
    if path == "base_currency" or (path.startswith("currencies.") and path.endswith("multiplier")):
        return text
    try:
        return json.loads(text)
    except ValueError:
        return text


def _prize(prize: str, say: Words) -> str:
    table, _, line = prize.rpartition(":")
    if table in ("p1", "p2", "p3"):
        return f"{table.upper()} {say(f'hand.{line}')}"
    return f"{say('report_value.bonus')} {say(f'bonus.{line}')}"
