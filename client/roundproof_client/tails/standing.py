"""How a pit stands, moved on by each of its entries."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import Self

from roundproof_client.tails.landmarks import Landmarks
from roundproof_ledger.pit_state import PitState
from roundproof_schemas.entries import (
    Entry,
    EventEntry,
    Figures,
    JackpotEntry,
    LinkedEntry,
    RevisionEntry,
)

RECENT_ROUNDS = 10_000


class Standing:
    def __init__(self, pit: str) -> None:
        self.size = 0
        self.has_forgotten_a_round = False
        self._pit = pit
        self._rules: int | None = None
        self._controls: int | None = None
        self._jackpot: Figures | None = None
        self._open: dict[str, int] = {}
        self._others: OrderedDict[str, int] = OrderedDict()
        """With `_open`: each round's last entry."""

    @classmethod
    def at(cls, state: PitState, open_rounds: Mapping[str, int]) -> Self:
        """`open_rounds` has each one's last entry."""
        standing = cls(state.pit)
        standing.size, standing._rules, standing._controls = state.size, state.rules, state.controls
        standing._jackpot, standing._open = state.jackpot, dict(open_rounds)
        return standing

    def start_at(self, marks: Landmarks, jackpot: Figures) -> None:
        self.size, self._rules, self._jackpot = marks.last.seq, marks.rules.seq, jackpot
        self._controls = marks.controls.seq if marks.controls else None
        self._open = {round_id: mark.seq for round_id, mark in marks.open_rounds.items()}

    def state(self) -> PitState:
        terms = self._rules, self._controls
        return PitState(self._pit, self.size, *terms, self._jackpot, list(self._open))

    def last_of(self, round_id: str) -> int | None:
        return self._open.get(round_id) or self._others.get(round_id)

    def take(self, entry: Entry) -> None:
        self.size = entry.seq
        if isinstance(entry, JackpotEntry | RevisionEntry):
            self._rules, self._jackpot = entry.rules, entry.after
        accepted = (
            entry.type if isinstance(entry, EventEntry) and entry.verdict == "accepted" else None
        )
        if accepted == "controls_published":
            self._controls = entry.seq
        if isinstance(entry, LinkedEntry) and (round_id := entry.round):
            self._others.pop(round_id, None)
            if isinstance(entry, RevisionEntry):
                self._open.pop(round_id, None)
            is_open = accepted == "round_opened" or round_id in self._open
            (self._open if is_open else self._others)[round_id] = entry.seq
            while len(self._others) > RECENT_ROUNDS:
                self._others.popitem(last=False)
                self.has_forgotten_a_round = True

    def take_earlier(self, entries: Iterable[Entry]) -> None:
        """From before the start. A forgotten round would come back without its later entries."""
        linked = (each for each in entries if isinstance(each, LinkedEntry))
        lasts = {each.round: each.seq for each in linked if each.round}
        ended = {round_id: seq for round_id, seq in lasts.items() if round_id not in self._open}
        self._others = OrderedDict(ended | self._others)
