"""The regulator's reports. Unlike the other pages, each reads the whole ledger."""

from decimal import Decimal
from itertools import chain, islice

from roundproof_replay.reports import NAMES, make_report
from roundproof_replay.tables import as_csv
from roundproof_schemas.errors import BadInput
from roundproof_services.console.visit import Download, Page, Visit

SHOWN = 500


def reports(visit: Visit) -> Page | Download:
    name = visit.text("name")
    if name is None:
        return Page("reports.html", {"names": NAMES, "name": None})
    if name not in NAMES:
        raise BadInput(f"The reports are {', '.join(NAMES)}.")
    report = make_report(
        name, visit.store, visit.period, pit=visit.text("pit"), operator=visit.operator
    )
    if visit.text("csv"):
        return Download(f"{name}.csv", "text/csv", as_csv(chain([report.columns], report.rows)))
    rows = [
        [
            (f"{cell:,f}" if isinstance(cell, Decimal) else cell, not isinstance(cell, str))
            for cell in row
        ]
        for row in islice(report.rows, SHOWN + 1)
    ]
    values = {"names": NAMES, "name": name, "columns": report.columns, "rows": rows[:SHOWN]}
    return Page("reports.html", values | {"is_cut": len(rows) > SHOWN})
