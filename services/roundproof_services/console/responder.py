"""Answering one request: open the ledger under the viewer's limit, and run the route's view."""

import logging
import time
from dataclasses import dataclass
from hashlib import sha256

from roundproof_replay.findings import verdict_of
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput, RoundproofError
from roundproof_services.console import answers
from roundproof_services.console.answers import Answer
from roundproof_services.console.api.models import ErrorCode
from roundproof_services.console.fields import Fields
from roundproof_services.console.links import LinkSigner
from roundproof_services.console.opening.patience import Patience
from roundproof_services.console.problems import (
    Forbidden,
    NotFound,
    NotSigned,
    NotVerified,
    Worded,
    in_words,
)
from roundproof_services.console.routes import ROUTES
from roundproof_services.console.visible.ledger import ServedLedger
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visit import Download, Page, Request, TickerStream, Visit

VERSION_SECONDS = 10
FIRST_SECONDS, RENEWAL_SECONDS = 5.0, 1.0
"""How long a live page waits for volumes."""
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

    def answer(
        self, request: Request, *, may_be_slow: bool = True, may_fetch: bool = True
    ) -> Answer | TickerStream:
        limit = Limit(request.viewer.operator, request.viewer.player)
        patience = Patience(may_fetch=may_fetch)
        if ROUTES[request.route].is_live:  # It asks again, and then has what came meanwhile.
            patience.seconds = RENEWAL_SECONDS if request.shown_version else FIRST_SECONDS
        try:
            with self.ledger.seen_under(limit, patience, may_be_slow=may_be_slow) as visible:
                say = words_for(request)
                visit = Visit(visible, request, say, self.links, fields_of(request))
                return _live(visit) if ROUTES[request.route].is_live else _viewed(visit)
        except RoundproofError as error:
            return refusal(error, request)


def _viewed(visit: Visit) -> Answer | TickerStream:
    route = ROUTES[visit.request.route]
    result = route.view(visit)
    if isinstance(result, Page):
        for fault in visit.ledger.volume_faults():
            visit.note(fault)
        frame = {"damage": visit.damage, "is_live": route.is_live}
        page = result._replace(values=frame | result.values)
        return answers.of_page(page, visit.request, visit.say, visit.fields)
    if isinstance(result, Download):
        return answers.of_download(result)
    return result if isinstance(result, TickerStream) else answers.of_model(result)


def _live(visit: Visit) -> Answer | TickerStream:
    """Waiting times grow though the ledger does not, so no version lasts long."""
    request, age = visit.request, time.time() // VERSION_SECONDS
    ledger = None if request.route == "/banner" else visit.unless_damaged(visit.ledger.version)
    version = f'"{sha256(repr((ledger, request.banner, age)).encode()).hexdigest()[:20]}"'
    if request.shown_version == version:
        return Answer(304, "text/html; charset=utf-8", b"")
    answer = _viewed(visit)
    if isinstance(answer, TickerStream) or visit.ledger.is_still_fetching:
        return answer
    return answer._replace(headers=(("ETag", version),))


def is_of_the_api(path: str) -> bool:
    return path == "/api" or path.startswith("/api/")


def words_for(request: Request) -> Words:
    asked = request.link.lang if request.link else request.query.get("lang")
    return Words("zh" if asked == "zh" else "en")


def fields_of(request: Request) -> Fields:
    return Fields(
        {"zone": request.link.zone} if request.link else request.query, words_for(request)
    )


def refusal(error: RoundproofError, request: Request) -> Answer:
    say = words_for(request)
    code = next(code for kind, code in _CODES.items() if isinstance(error, kind))
    if isinstance(error, NotVerified):
        found = {"verdict": verdict_of(error.findings), "findings": error.findings}
        return answers.of_problem("not_verified", str(error), **found)
    if code == "unavailable":  # The viewer's limit, or language, may hide what it was.
        logging.getLogger("roundproof.console").warning("%s", error.__cause__ or error)
    if request.link:
        phrase = "link.unsigned" if code == "not_signed" else "link.unavailable"
        return answers.of_link_problem(503, phrase, request.link.lang)
    pits = error.pits if isinstance(error, Worded) else []
    if is_of_the_api(request.route):
        return answers.of_problem(code, str(error))
    status = 400 if isinstance(error, BadInput) else 403 if code == "forbidden" else 503
    page = Page("problem.html", {"problem": in_words(error, say), "pits": pits}, status)
    return answers.of_page(page, request, say, fields_of(request))
