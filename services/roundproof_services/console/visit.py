"""One request as a view sees it, and what a view can answer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode

from pydantic import BaseModel

from roundproof_replay.periods import Period
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput
from roundproof_services.console.access import Viewer
from roundproof_services.console.links import Link, LinkSigner
from roundproof_services.console.visible.ledger import VisibleLedger


class Page(NamedTuple):
    template: str
    values: dict[str, Any]
    status: int = 200


class Download(NamedTuple):
    name: str
    content_type: str
    chunks: Iterable[bytes]


class TickerStream(NamedTuple):
    pit: str


Result = Page | Download | TickerStream | BaseModel


@dataclass(frozen=True, slots=True)
class Request:
    """Plain data, so that another process can answer it."""

    route: str
    viewer: Viewer
    query: Mapping[str, str]
    ids: Mapping[str, str] = field(default_factory=dict)
    """Those in the path."""
    body: bytes = b""
    origin: str = ""
    link: Link | None = None


@dataclass(slots=True)
class Visit:
    ledger: VisibleLedger
    request: Request
    say: Words
    links: LinkSigner

    def text(self, name: str) -> str | None:
        return self.request.query.get(name) or None

    def number(self, name: str) -> int | None:
        text = self.text(name)
        if text and not (text.isascii() and text.isdecimal() and len(text) < 18):
            raise BadInput(f"{name} should be a whole number.")
        return int(text) if text else None

    @property
    def period(self) -> Period:
        return Period.of(self.text("from"), self.text("to"), self.text("zone"))


def address(query: Mapping[str, str], path: str, /, **values: object) -> str:
    """The language and the zone go with every link, so a shared address shows the same page."""
    kept = {name: query.get(name) for name in ("lang", "zone")}
    given = {name: value for name, value in (kept | values).items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path
