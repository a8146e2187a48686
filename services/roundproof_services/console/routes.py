"""Every address at which the console reads the ledger."""

from roundproof_services.console.api import endpoints
from roundproof_services.console.views import (
    alarm_pages,
    control_pages,
    link_pages,
    overview,
    pit_pages,
    report_pages,
    round_pages,
    searches,
)
from roundproof_services.console.visit import Route

ROUTES = {
    **overview.ROUTES,
    **searches.ROUTES,
    **round_pages.ROUTES,
    **alarm_pages.ROUTES,
    **control_pages.ROUTES,
    **pit_pages.ROUTES,
    **report_pages.ROUTES,
    **link_pages.ROUTES,
    **{endpoints.PREFIX + each.path: Route(each, each.method) for each in endpoints.ENDPOINTS},
}
