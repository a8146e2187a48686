"""The rounds that were asked for lately. Each costs only its new entries when it is asked again."""

from collections import OrderedDict
from collections.abc import Iterator

from roundproof_ledger.pit_state import EntryGone, PitEntries, PitState
from roundproof_ledger.recorded import control_sets, recorded_events, rule_sets
from roundproof_replay.view.pit import pit_view
from roundproof_replay.view.round import RoundViewer
from roundproof_schemas.entries import EventEntry, LinkedEntry
from roundproof_schemas.errors import Tampered
from roundproof_schemas.views import PitView, RoundView

ENDED_ROUNDS = 256
ENDED_PLAYERS = 40_000
"""The most that are followed in rounds that are not open. Every open round is followed."""


class Followed:
    """Of one history: `entries` may be replaced only by more of the same."""

    def __init__(self, pit: str, entries: PitEntries) -> None:
        self.entries, self._pit = entries, pit
        self._viewers: OrderedDict[str, RoundViewer] = OrderedDict()
        self._rule_sets = rule_sets(lambda seq: self.entries.entry(seq))
        self._control_sets = control_sets(lambda seq: self.entries.entry(seq))

    def pit(self) -> PitView:
        state = self.entries.state()
        rule_set = self._rule_sets(state.rules) if state.rules else None
        controls = self._control_sets(state.controls) if state.controls else None
        return pit_view(state, rule_set, controls)

    def rounds(self, round_ids: list[str] | None = None) -> list[RoundView]:
        """The open ones, unless others are named."""
        state = self.entries.state()
        controls = self._control_sets(state.controls) if state.controls else None
        viewers = map(self._viewer, state.open_rounds if round_ids is None else round_ids)
        views = [viewer.view(state.size, controls) for viewer in viewers if viewer]
        self._forget_some(state)
        return views

    def _viewer(self, round_id: str) -> RoundViewer | None:
        if (last := self.entries.last_of(round_id)) is None:
            return None
        viewer = self._viewers.pop(round_id, None)  # After an error it would be half updated.
        viewer = viewer or RoundViewer(self._pit, round_id, self._rule_sets)
        try:
            new = self._new_entries(round_id, last, viewer.state.links.last)
            for recorded in recorded_events(reversed(new)):
                viewer.take(recorded)
        except EntryGone:  # It ended before a trim.
            return None
        self._viewers[round_id] = viewer
        return viewer

    def _new_entries(self, round_id: str, last: int, known: int | None) -> list[LinkedEntry]:
        """Newest first. What was refused before the round opened may have been trimmed."""
        new: list[LinkedEntry] = []
        try:
            for entry in self._walk_back(round_id, last, known):
                new.append(entry)
        except EntryGone:
            while new and not _opens_a_round(new[-1]):
                new.pop()
            if not new:
                raise
        return new

    def _walk_back(
        self, round_id: str, seq: int | None, known: int | None
    ) -> Iterator[LinkedEntry]:
        while seq != known:
            entry = self.entries.entry(seq) if seq else None
            if (
                not isinstance(entry, LinkedEntry)
                or entry.round != round_id
                or (entry.prev or 0) >= entry.seq
            ):
                raise Tampered(None, None, f"The entries of round {round_id} do not link up.")
            yield entry
            seq = entry.prev

    def _forget_some(self, state: PitState) -> None:
        still_open, players = set(state.open_rounds), 0
        ended = [each for each in reversed(self._viewers) if each not in still_open]
        for count, round_id in enumerate(ended, 1):
            players += len(self._viewers[round_id].state.round.players)
            if count > ENDED_ROUNDS or players > ENDED_PLAYERS:
                del self._viewers[round_id]


def _opens_a_round(entry: LinkedEntry) -> bool:
    if not isinstance(entry, EventEntry):
        return False
    return entry.type == "round_opened" and entry.verdict == "accepted"
