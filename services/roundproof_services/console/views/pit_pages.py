"""A pit's jackpot, with its awards and adjustments, and its rule sets."""

from roundproof_services.console.visit import Page, Route, Visit

PAGE = 25


def jackpot(visit: Visit) -> Page:
    pit = visit.ledger.pit(visit.text("pit"))
    moves = list(pit.movements(visit.number("before"), PAGE + 1, visit.say))
    values = {"pit": pit.name, "meter": pit.meter(), "chart": pit.chart(), "moves": moves[:PAGE]}
    return Page(
        "pits/jackpot.html", values | {"older": moves[PAGE - 1].seq if moves[PAGE:] else None}
    )


def rules(visit: Visit) -> Page:
    pit = visit.ledger.pit(visit.text("pit"))
    sets = list(pit.publications(visit.number("before"), PAGE + 1, visit.say))
    older = sets[PAGE - 1].seq if sets[PAGE:] else None
    return Page("pits/rules.html", {"pit": pit.name, "sets": sets[:PAGE], "older": older})


ROUTES = {"/jackpot": Route(jackpot), "/rules": Route(rules)}
