"""A report's rows under a limit. It goes by their columns, so a new report is limited too."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from roundproof_analysis.reports import Report, make_report
from roundproof_analysis.reports.scope import Cell, Row
from roundproof_ledger.errors import VolumeMissing
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Clock, Period
from roundproof_schemas.errors import Tampered
from roundproof_services.console.problems import Forbidden
from roundproof_services.console.visible.limit import Limit


class VisibleReports:
    def __init__(self, store: Store, limit: Limit) -> None:
        self._store, self._limit = store, limit

    def operators(self) -> list[str]:
        """Those that have been sent an instruction. A report says which pit is damaged."""
        if self._limit.operator:
            return [self._limit.operator]
        found: set[str] = set()
        for pit in self._store.pits():
            with suppress(Tampered, VolumeMissing):
                found.update(head.wallet_seqs if (head := self._store.head(pit)) else ())
        return sorted(found)

    def make(
        self, name: str, period: Period, pit: str | None, operator: str | None, clock: Clock
    ) -> Report:
        if self._limit.player:
            raise Forbidden
        operator = self._limit.operator_for(operator)
        report = make_report(name, self._store, period, pit=pit, operator=operator, clock=clock)
        return _limited(report, self._limit)


def _limited(report: Report, limit: Limit) -> Report:
    def rows() -> Iterator[list[Cell]]:
        for cells in report.rows:
            row = dict(zip(report.columns, cells, strict=True))
            if _is_shown(row, limit):
                hidden = _hidden_columns(row, limit)
                yield [None if column in hidden else cell for column, cell in row.items()]

    return replace(report, rows=rows()) if limit.is_set else report


def _is_shown(row: Row, limit: Limit) -> bool:
    lists_operators = str(row.get("setting")).startswith("operators")
    return row.get("operator") in (None, limit.operator) and not lists_operators


def _hidden_columns(row: Row, limit: Limit) -> tuple[str, ...]:
    """`cards` are a correction's, of any seat."""
    about = (str(row.get("operator")), str(row["player"])) if row.get("player") else None
    return ("cards",) if limit.shows_reason(about) else ("cards", "reason")
