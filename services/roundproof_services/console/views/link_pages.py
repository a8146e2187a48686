"""What a round link opens: one player's page, and their evidence."""

from roundproof_replay.zones import zone_named
from roundproof_services.console.links import PREFIX, Link
from roundproof_services.console.problems import Forbidden
from roundproof_services.console.views.round_pages import evidence_file
from roundproof_services.console.visit import Download, Page, Route, Visit


def round_page(visit: Visit) -> Page:
    link = _link(visit)
    round = visit.ledger.round(link.round, link.pit)
    key = link.operator, link.player
    report = round.report([key], visit.say, zone_named(link.zone))
    values = {"link": link, "report": report}
    if report.findings:
        return Page("links/round.html", values, 409)
    (player,) = round.view(*key).players
    lines = (line for paid in player.instructions for line in paid.lines)
    won_from_meter = any(line.from_meter is not None for line in lines)
    evidence = f"{visit.request.ids['token']}/evidence" if round.coverage().has(key) else None
    more = {"won_from_meter": won_from_meter, "evidence": evidence}
    return Page("links/round.html", values | more)


def evidence(visit: Visit) -> Download:
    link = _link(visit)
    return evidence_file(visit.ledger.round(link.round, link.pit), link.operator, link.player)


def _link(visit: Visit) -> Link:
    if visit.request.link is None:
        raise Forbidden
    return visit.request.link


ROUTES = {PREFIX + "{token}": Route(round_page), PREFIX + "{token}/evidence": Route(evidence)}
