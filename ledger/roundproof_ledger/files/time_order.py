"""Telling a file that is listed newest first from one with a few events out of order.

Order decides, never a clock. So the events of a reversed file would all be refused, and every bet
refunded for good. Times are compared only within a pit, and ties count for nothing.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from roundproof_schemas.events import Event, RoundOpened, round_of

EVENTS_PER_LOOK = 1_000
"""An ordinary file shows its direction in the first look, however long it is."""
MOST_EVENTS = 200_000
FALLS_PER_RISE = 3
FEW = 3


@dataclass(slots=True)
class _Steps:
    """How often the time rose and fell, from one event of a group to its next."""

    rises: int = 0
    falls: int = 0
    last: dict[Hashable, datetime] = field(default_factory=dict)

    def add(self, group: Hashable, at: datetime) -> None:
        before = self.last.get(group, at)
        self.rises += at > before
        self.falls += at < before
        self.last[group] = at

    def fall_steadily(self, at_least: int) -> bool:
        return self.falls >= max(at_least, FALLS_PER_RISE * self.rises)


class _Direction:
    """Tables' clocks differ, so steps within a round say more than steps within a pit.

    Coarse times give few steps of either kind. Where each round's opening stands then tells a
    reversed file from days that were joined latest first.
    """

    def __init__(self) -> None:
        self._in_pits, self._in_rounds = _Steps(), _Steps()
        self._opened_first = self._opened_last = 0
        self._sizes: dict[Hashable, int] = {}
        self._just_opened: set[Hashable] = set()

    def add(self, event: Event) -> None:
        round = event.pit, round_of(event)
        self._in_pits.add(event.pit, event.at)
        self._in_rounds.add(round, event.at)
        before = self._sizes.get(round, 0)
        self._sizes[round] = before + 1
        if isinstance(event, RoundOpened):
            self._opened_last += before >= FEW
            if not before:
                self._just_opened.add(round)
        elif round in self._just_opened:
            self._just_opened.remove(round)
            self._opened_first += 1

    @property
    def is_backwards(self) -> bool:
        both = self._in_pits, self._in_rounds
        if self._opened_last > self._opened_first:
            return any(steps.fall_steadily(1) for steps in both)
        agree = all if self._opened_first else any
        return agree(steps.fall_steadily(FEW) for steps in both)

    @property
    def is_forwards(self) -> bool:
        rises = self._in_rounds.rises > self._in_rounds.falls
        return (rises or self._opened_first > self._opened_last) and not self.is_backwards


def run_backwards(events: Iterable[Event]) -> bool:
    """Reads only as many as it takes to be sure that they do not."""
    direction = _Direction()
    for number, event in enumerate(events, 1):
        direction.add(event)
        if number % EVENTS_PER_LOOK == 0 and (direction.is_forwards or number >= MOST_EVENTS):
            break
    return direction.is_backwards
