"""What needs a look."""

from roundproof_services.console.problems import Forbidden
from roundproof_services.console.visit import Page, Route, Visit


def alarms(visit: Visit) -> Page:
    if (board := visit.ledger.alarms()) is None:
        raise Forbidden
    return Page("alarms/alarms.html", {"board": board})


ROUTES = {"/alarms": Route(alarms, is_live=True)}
