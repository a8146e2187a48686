"""What each of the API's routes answers. Its docstring is its summary in the OpenAPI document."""

from datetime import UTC, datetime, timedelta

from roundproof_analysis.search.find import Query
from roundproof_analysis.search.paging import Cursor
from roundproof_replay.periods import Period
from roundproof_replay.zones import zone_named
from roundproof_schemas.fields import utc_text
from roundproof_schemas.views import PitView, RoundView
from roundproof_services.console.api import models
from roundproof_services.console.links import Link
from roundproof_services.console.problems import BadRequest, Forbidden
from roundproof_services.console.views.round_pages import evidence_file
from roundproof_services.console.visible.pit import VisiblePit
from roundproof_services.console.visible.round import VisibleRound
from roundproof_services.console.visit import Download, TickerStream, Visit

_FILTERS = {"pit", "operator", "player", "debit", "table", "dealer", "deck", "prize", "status"}


def list_pits(visit: Visit, _: models.NoQuery) -> models.PitList:
    """The ledger's pits."""
    pits = [models.ListedPit(pit=each.name, as_of=each.size) for each in visit.ledger.pits()]
    return models.PitList(pits=pits)


def get_pit(visit: Visit, _: models.NoQuery) -> PitView:
    """A pit's rules, stakes, ticker and open rounds."""
    return _pit(visit).view()


def stream_ticker(visit: Visit, _: models.NoQuery) -> TickerStream:
    """The ticker, now and whenever it moves, as server-sent events named `ticker`."""
    pit = _pit(visit)
    pit.ticker()  # Once the stream has begun, it is too late for an error.
    return TickerStream(pit.name)


def get_round(visit: Visit, query: models.PlayerQuery) -> RoundView:
    """A round's view, if its replay is verified."""
    return _round(visit).view(query.operator, query.player)


def get_evidence(visit: Visit, query: models.PlayerQuery) -> Download:
    """The evidence of a round or of one of its players, for `roundproof verify`."""
    return evidence_file(_round(visit), query.operator, query.player)


def create_link(visit: Visit, asked: models.LinkRequest) -> models.RoundLink:
    """An address that opens one player's round without sign-in, until it expires."""
    operator = visit.ledger.limit.operator_for(asked.operator)
    if operator is None:
        raise BadRequest("problem.half_a_name")
    zone_named(asked.zone)
    view = _round(visit).view(operator, asked.player)
    if view.status == "open":
        raise Forbidden
    expires = datetime.now(UTC) + timedelta(seconds=asked.expires_in)
    opens = view.pit, view.round, operator, asked.player
    link = Link(*opens, asked.lang, asked.zone, expires, visit.request.viewer.name)
    url = visit.links.address_of(link, visit.request.origin)
    return models.RoundLink(url=url, expires_at=utc_text(expires), as_of=view.as_of)


def list_instructions(visit: Visit, query: models.InstructionQuery) -> models.InstructionPage:
    """An operator's wallet instructions in a pit, in order, from a `seq`."""
    pit, operator = _pit(visit), visit.request.ids["operator"]
    found, last = pit.instructions(operator, query.from_seq, query.limit)
    return models.InstructionPage(
        pit=pit.name,
        operator=operator,
        as_of=pit.size,
        instructions=found,
        next_seq=query.from_seq + len(found),
        last_seq=last,
    )


def search(visit: Visit, asked: models.SearchQuery) -> models.SearchPage:
    """Rounds, or players' parts in them, newest first."""
    pits = [visit.ledger.pit(asked.pit)] if asked.pit else visit.ledger.pits()
    period = Period.of(asked.start, asked.to, asked.zone)
    query = Query(**asked.model_dump(include=_FILTERS), period=period)
    at, _, skip = (asked.cursor or "").partition("_")
    after = Cursor(at, int(skip)) if at else None
    page = visit.ledger.searches.whole_page(query, after, asked.limit)
    following = f"{page.next.at}_{page.next.skip}" if page.next else None
    as_of = {pit.name: pit.size for pit in pits}
    return models.SearchPage(as_of=as_of, rows=[row.summary for row in page.rows], next=following)


def _pit(visit: Visit) -> VisiblePit:
    return visit.ledger.pit(visit.request.ids["pit"])


def _round(visit: Visit) -> VisibleRound:
    return visit.ledger.round(visit.request.ids["round"], visit.request.ids["pit"])
