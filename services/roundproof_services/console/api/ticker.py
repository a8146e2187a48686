"""The ticker as server-sent events. One task reads the file, however many streams are open.

An event holds the whole ticker, so only the latest matters. Nothing is queued for a slow client,
and one that comes back needs no history.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from aiohttp import web

from roundproof_schemas.errors import RoundproofError
from roundproof_services.console.api.models import TickerEvent
from roundproof_services.console.opening.patience import Patience
from roundproof_services.console.visible.ledger import ServedLedger
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visible.pit import VisiblePit

MAX_STREAMS = 500
MAX_STREAMS_PER_USER = 250
POLL_SECONDS = 0.25
HEARTBEAT_SECONDS = 15.0
WRITE_SECONDS = 10.0
_HEADERS = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}


class _Event(NamedTuple):
    id: str
    as_of: int
    text: bytes


@dataclass(slots=True)
class _Feed:
    """One pit's, for as long as somebody listens."""

    streams: int = 0
    latest: _Event | None = None
    has_ended: bool = False
    polled: asyncio.Event = field(default_factory=asyncio.Event)

    def publish(self, event: _Event | None) -> None:
        """None ends its streams, since figures that no longer move must not look live."""
        self.latest, self.has_ended = event, event is None
        self.polled.set()
        self.polled.clear()


class Tickers:
    def __init__(self, ledger: ServedLedger) -> None:
        self._ledger = ledger
        self._feeds: dict[str, _Feed] = {}
        self._streams = Counter[str]()

    async def run(self) -> None:
        """Until it is cancelled, which ends every stream."""
        try:
            while True:
                feeds = dict(self._feeds)
                events = await asyncio.to_thread(self._read, feeds) if feeds else {}
                for pit, feed in feeds.items():
                    feed.publish(events.get(pit))
                await asyncio.sleep(POLL_SECONDS)
        finally:
            for feed in self._feeds.values():
                feed.publish(None)

    def has_room_for(self, user: str) -> bool:
        return self._streams.total() < MAX_STREAMS and self._streams[user] < MAX_STREAMS_PER_USER

    async def stream(self, request: web.Request, user: str, pit: str) -> web.StreamResponse:
        response, feed = web.StreamResponse(headers=_HEADERS), self._feeds.setdefault(pit, _Feed())
        self._streams[user] += 1
        feed.streams += 1
        try:
            with suppress(ConnectionError):
                await response.prepare(request)
                if request.method == "GET":
                    await _follow(request, response, feed)
        except TimeoutError:
            if request.transport:
                request.transport.abort()  # Closing would wait for the client to read.
        finally:
            self._streams -= Counter([user])
            feed.streams -= 1
            if not feed.streams:
                del self._feeds[pit]
        return response

    def _read(self, feeds: dict[str, _Feed]) -> dict[str, _Event]:
        """A pit that cannot be read is left out, and stops no other."""
        events = {}
        with _logging_failure(), self._ledger.seen_under(Limit(), Patience(POLL_SECONDS)) as ledger:
            for name, feed in feeds.items():
                with _logging_failure():
                    pit, latest = ledger.pit(name), feed.latest
                    events[name] = latest if latest and latest.as_of == pit.size else _event_of(pit)
        return events


def _event_of(pit: VisiblePit) -> _Event:
    changed, view = pit.ticker()
    event = TickerEvent(**{name: getattr(view, name) for name in TickerEvent.model_fields})
    text = f"event: ticker\nid: {changed}\ndata: {event.model_dump_json()}\n\n"
    return _Event(str(changed), view.as_of, text.encode())


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Whatever it is, the one reader must go on.
        is_bug = not isinstance(error, RoundproofError)
        logging.getLogger("roundproof.console").warning("%s", error, exc_info=is_bug)


async def _follow(request: web.Request, response: web.StreamResponse, feed: _Feed) -> None:
    async def write(text: bytes) -> float:
        async with asyncio.timeout(WRITE_SECONDS):
            await response.write(text)
        return time.monotonic()

    sent, written_at = request.headers.get("Last-Event-ID"), await write(b"retry: 2000\n\n")
    while request.transport and not feed.has_ended:
        if (event := feed.latest) and event.id != sent:
            sent, written_at = event.id, await write(event.text)
        elif time.monotonic() - written_at >= HEARTBEAT_SECONDS:
            written_at = await write(b": heartbeat\n\n")
        else:
            await feed.polled.wait()
