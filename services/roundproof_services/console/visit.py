"""One request as a view sees it, and what a view can answer."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel

from roundproof_replay.wording import Words
from roundproof_schemas.errors import RoundproofError, Tampered, Unfinished
from roundproof_services.console.access import Viewer
from roundproof_services.console.fields import Fields
from roundproof_services.console.links import Link, LinkSigner
from roundproof_services.console.problems import BadRequest, StoreTrouble, in_words
from roundproof_services.console.visible.ledger import Banner, VisibleLedger

Part = TypeVar("Part")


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
    banner: Banner | None = None
    shown_version: str | None = None
    """Given by a page that is open and asks whether it has changed."""


@dataclass(slots=True)
class Visit:
    ledger: VisibleLedger
    request: Request
    say: Words
    links: LinkSigner
    fields: Fields
    damage: list[str] = field(default_factory=list)
    """What could not be read. The page lists it at its top."""
    troubles: int = 0
    """How many parts that was. Several may have one reason."""

    def text(self, name: str) -> str | None:
        """Exactly as a link gave it, since an id may start or end with a space."""
        return self.request.query.get(name) or None

    def number(self, name: str) -> int | None:
        text = self.text(name)
        if text and not (text.isascii() and text.isdecimal() and len(text) < 18):
            raise BadRequest("problem.not_a_number", name=name)
        return int(text) if text else None

    def unless_damaged(self, read: Callable[[], Part]) -> Part | None:
        """One part of a page. Without it the rest is still shown, and the page says why."""
        try:
            return read()
        except (Tampered, Unfinished, StoreTrouble) as error:
            self.note(error)
            return None

    def or_recent(self, search: Callable[[], Part], has_any: Callable[[Part], object]) -> Part:
        """While the store is away, what a file finds by itself is worth showing."""
        try:
            return search()
        except StoreTrouble:
            with self.ledger.searches.without_volumes() as can_search:
                if not (can_search and has_any(found := search())):
                    raise
        self.note(StoreTrouble("problem.only_recent"))
        return found

    def note(self, error: RoundproofError) -> None:
        self.troubles += 1
        if (text := in_words(self.ledger.limit.error(error), self.say)) not in self.damage:
            self.damage.append(text)


class Route(NamedTuple):
    view: Callable[[Visit], Result]
    method: str = "GET"
    reads_everything: bool = False
    """Then it runs in another process, where it cannot hold up the rest."""
    is_live: bool = False
    """Then its page asks for itself again and again, and renews what is marked `data-live`."""


def address(query: Mapping[str, str], path: str, /, **values: object) -> str:
    """The language and the zone go with every link, so a shared address shows the same page."""
    kept = {name: query.get(name) for name in ("lang", "zone")}
    given = {name: value for name, value in (kept | values).items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path
