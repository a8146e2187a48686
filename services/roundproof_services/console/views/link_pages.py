"""What a round link opens: one player's page, and their evidence."""

from roundproof_replay.zones import zone_named
from roundproof_services.console.links import PREFIX, Link
from roundproof_services.console.problems import Forbidden
from roundproof_services.console.views.round_pages import evidence_file
from roundproof_services.console.visit import Download, Page, Route, Visit


def round_page(visit: Visit) -> Page:
    link = _link(visit)
    round = visit.ledger.round(link.round, link.pit)
    replay = round.checked()
    values = {"link": link, "replay": replay, "scope": round.scope(visit.say), "story": None}
    if replay.findings:
        return Page("links/round.html", values, 409)
    view = round.view(link.operator, link.player)
    story = round.story([(link.operator, link.player)], visit.say, zone_named(link.zone))
    decimals = {code: stakes.decimals for code, stakes in view.stakes.items()}
    (player,) = view.players
    lines = (line for paid in player.instructions for line in paid.lines)
    won_from_meter = any(line.from_meter is not None for line in lines)
    money = {"totals": player.totals, "decimals": decimals, "won_from_meter": won_from_meter}
    evidence = f"{visit.request.ids['token']}/evidence" if round.has_checkpoint else None
    return Page("links/round.html", values | money | {"story": story, "evidence": evidence})


def evidence(visit: Visit) -> Download:
    link = _link(visit)
    return evidence_file(visit.ledger.round(link.round, link.pit), link.operator, link.player)


def _link(visit: Visit) -> Link:
    if visit.request.link is None:
        raise Forbidden
    return visit.request.link


ROUTES = {PREFIX + "{token}": Route(round_page), PREFIX + "{token}/evidence": Route(evidence)}
