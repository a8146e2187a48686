"""The first page: every pit's jackpot, and what needs a look."""

from itertools import islice

from roundproof_analysis.search.find import Query
from roundproof_ledger.proofs.notes import split_note
from roundproof_services.console.visit import Page, Visit

SHOWN = 8


def overview(visit: Visit) -> Page:
    ledger, operator = visit.ledger, visit.text("operator")
    every_pit = ledger.pits()
    pits = [
        {
            "meter": pit.meter(),
            "chart": pit.chart(),
            "checkpoint": (checkpoint := pit.checkpoint()),
            "signer": checkpoint and split_note(checkpoint.note)[1][0][0],
        }
        for pit in every_pit
        if pit.has_rules
    ]
    wins = [Query(operator=operator, prize=table) for table in ("p1", "p2", "p3")]
    # A pit with controls and no rules can hold refunds too.
    holds = (hold for pit in every_pit for hold in islice(pit.waiting_holds(operator), SHOWN))
    values = {
        "pits": pits,
        "wins": ledger.search(wins, None, SHOWN).rows,
        "holds": sorted(holds, key=lambda hold: hold.began_at)[:SHOWN],
        "open_rounds": ledger.oldest(Query(status="open"), SHOWN),
        "anomalies": ledger.anomalies(),
    }
    return Page("overview.html", values)
