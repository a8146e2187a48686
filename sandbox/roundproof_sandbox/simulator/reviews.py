"""The officers' review of holds, a little after each begins."""

from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import cycle

from roundproof_sandbox.simulator.signing import Action, resolution
from roundproof_schemas.instructions import Instruction

REVIEW_TIME = timedelta(minutes=3)
"""Longer than a round, so whatever amends it has come by then."""
_FINDINGS: tuple[Action | None, ...] = "release", None, "forfeit", "release"
"""Taken in turn. A hold with None is left waiting, for the user to resolve."""


class Reviews:
    def __init__(self) -> None:
        self._findings = cycle(_FINDINGS)
        self._queue: deque[tuple[datetime, str, Action]] = deque()
        self._latest: dict[str, Instruction] = {}
        """By hold, for those in the queue."""

    def note(self, holds: Iterable[Instruction], now: datetime) -> None:
        for held in holds:
            if held.hold in self._latest:
                self._latest[held.hold] = held
            elif held.hold == held.id and (action := next(self._findings)):
                self._latest[held.id] = held
                self._queue.append((now + REVIEW_TIME, held.id, action))

    def due_by(self, now: datetime) -> Iterator[bytes]:
        while self._queue and self._queue[0][0] <= now:
            at, hold, action = self._queue.popleft()
            if (held := self._latest.pop(hold)).withheld:  # A void leaves nothing to review.
                yield resolution(held, action, at)
