"""The regulator's reports. Unlike the other pages, each reads the whole ledger."""

import re
from functools import cache
from itertools import chain
from typing import NamedTuple, get_args

from roundproof_analysis.csv_tables import as_csv
from roundproof_analysis.reports import NAMES, Report
from roundproof_analysis.reports.scope import Row
from roundproof_analysis.reports.totals import Totals
from roundproof_replay.periods import Clock, Period
from roundproof_schemas.rules import Rules
from roundproof_services.console.views.report_tables import Tables
from roundproof_services.console.visit import Download, Page, Route, Visit

SHOWN = 500
_LONGEST_NAME_PART = 24


class Asked(NamedTuple):
    period: Period
    pit: str | None
    operator: str | None
    clock: Clock


def reports(visit: Visit) -> Page | Download:
    fields, pits = visit.fields, visit.ledger.pit_names()
    operators, name = visit.ledger.reports.operators(), fields.choice("name", NAMES)
    # An id may start or end with a space, so one that is known is taken as it stands.
    pit = visit.text("pit") if visit.text("pit") in pits else fields.choice("pit", pits)
    typed = (
        visit.text("operator") if visit.text("operator") in operators else fields.text("operator")
    )
    operator = visit.ledger.limit.operator_for(typed)
    asked = Asked(fields.period(), pit, operator, fields.choice("clock", get_args(Clock)) or "at")
    values = {
        "names": NAMES,
        "pits": [each for each in pits if ":" not in each or each == pit],
        "operators": operators,
        "name": name,
        "asked": asked,
        "report": None,
    }
    if name is None or fields.problems:
        return Page("reports.html", values)
    report = visit.ledger.reports.make(name, *asked)
    if visit.text("csv"):
        rows = as_csv(chain([report.columns], report.rows))
        return Download(_file_name(visit, name, asked), "text/csv", rows)
    # Half a report would give wrong totals, so damage leaves only the form.
    shown = visit.unless_damaged(lambda: _on_screen(visit, name, report))
    return Page("reports.html", values | {"report": shown}, 200 if shown else 503)


def _on_screen(visit: Visit, name: str, report: Report) -> dict[str, object]:
    """The totals and the notice are of the whole period, so every row is read, shown or not."""

    @cache
    def rules_of(pit: str) -> Rules | None:
        return visit.ledger.pit(pit).terms.rules()

    rows, totals, count = list[Row](), Totals(name), 0
    for count, cells in enumerate(report.rows, 1):
        totals.add(row := dict(zip(report.columns, cells, strict=True)))
        if count <= SHOWN:
            rows.append(row)
    tables, crossings = Tables(visit.say, rules_of), []
    for each in report.notice.listings(visit.say):
        named = [dict(zip(each.columns, cells, strict=True)) for cells in each.rows]
        crossings.append((each, tables.of("cut-off", each.columns, named)))
    return {
        "count": count,
        "table": tables.of(name, report.columns, rows),
        "totals": tables.of("totals", ["currency", *totals.columns], totals.rows()),
        "crossings": crossings,
        "unknown_arrivals": report.notice.about_unknown_arrivals(visit.say),
    }


def _file_name(visit: Visit, name: str, asked: Asked) -> str:
    """It says whatever decides the rows, so that two files that differ are not confused."""
    start, end, zone = visit.fields.text("from"), visit.fields.text("to"), str(visit.fields.zone)
    parts = [name, asked.pit, asked.operator, start and f"from-{start}", end and f"to-{end}"]
    parts += [None if zone == "UTC" else zone, "by-arrival" if asked.clock == "arrival" else None]
    plain = (re.sub(r"[^\w+-]+", "-", part)[:_LONGEST_NAME_PART] for part in parts if part)
    return f"{'_'.join(plain)}.csv"


ROUTES = {"/reports": Route(reports, reads_everything=True)}
