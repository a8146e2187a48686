"""What a player's rounds come to, in each currency."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from roundproof_analysis.search.rows import Amounts, Row


@dataclass(slots=True)
class PlayerTotals:
    amounts: dict[str, Amounts] = field(default_factory=dict)
    rounds: int = 0
    unreadable: int = 0
    """Rounds that are left out because they are damaged."""
    since: str | None = None
    """Where there were too many rounds: only those that opened from this time on are counted."""


def totals_of(newest_first: Iterable[Row], most: int) -> PlayerTotals:
    totals, rows = PlayerTotals(), list[Row]()
    for _, of_one_time in groupby(newest_first, lambda row: row.summary.opened):
        if len(rows) >= most:
            totals.since = rows[-1].summary.opened
            break
        rows += of_one_time
    totals.unreadable = len({_round(row) for row in rows if row.damage})
    rows = [row for row in rows if row.amounts]
    totals.rounds = len(set(map(_round, rows)))
    whole = {_round(row) for row in rows if not row.is_early}
    for row in rows:
        if not (row.is_early and _round(row) in whole):
            for code, amounts in row.amounts.items():
                totals.amounts[code] = amounts.plus(totals.amounts.get(code, Amounts(None)))
    return totals


def _round(row: Row) -> tuple[str, str | None]:
    return row.summary.pit, row.summary.round
