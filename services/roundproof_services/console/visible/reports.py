"""A report's rows under a limit. It goes by their columns, so a new report is limited too."""

from collections.abc import Iterator
from dataclasses import replace

from roundproof_analysis.reports import Report
from roundproof_analysis.reports.scope import Cell, Row
from roundproof_services.console.visible.limit import Limit


def limited_report(report: Report, limit: Limit) -> Report:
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
