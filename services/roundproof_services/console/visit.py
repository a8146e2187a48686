"""One request, as the views see it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Period
from roundproof_replay.trust import Trust
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput
from roundproof_services.console.access import Viewer
from roundproof_services.console.anomalies import Sighting


class Page(NamedTuple):
    template: str
    values: dict[str, Any]


class Download(NamedTuple):
    name: str
    content_type: str
    chunks: Iterable[bytes]


class Forbidden(Exception):
    pass


@dataclass(slots=True)
class Visit:
    store: Store
    viewer: Viewer
    query: Mapping[str, str]
    say: Words
    trust: Trust | None
    anomalies: list[Sighting]

    def text(self, name: str) -> str | None:
        return self.query.get(name) or None

    def number(self, name: str) -> int | None:
        text = self.text(name)
        if text and not (text.isascii() and text.isdecimal() and len(text) < 18):
            raise BadInput(f"{name} should be a whole number.")
        return int(text) if text else None

    @property
    def operator(self) -> str | None:
        """Every view that shows players filters them by this."""
        asked, limit = self.text("operator"), self.viewer.operator
        if limit and asked not in (None, limit):
            raise Forbidden
        return limit or asked

    @property
    def period(self) -> Period:
        return Period.of(self.text("from"), self.text("to"), self.text("zone"))

    @property
    def head(self) -> Head:
        if head := self.store.head(self.text("pit") or ""):
            return head
        raise BadInput(f"There is no pit {self.text('pit') or 'named'} in this ledger.")

    @property
    def heads(self) -> list[Head]:
        """Of the pits that have rules."""
        return [head for pit in self.store.pits() if (head := self.store.head(pit)) and head.rules]


def address(query: Mapping[str, str], path: str, /, **values: object) -> str:
    """The language and the zone go with every link, so a shared address shows the same page."""
    kept = {name: query.get(name) for name in ("lang", "zone")}
    given = {name: value for name, value in (kept | values).items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path
