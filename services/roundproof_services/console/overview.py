"""The first page: every pit's jackpot, and what needs a look."""

from itertools import islice

from roundproof_analysis.controls.holds import HoldView, holds_in
from roundproof_analysis.search.find import Query, find
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.notes import split_note
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_services.console.chart import meter_chart
from roundproof_services.console.visit import Page, Visit

SHOWN = 8


def overview(visit: Visit) -> Page:
    store = visit.store
    pits = [
        {
            "meter": store.meter(head),
            "chart": meter_chart(store, head),
            "checkpoint": (checkpoint := Checkpoint.latest(store, head.pit)),
            "signer": checkpoint and split_note(checkpoint.note)[1][0][0],
        }
        for head in visit.heads
    ]
    wins = [
        win
        for table in ("p1", "p2", "p3")
        for win in islice(
            find(store, Query(operator=visit.operator, prize=table), newest_first=True), SHOWN
        )
    ]
    values = {
        "pits": pits,
        "wins": sorted(wins, key=lambda win: win.opened, reverse=True)[:SHOWN],
        "holds": _longest_waiting(visit),
        "open_rounds": list(islice(find(store, Query(status="open")), SHOWN)),
        # Knowing that a deck lacks a card is an edge at the table, so operators do not see these.
        "anomalies": None if visit.viewer.operator else visit.anomalies,
    }
    return Page("overview.html", values)


def _longest_waiting(visit: Visit) -> list[HoldView]:
    """Of every pit, since one with controls and no rules can hold refunds too."""
    holds: list[HoldView] = []
    for pit in visit.store.pits():
        waiting = holds_in(PitReader(visit.store, pit))
        holds += islice((h for h in waiting if visit.operator in (None, h.latest.operator)), SHOWN)
    return sorted(holds, key=lambda hold: hold.began_at)[:SHOWN]
