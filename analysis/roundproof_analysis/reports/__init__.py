"""A regulator's reports. Everything counts at the `at`, or the arrival, of the event behind it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from roundproof_analysis.period_reader import PeriodReader
from roundproof_analysis.reports import (
    approvals,
    contributions,
    cut_off,
    holds,
    jackpot,
    open_rounds,
    performance,
    players,
)
from roundproof_analysis.reports.notices import Notice
from roundproof_analysis.reports.reported_pit import ReportedPit
from roundproof_analysis.reports.scope import LARGE_WIN, Cell, ReportScope, Row
from roundproof_ledger.store.hours.times import Matter
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Clock, Period
from roundproof_schemas.errors import BadInput

_Rows = Callable[[ReportedPit, ReportScope], Iterator[Row]]
_REPORTS: dict[str, tuple[str, _Rows]] = {
    "performance": (performance.DAILY_COLUMNS, performance.daily),
    "revenue": (performance.TOTAL_COLUMNS, performance.totals),
    "jackpot": (jackpot.COLUMNS, jackpot.reconciliation),
    "large-wins": (players.WIN_COLUMNS, players.large_wins),
    "amendments": (approvals.AMENDMENT_COLUMNS, approvals.amendments),
    "refused-bets": (players.REFUSAL_COLUMNS, players.refused_bets),
    "open-rounds": (open_rounds.COLUMNS, open_rounds.left_open),
    "rule-changes": (approvals.SETTING_COLUMNS, approvals.changes_of_rules),
    "cut-off": (cut_off.COLUMNS, cut_off.crossings),
    "holds": (holds.COLUMNS, holds.roll_forward),
    "control-changes": (approvals.SETTING_COLUMNS, approvals.changes_of_controls),
    "contributions": (contributions.COLUMNS, contributions.by_operator),
}
NAMES: tuple[str, ...] = tuple(_REPORTS)
_CARRIED: dict[str, Matter] = {"jackpot": "jackpot", "open-rounds": "rounds", "holds": "holds"}
"""What a report needs from outside its period."""


@dataclass(frozen=True, slots=True)
class Report:
    columns: list[str]
    rows: Iterable[list[Cell]]
    """Read them once, while the store is open. Amounts are `Decimal` major units."""
    notice: Notice
    """It is complete once the last row has been read."""


def check_name(name: str) -> None:
    if name not in NAMES:
        raise BadInput(f"There is no report {name!r}; choose one of {', '.join(NAMES)}.")


def make_report(
    name: str,
    store: Store,
    period: Period,
    *,
    pit: str | None = None,
    operator: str | None = None,
    large_win: Decimal = LARGE_WIN,
    clock: Clock = "at",
    progress: Callable[[int], None] = lambda _: None,
) -> Report:
    """With `operator`, it holds only that operator's players, and facts of the whole pit."""
    check_name(name)
    heading, rows_of = _REPORTS[name]
    columns, pits = heading.split(), store.pits()
    if pit is not None and pit not in pits:
        raise BadInput(f"This ledger has no pit {pit!r}.")
    if clock == "arrival" and "at" in columns and "arrived" not in columns:
        columns.insert(columns.index("at") + 1, "arrived")
    scope = ReportScope(period, operator, large_win, clock)
    notice = Notice(scope)
    also: list[Matter] = ["currencies", _CARRIED[name]] if name in _CARRIED else ["currencies"]
    if clock == "arrival":
        also.append("unstamped")  # The notice counts them all.

    def rows() -> Iterator[list[Cell]]:
        for each in pits if pit is None else [pit]:
            reported = ReportedPit(PeriodReader(store, each, period, also), notice.take, progress)
            for row in rows_of(reported, scope):
                yield [each if column == "pit" else row.get(column) for column in columns]

    return Report(columns, rows(), notice)
