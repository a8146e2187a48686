"""Every address at which the console reads the ledger."""

from collections.abc import Callable
from typing import NamedTuple

from roundproof_services.console import links
from roundproof_services.console.api import endpoints
from roundproof_services.console.views import (
    link_pages,
    overview,
    pit_pages,
    report_pages,
    round_pages,
    searches,
)
from roundproof_services.console.visit import Result, Visit


class Route(NamedTuple):
    view: Callable[[Visit], Result]
    method: str = "GET"
    reads_everything: bool = False
    """Then it runs in another process, where it cannot hold up the rest."""


ROUTES = {
    "/": Route(overview.overview),
    "/search": Route(searches.search),
    "/player": Route(searches.player),
    "/round": Route(round_pages.round_page),
    "/evidence": Route(round_pages.evidence),
    "/jackpot": Route(pit_pages.jackpot),
    "/rules": Route(pit_pages.rules),
    "/reports": Route(report_pages.reports, reads_everything=True),
    links.PREFIX + "{token}": Route(link_pages.round_page),
    links.PREFIX + "{token}/evidence": Route(link_pages.evidence),
    **{endpoints.PREFIX + each.path: Route(each, each.method) for each in endpoints.ENDPOINTS},
}
