"""The regulator's reports. Unlike the other pages, each reads the whole ledger."""

from collections import deque
from itertools import chain, islice
from typing import cast, get_args

from roundproof_analysis.csv_tables import as_csv
from roundproof_analysis.reports import NAMES
from roundproof_replay.periods import Clock
from roundproof_schemas.errors import BadInput
from roundproof_services.console.visit import Download, Page, Route, Visit

SHOWN = 500


def reports(visit: Visit) -> Page | Download:
    name, clock = visit.text("name"), visit.text("clock") or "at"
    values: dict[str, object] = {"names": NAMES, "name": name, "clocks": get_args(Clock)}
    if name is None:
        return Page("reports.html", values)
    if name not in NAMES:
        raise BadInput(f"The reports are {', '.join(NAMES)}.")
    if clock not in get_args(Clock):
        raise BadInput(f"clock should be {' or '.join(get_args(Clock))}.")
    pit, operator = visit.text("pit"), visit.text("operator")
    report = visit.ledger.reports.make(
        name, visit.fields.period(), pit, operator, cast(Clock, clock)
    )
    if visit.text("csv"):
        return Download(f"{name}.csv", "text/csv", as_csv(chain([report.columns], report.rows)))
    values |= {"columns": report.columns, "rows": list(islice(report.rows, SHOWN))}
    # The notice is of the whole period, so the rows that are not shown are read too.
    values["is_cut"] = bool(deque(report.rows, maxlen=1))
    return Page("reports.html", values | {"notice": report.notice})


ROUTES = {"/reports": Route(reports, reads_everything=True)}
