"""The first page: every pit's jackpot, and what needs a look."""

from functools import partial
from typing import NamedTuple

from roundproof_analysis.search.find import Query
from roundproof_ledger.proofs.notes import split_note
from roundproof_replay.witnessed import sightings
from roundproof_services.console.views.control_pages import longest_waiting
from roundproof_services.console.visit import Page, Route, Visit

SHOWN = 8


class Signature(NamedTuple):
    size: int
    signer: str


def overview(visit: Visit) -> Page:
    searches = visit.ledger.searches
    wins = [Query(operator=visit.text("operator"), prize=table) for table in ("p1", "p2", "p3")]
    open_rounds = partial(searches.oldest, Query(status="open"), SHOWN)
    values = {  # The charts come last, since they may take all the time that there is for volumes.
        "board": visit.ledger.alarms(),
        "holds": longest_waiting(visit, SHOWN),
        "open_rounds": visit.unless_damaged(lambda: visit.or_recent(open_rounds, bool)),
        "wins": visit.unless_damaged(lambda: searches.page(wins, None, SHOWN).rows),
        "pits": list(filter(None, map(partial(_pit, visit), visit.ledger.pit_names()))),
    }
    return Page("overview.html", values)


def banner(_: Visit) -> Page:
    """The frame alone, from which a page that is not live renews its header."""
    return Page("layout.html", {})


def _pit(visit: Visit, name: str) -> dict[str, object] | None:
    pit = visit.unless_damaged(lambda: visit.ledger.pit(name))
    if pit is None:
        return {"name": name, "meter": None}
    if not pit.has_rules:
        return None
    checkpoint = visit.unless_damaged(pit.checkpoint)
    return {
        "name": name,
        "meter": visit.unless_damaged(pit.meter),
        "chart": visit.unless_damaged(pit.chart),
        "signed": checkpoint and Signature(checkpoint.size, split_note(checkpoint.note)[1][0][0]),
        "witnesses": visit.unless_damaged(partial(_witnesses, visit, name)),
    }


def _witnesses(visit: Visit, pit: str) -> list[str]:
    if not visit.ledger.has_policy:
        return []
    if not (signed := visit.ledger.witnessed(pit)):
        return [visit.say("console.no_quorum")]
    quorum = visit.say("console.quorum", size=signed.checkpoint.size)
    return [quorum, *sightings(signed.cosignatures, visit.say)]


ROUTES = {"/": Route(overview, is_live=True), "/banner": Route(banner, is_live=True)}
