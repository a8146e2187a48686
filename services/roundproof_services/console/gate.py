"""What is done for every request, whatever its route: check, log, and lock the answer down."""

import logging
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import IO, get_args

from aiohttp import web

from roundproof_replay.wording import Language, Words
from roundproof_services.console import answers, links
from roundproof_services.console.access import Access, Viewer
from roundproof_services.console.answers import Answer
from roundproof_services.console.api.models import STATUS_OF, ErrorCode
from roundproof_services.console.links import LinkSigner
from roundproof_services.console.problems import NotFound
from roundproof_services.console.responder import is_of_the_api, refusal
from roundproof_services.console.routes import ROUTES
from roundproof_services.console.visible.ledger import Banner
from roundproof_services.console.visit import Request
from roundproof_services.console.visit_log import VisitLog

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
}
ASSETS = "/style.css", "/console.js"
VIEWER, LINK = web.RequestKey("viewer", Viewer), web.RequestKey("link", links.Link)
_log = logging.getLogger("roundproof.console")


class Gate:
    def __init__(
        self, access: Access, signer: LinkSigner, banner_for: Callable[[Viewer], Banner]
    ) -> None:
        self._access, self._signer, self._banner_for = access, signer, banner_for
        self._visits = VisitLog()

    @web.middleware
    async def admit(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        if not self._access.allows_host(request.headers.get("Host", "")):
            return refused(
                request, "unknown_host", "Start the console with this name in --host-name."
            )
        check = self._open_link if request.path.startswith(links.PREFIX) else self._sign_in
        if (turned_away := check(request)) is not None:
            return turned_away
        try:
            return await handler(request)
        except web.HTTPNotFound:
            return self._no_page(request)
        except web.HTTPMethodNotAllowed as error:
            allowed = ", ".join(sorted(error.allowed_methods))
            return refused(request, "method_not_allowed", f"This takes {allowed}.", Allow=allowed)
        except web.HTTPRequestEntityTooLarge:
            return refused(request, "too_large", "The body is too large.")
        except Exception:
            _log.exception("%s failed.", links.without_tokens(request.raw_path))
            english = Words()("problem.internal")
            text = (
                english if is_of_the_api(request.path) else _in_both_languages("problem.internal")
            )
            return refused(request, "internal", text)

    async def finish(self, request: web.Request, response: web.StreamResponse) -> None:
        """As the headers go out, which for a stream is long before its end."""
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        if request.path not in ASSETS:
            who = request[VIEWER].name if VIEWER in request else "nobody"
            route = ROUTES.get(request.path)
            is_renewal = bool(route and route.is_live and "If-None-Match" in request.headers)
            visit = who, request.remote, links.without_tokens(request.raw_path), response.status
            self._visits.write(*visit, is_renewal=is_renewal)

    def _no_page(self, request: web.Request) -> web.Response:
        if is_of_the_api(request.path):
            advice = "There is no such route; see /api/v1/openapi.json."
            return refused(request, "not_found", advice)
        viewer = request[VIEWER]
        asked = Request("/", viewer, dict(request.query), banner=self._banner_for(viewer))
        return response_of(refusal(NotFound("problem.no_page"), asked)._replace(status=404))

    def _sign_in(self, request: web.Request) -> web.Response | None:
        if viewer := self._access.viewer(request.headers, request.remote):
            request[VIEWER] = viewer
            return None
        if is_of_the_api(request.path):
            challenge = {"WWW-Authenticate": 'Bearer realm="Roundproof"'}
            advice = "Send your token as a bearer token."
            return refused(request, "unauthorized", advice, **challenge)
        why = self._access.why_not(request.headers, request.remote)
        # Behind a proxy, a prompt for a password that nothing would take only misleads.
        prompt = {"WWW-Authenticate": 'Basic realm="Roundproof", charset="UTF-8"'}
        text = _in_both_languages(why, peer=request.remote)
        return refused(request, "unauthorized", text, **(prompt if why == "sign_in.token" else {}))

    def _open_link(self, request: web.Request) -> web.Response | None:
        """The link alone decides, even for someone who is signed in."""
        link = self._signer.opened(request.match_info.get("token", ""))
        if link is None:
            return response_of(answers.of_link_problem(404, "link.invalid", None))
        if link.has_expired:
            return response_of(answers.of_link_problem(410, "link.expired", link.lang))
        name = f"a link from {link.asked_by} to round {link.round} of {link.operator}/{link.player}"
        request[VIEWER], request[LINK] = Viewer(name, link.operator, link.player), link
        return None


def response_of(answer: Answer) -> web.Response:
    body = _taken(answer.body) if isinstance(answer.body, Path) else answer.body
    headers = {"Content-Type": answer.content_type, **dict(answer.headers)}
    return web.Response(status=answer.status, body=body, headers=headers)


def refused(request: web.Request, code: ErrorCode, message: str, **headers: str) -> web.Response:
    if not is_of_the_api(request.path):
        return web.Response(status=STATUS_OF[code], headers=headers, text=message + "\n")
    return response_of(answers.of_problem(code, message)._replace(headers=tuple(headers.items())))


def _in_both_languages(phrase: str, **values: object) -> str:
    return "\n".join(Words(language)(phrase, **values) for language in get_args(Language))


def _taken(spool: Path) -> IO[bytes]:
    """The response closes it, and then it is gone."""
    flags = getattr(os, "O_TEMPORARY", 0)  # Windows removes no file that is open.
    file = open(spool, "rb", opener=lambda path, mode: os.open(path, mode | flags))  # noqa: SIM115
    if not flags:
        spool.unlink()
    return file
