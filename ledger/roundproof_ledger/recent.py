"""Which rounds stay in memory. Any other is loaded from the store when an event names it."""

from collections import OrderedDict

from roundproof_ledger.trail import Trail

RoundKey = tuple[str, str]
"""The pit and the round."""

MAX_OPEN_ROUNDS = 10_000
MAX_FINISHED_ROUNDS = 32
MAX_FINISHED_EVENTS = 300_000


class RecentRounds:
    """Open rounds, and a few finished ones: late bets come in bursts."""

    def __init__(self) -> None:
        self.open: dict[RoundKey, Trail] = {}
        self._finished: OrderedDict[RoundKey, tuple[Trail, int]] = OrderedDict()
        self._finished_events = 0

    def take_finished(self, key: RoundKey) -> Trail | None:
        trail, events = self._finished.pop(key, (None, 0))
        self._finished_events -= events
        return trail

    def keep(self, key: RoundKey, trail: Trail) -> None:
        if trail.round.status == "open":
            self.open[key] = trail
            if len(self.open) > MAX_OPEN_ROUNDS:
                del self.open[next(iter(self.open))]
            return
        self.open.pop(key, None)
        self._finished[key] = trail, len(trail.round.known)
        self._finished_events += len(trail.round.known)
        while len(self._finished) > MAX_FINISHED_ROUNDS or (
            self._finished_events > MAX_FINISHED_EVENTS and len(self._finished) > 1
        ):
            self.take_finished(next(iter(self._finished)))
