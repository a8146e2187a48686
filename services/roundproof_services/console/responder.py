"""Answering one request: open the ledger under the viewer's limit, and run the route's view."""

import logging
from dataclasses import dataclass
from datetime import UTC, tzinfo

from roundproof_replay.findings import verdict_of
from roundproof_replay.periods import zone_named
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput, RoundproofError
from roundproof_services.console import answers
from roundproof_services.console.answers import Answer
from roundproof_services.console.api.models import ErrorCode
from roundproof_services.console.links import LinkSigner
from roundproof_services.console.problems import Forbidden, NotFound, NotSigned, NotVerified
from roundproof_services.console.routes import ROUTES
from roundproof_services.console.visible.ledger import ServedLedger
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visit import Download, Page, Request, TickerStream, Visit

_CODES: dict[type[RoundproofError], ErrorCode] = {
    NotFound: "not_found",
    BadInput: "bad_request",
    Forbidden: "forbidden",
    NotSigned: "not_signed",
    RoundproofError: "unavailable",
}


@dataclass(frozen=True, slots=True)
class Responder:
    ledger: ServedLedger
    links: LinkSigner

    def answer(self, request: Request, *, may_be_slow: bool = True) -> Answer | TickerStream:
        say, viewer = words_for(request), request.viewer
        zone: tzinfo = UTC
        try:
            zone = zone_named(
                request.link.zone if request.link else request.query.get("zone") or "UTC"
            )
            limit = Limit(viewer.operator, viewer.player)
            with self.ledger.seen_under(limit, may_be_slow=may_be_slow) as visible:
                result = ROUTES[request.route].view(Visit(visible, request, say, self.links))
                if isinstance(result, Page):
                    return answers.of_page(result, request, say, zone)
                if isinstance(result, Download):
                    return answers.of_download(result)
                return result if isinstance(result, TickerStream) else answers.of_model(result)
        except RoundproofError as error:
            return refusal(error, request, zone)


def is_of_the_api(path: str) -> bool:
    return path == "/api" or path.startswith("/api/")


def words_for(request: Request) -> Words:
    asked = request.link.lang if request.link else request.query.get("lang")
    return Words("zh" if asked == "zh" else "en")


def refusal(error: RoundproofError, request: Request, zone: tzinfo = UTC) -> Answer:
    say = words_for(request)
    code = next(code for kind, code in _CODES.items() if isinstance(error, kind))
    if isinstance(error, NotVerified):
        found = {"verdict": verdict_of(error.findings), "findings": error.findings}
        return answers.of_problem("not_verified", str(error), **found)
    if code == "unavailable":  # The viewer's limit may have hidden what it was.
        logging.getLogger("roundproof.console").warning("%s", error.__cause__ or error)
    if request.link:
        phrase = "link.unsigned" if code == "not_signed" else "link.unavailable"
        return answers.of_link_problem(503, phrase, request.link.lang)
    phrases = {"forbidden": "console.forbidden", "not_signed": str(error)}
    message = say(phrases[code]) if code in phrases else str(error)
    if is_of_the_api(request.route):
        return answers.of_problem(code, message)
    status = 400 if isinstance(error, BadInput) else 403 if code == "forbidden" else 503
    return answers.of_page(Page("problem.html", {"problem": message}, status), request, say, zone)
