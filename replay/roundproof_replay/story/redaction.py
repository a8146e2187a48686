"""What a story leaves out for a reader who may see only some of a round's players."""

from typing import Protocol

from roundproof_engine.round import Cards, PlayerKey
from roundproof_ledger.recorded import RecordedRound
from roundproof_ledger.store.search.index import CASE
from roundproof_replay.wording import Words
from roundproof_schemas.events import Approval, CardsCorrected, Event, Place, player_of


class Audience(Protocol):
    def shows(self, key: PlayerKey) -> bool: ...
    def shows_reason(self, about: PlayerKey | None) -> bool: ...


def case_of(event: Event, audience: Audience | None) -> str | None:
    """A case is free text, like a reason, and is shown to the same readers."""
    if not (isinstance(event, Approval) and event.id.startswith(CASE)):
        return None
    is_shown = audience is None or audience.shows_reason(player_of(event))
    return event.id.removeprefix(CASE) if is_shown else None


class Redactor:
    """It follows the round as it is told. With no audience, it leaves out nothing."""

    def __init__(self, state: RecordedRound, audience: Audience | None, say: Words) -> None:
        self._state, self._audience, self._say = state, audience, say

    def shows(self, place: Place) -> bool:
        if self._audience is None or not isinstance(place, int):
            return True
        seated = (key for key, each in self._state.round.players.items() if each.seat == place)
        return any(map(self._audience.shows, seated))

    def cards(self) -> Cards:
        return {place: each for place, each in self._state.round.cards.items() if self.shows(place)}

    def event(self, event: Event) -> Event:
        if self._audience is None or not isinstance(event, Approval):
            return event
        changed: dict[str, object] = {}
        if not self._audience.shows_reason(player_of(event)):
            changed["reason"] = self._say("hidden.reason")
        if isinstance(event, CardsCorrected):
            changed["changes"] = [each for each in event.changes if self.shows(each.place)]
        return event.model_copy(update=changed)

    def case(self, event: Event) -> str | None:
        return case_of(event, self._audience)

    def seen_twice(self, warning: str) -> str:
        return self._say("hidden.card") if self._audience else warning.partition(": ")[2]
