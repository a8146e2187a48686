"""What `reconcile` prints."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from decimal import Decimal
from itertools import groupby, islice

from roundproof_analysis.reconciliation.matching import ReconcilingItem
from roundproof_analysis.reconciliation.reconcile import Reconciliation
from roundproof_cli.render.terminal import columns
from roundproof_replay.periods import Period

SHOWN_PER_KIND = 50
HEADINGS = {
    "missing": "Missing from the book",
    "doubled": "Doubled in the book",
    "unknown": "Unknown to the ledger (a negative one is a stake taken and never published)",
    "wrong_amount": "Wrong amount",
    "wrong_player": "Wrong player",
    "wrong_currency": "Wrong currency",
    "debit_reused": "Debits that the game server used in more than one round",
    "open": "No difference: stakes of open rounds",
    "cancelled": "No difference: cancelled debits",
    "at_edge": "No difference: at the period's edge, so look for them in the adjoining book",
    "outside": "No difference: in the book, and in the ledger outside the period",
    "not_booked": "Not booked, by their status, and left out of the book's totals",
}
REASONS = {
    "empty": "empty",
    "rule": "with only dashes",
    "title": "with a title above the header",
    "header": "with a further header",
    "note": "with text and no amount",
    "total": "with a total that adds up",
    "balance": "with a balance",
    "other_sheet": "on the sheet",
}


def json_pieces(result: Reconciliation, operator: str, in_minor_units: bool) -> Iterator[str]:
    """One object, in pieces: there may be a million findings."""
    encode = json.JSONEncoder(default="{:f}".format).encode
    summary = {
        "verdict": "differ" if result.differences else "agree",
        "operator": operator,
        "units": "minor" if in_minor_units else "major",
        "rows": result.rows,
        "differences": result.differences,
        "counts": result.counts,
        "totals": [total._asdict() for total in result.totals],
        "skipped": list(map(asdict, result.skipped)),
        "notices": result.notices,
    }
    yield encode(summary).removesuffix("}") + ', "findings": ['
    for place, found in enumerate(result.findings()):
        yield ", " * bool(place) + encode(found._asdict())
    yield "]}\n"


def csv_rows(result: Reconciliation, period: Period) -> Iterator[list[object]]:
    yield list(ReconcilingItem._fields)
    for found in result.findings():
        shown = {"at": period.shown(found.at), "rows": " ".join(map(str, found.rows))}
        yield list((found._asdict() | shown).values())
    for total in result.totals:
        sums = {"currency": total.currency, "amount": total.ledger, "finding": "total"}
        sums |= {"book_currency": total.currency, "book_amount": total.book}
        yield [sums.get(name) for name in ReconcilingItem._fields]


def table(result: Reconciliation, period: Period) -> Iterator[str]:
    heading = ["id", "kind", "pit", "round", "at", "ledger", "book", "rows"]
    for name, group in groupby(result.findings(), lambda found: found.finding):
        yield f"{HEADINGS[name]}: {result.counts[name]:,}"
        rows = [_cells(found, period) for found in islice(group, SHOWN_PER_KIND)]
        yield from columns([[*heading, "note" * any(row[-1] for row in rows)], *rows], indent=2)
        if result.counts[name] > SHOWN_PER_KIND:
            yield f"  and {result.counts[name] - SHOWN_PER_KIND:,} more; --csv lists them all."
        yield ""
    totals = [[code, *map("{:,f}".format, amounts)] for code, *amounts in result.totals]
    heading = ["currency", "ledger", "book", "listed apart", "difference"]
    yield from columns([heading, *totals], right=range(1, 5))
    verdict = "differ" if result.differences else "agree"
    yield ""
    yield from remarks(result)
    yield f"The books {verdict}. Rows: {result.rows:,}. Differences: {result.differences:,}."


def remarks(result: Reconciliation) -> Iterator[str]:
    """What was skipped, and what else the reader should know of how the book was read."""
    if result.skipped:
        yield f"Rows skipped: {sum(each.count for each in result.skipped):,}."
    for each in result.skipped:
        why = REASONS[each.reason] + (f" {each.sheet!r}" if each.sheet else "")
        numbers = ", ".join(map(str, each.rows)) + ", ..." * (each.count > len(each.rows))
        yield f"  {each.count:,} {why}: {'rows' if each.count > 1 else 'row'} {numbers}"
    yield from result.notices


def _cells(found: ReconcilingItem, period: Period) -> list[str | None]:
    ours = _side(found.player, found.currency, found.amount)
    theirs = _side(found.book_player, found.book_currency, found.book_amount)
    rows = " ".join(map(str, found.rows))
    return [
        found.id,
        found.kind,
        found.pit,
        found.round,
        period.shown(found.at),
        ours,
        theirs,
        rows,
        found.note,
    ]


def _side(player: str | None, currency: str | None, amount: Decimal | None) -> str:
    return "none" if amount is None else f"{player} {currency} {amount:,f}"
