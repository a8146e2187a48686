"""The console as an aiohttp application: its routes, behind the gate."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from aiohttp import web

from roundproof_replay.story.html import stylesheet
from roundproof_services.console import gate
from roundproof_services.console.access import Access, Viewer
from roundproof_services.console.answers import Answer, assets
from roundproof_services.console.api import openapi
from roundproof_services.console.api.ticker import Tickers
from roundproof_services.console.links import LinkSigner
from roundproof_services.console.problems import LargeRound, NeedsVolumes
from roundproof_services.console.report_processes import ReportProcesses
from roundproof_services.console.responder import Responder, is_of_the_api
from roundproof_services.console.routes import ROUTES
from roundproof_services.console.visible.ledger import Banner, ServedLedger
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visit import Request, TickerStream

MAX_BODY_BYTES = 8192
_STYLES = "console.css", "rounds.css", "searches.css", "alarms.css", "pits.css", "reports.css"
_FIXED: dict[str, tuple[Callable[[], str], str]] = {
    "/style.css": (lambda: stylesheet() + assets(*_STYLES), "text/css"),
    "/console.js": (lambda: assets("zone.js", "live.js"), "text/javascript"),
    openapi.PATH: (openapi.document, "application/json"),
}


class Console:
    def __init__(self, ledger: ServedLedger, access: Access, links: LinkSigner) -> None:
        self._ledger = ledger
        self._gate = gate.Gate(access, links, self._banner_for)
        self._responder = Responder(ledger, links)
        self._threads = ThreadPoolExecutor(4)
        self._slow_thread = ThreadPoolExecutor(1)
        self._fetching_threads = ThreadPoolExecutor(16)
        self._briefly_fetching_threads = ThreadPoolExecutor(8)
        self._reports = ReportProcesses(ledger.place.path)
        self._tickers = Tickers(ledger)

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._gate.admit], client_max_size=MAX_BODY_BYTES)
        for path, route in ROUTES.items():
            add = app.router.add_get if route.method == "GET" else app.router.add_post
            # Unless it is told otherwise, aiohttp takes no braces in an id.
            add(re.sub(r"{(\w+)}", r"{\1:[^/]+}", path), partial(self._answer, path))
        for path in _FIXED:
            app.router.add_get(path, partial(_fixed, path))
        app.on_response_prepare.append(self._gate.finish)
        app.cleanup_ctx.append(self._running)
        app.on_shutdown.append(self._end_streams)
        return app

    async def _running(self, _: web.Application) -> AsyncIterator[None]:
        self._ticking = asyncio.create_task(self._tickers.run())
        # What stops it stops a request too, and is told.
        self._threads.submit(self._ledger.prepare)
        self._ledger.place.start()
        with closing(self._reports):
            yield
        self._ledger.place.stop()
        fetching = self._fetching_threads, self._briefly_fetching_threads
        for threads in *fetching, self._slow_thread, self._threads:
            threads.shutdown(cancel_futures=True)

    async def _end_streams(self, _: web.Application) -> None:
        self._ticking.cancel()

    async def _answer(self, route: str, request: web.Request) -> web.StreamResponse:
        if is_of_the_api(route) and len(request.query) > len(set(request.query)):
            return gate.refused(request, "bad_request", "A parameter is given twice.")
        try:
            body = await request.read()
        except (web.RequestPayloadError, ConnectionError):
            return gate.refused(request, "bad_request", "The body could not be read.")
        viewer, link = request[gate.VIEWER], request.get(gate.LINK)
        given = dict(request.query), dict(request.match_info), body
        origin, shown = f"{request.scheme}://{request.host}", request.headers.get("If-None-Match")
        banner = None if link or is_of_the_api(route) else self._banner_for(viewer)
        asked = Request(route, viewer, *given, origin, link, banner, shown)
        answer = await self._answer_to(asked)
        if not isinstance(answer, TickerStream):
            return gate.response_of(answer)
        if not self._tickers.has_room_for(viewer.name):
            advice = "Too many streams are open. Close one, or try again later."
            return gate.refused(request, "too_many_streams", advice, **{"Retry-After": "10"})
        return await self._tickers.stream(request, viewer.name, answer.pit)

    def _banner_for(self, viewer: Viewer) -> Banner:
        return self._ledger.banner(Limit(viewer.operator))

    async def _answer_to(self, asked: Request) -> Answer | TickerStream:
        if ROUTES[asked.route].reads_everything and asked.query.get("name"):
            return await self._reports.answer(asked)
        answer = partial(self._responder.answer, asked)
        try:
            return await self._unless_large(partial(answer, may_be_slow=False))
        except LargeRound:  # Its players come in a crowd, and must share one replay and one thread.
            return await asyncio.wrap_future(self._slow_thread.submit(answer))

    async def _unless_large(
        self, answer: Callable[..., Answer | TickerStream]
    ) -> Answer | TickerStream:
        """No request waits for the store on a thread that others need."""
        try:
            return await asyncio.wrap_future(self._threads.submit(answer, may_fetch=False))
        except NeedsVolumes as needs:
            threads = self._briefly_fetching_threads if needs.is_brief else self._fetching_threads
        return await asyncio.wrap_future(threads.submit(answer))


async def _fixed(path: str, _: web.Request) -> web.Response:
    text, content_type = _FIXED[path]
    return web.Response(text=text(), content_type=content_type)
