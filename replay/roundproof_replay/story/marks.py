"""The debit, instruction or case that a reader searched for: whose it is, and its mark."""

from collections.abc import Iterator

from markupsafe import Markup

from roundproof_engine.round import PlayerKey
from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.store.search.index import CASE
from roundproof_replay.story.redaction import Audience, case_of
from roundproof_schemas.display import printable
from roundproof_schemas.events import BetPlaced, player_of

Bearer = tuple[str, PlayerKey | None]
"""An id, and the player whose it is."""


class Marker:
    """Called on each id of one page, in order."""

    def __init__(self, *ids: str) -> None:
        self._ids = ids
        self._is_first = True

    def __call__(self, text: str) -> Markup:
        if text not in self._ids:
            return Markup("{}").format(printable(text))
        is_first, self._is_first = self._is_first, False
        tag = Markup('<mark id="marked" tabindex="-1">{}</mark>' if is_first else "<mark>{}</mark>")
        return tag.format(printable(text))


def bearers_of(typed: str, events: list[RecordedEvent], audience: Audience | None) -> list[Bearer]:
    """Exact matches, or else those that differ in letter case or outer spaces."""
    exact = {typed, typed.removeprefix(CASE)}
    folded = {_folded(typed), _folded(_folded(typed).removeprefix(CASE))}
    found = [
        (text, owner)
        for recorded in events
        for text, owner in _ids_in(recorded, audience)
        if (text in exact or _folded(text) in folded)
        and (owner is None or audience is None or audience.shows(owner))
    ]
    return [each for each in found if each[0] in exact] or found


def _ids_in(recorded: RecordedEvent, audience: Audience | None) -> Iterator[Bearer]:
    event = recorded.event
    if isinstance(event, BetPlaced):
        yield event.debit, player_of(event)
    if case := case_of(event, audience):
        yield case, player_of(event)
    yield from ((each.id, (each.operator, each.player)) for each in recorded.instructions)


def _folded(text: str) -> str:
    return text.strip().casefold()
