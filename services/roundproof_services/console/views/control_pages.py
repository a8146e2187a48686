"""The holds that wait for review."""

from itertools import islice

from roundproof_analysis.controls.holds import HoldView
from roundproof_services.console.visit import Page, Route, Visit

PAGE = 25


def holds(visit: Visit) -> Page:
    return Page("pits/holds.html", {"holds": longest_waiting(visit, PAGE)})


def longest_waiting(visit: Visit, count: int) -> list[HoldView] | None:
    """In all pits. One with controls and no rules can hold refunds too."""

    def read() -> list[HoldView]:
        pits, operator = visit.ledger.pits(), visit.text("operator")
        found = (hold for pit in pits for hold in islice(pit.waiting_holds(operator), count))
        return sorted(found, key=lambda hold: hold.began_at)[:count]

    return visit.unless_damaged(read)


ROUTES = {"/holds": Route(holds, is_live=True)}
