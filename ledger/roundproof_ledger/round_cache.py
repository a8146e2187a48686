"""Where a round's state is between its events. Any of it can be loaded from the ledger again.

Most rounds open, close, and are never named again, so they are simply forgotten. But loading a
round costs as much as its length, so one that had to be loaded is not forgotten a second time:
when memory is short it moves to a temporary file. Republishing, or late bets in any order, then
costs the same for each event, however many rounds they rotate among.
"""

from collections import OrderedDict
from collections.abc import Iterator

from roundproof_ledger.recorded import RuleSets
from roundproof_ledger.store.temporary.spill import LoadedRound, RoundKey, Spill

MAX_OPEN_ROUNDS = 10_000
MAX_FINISHED_ROUNDS = 32
MAX_FINISHED_BYTES = 200 << 20
MAX_RELOADED_BYTES = 40 << 20
BYTES_PER_ROUND, BYTES_PER_FACT = 4000, 450
"""Roughly, beside its events' text. A fact is an event's id or a player's link."""
RESTORED_PER_KEPT = 31
USES_PER_SPILL = 1_000_000
"""Then the temporary file starts afresh, so that it does not grow for ever."""


class _LeastRecent:
    """Rounds in the order of their last use, with the memory that they take."""

    def __init__(self) -> None:
        self.rounds: OrderedDict[RoundKey, tuple[LoadedRound, int]] = OrderedDict()
        self.size = 0

    def add(self, key: RoundKey, loaded: LoadedRound) -> None:
        facts = len(loaded.round.known) + len(loaded.links.last_of_player)
        size = BYTES_PER_ROUND + facts * BYTES_PER_FACT + loaded.text_bytes
        self.rounds[key] = loaded, size
        self.size += size

    def take(self, key: RoundKey) -> LoadedRound | None:
        loaded, size = self.rounds.pop(key, (None, 0))
        self.size -= size
        return loaded

    def take_oldest(self) -> tuple[RoundKey, LoadedRound]:
        key, (loaded, size) = self.rounds.popitem(last=False)
        self.size -= size
        return key, loaded

    def holds_over(self, size: int) -> bool:
        """The newest stays, however large: late bets come in bursts."""
        return self.size > size and len(self.rounds) > 1


class RoundCache:
    def __init__(self) -> None:
        self.open: OrderedDict[RoundKey, LoadedRound] = OrderedDict()
        self._finished = _LeastRecent()
        self._reloaded = _LeastRecent()
        self._spill: Spill | None = None
        self._restored: RoundKey | None = None
        self._uses = 0

    def __contains__(self, key: RoundKey) -> bool:
        """Whether it is in memory."""
        return key in self.open or key in self._finished.rounds or key in self._reloaded.rounds

    def take(self, key: RoundKey) -> LoadedRound | None:
        """One that is in memory. Give it back with `keep`."""
        return self.open.pop(key, None) or self._finished.take(key) or self._reloaded.take(key)

    def keep(self, key: RoundKey, loaded: LoadedRound) -> None:
        self.open.pop(key, None)
        if loaded.round.status == "open":
            self.open[key] = loaded
            if len(self.open) > MAX_OPEN_ROUNDS:
                oldest, loaded = self.open.popitem(last=False)
                loaded.was_loaded = True
                self._keep_reloaded(oldest, loaded)
        elif loaded.was_loaded or loaded.round.holds:  # A hold's resolution will name it again.
            loaded.was_loaded = True
            self._keep_reloaded(key, loaded)
        else:
            finished = self._finished
            finished.add(key, loaded)
            while len(finished.rounds) > MAX_FINISHED_ROUNDS or finished.holds_over(
                MAX_FINISHED_BYTES
            ):
                finished.take_oldest()

    def restore(self, key: RoundKey, rule_sets: RuleSets) -> bool:
        """Bring it back into memory from the temporary file, if it is there."""
        loaded = self._spill.restore(key, rule_sets) if self._spill else None
        if loaded:
            self._restored = key
            self.keep(key, loaded)
        return loaded is not None

    def make_room(self) -> Iterator[None]:
        """In short steps."""
        if self._spill and self._uses > USES_PER_SPILL:
            self._start_afresh()
        while self._reloaded.holds_over(MAX_RELOADED_BYTES):
            self._spill = self._spill or Spill()
            yield from self._spill.put(*self._reloaded.take_oldest())

    def _keep_reloaded(self, key: RoundKey, loaded: LoadedRound) -> None:
        """One that is just back from the file is usually the first to leave again.

        Otherwise, when too many rounds take turns, each would push out the one that is needed next.
        """
        self._reloaded.add(key, loaded)
        self._uses += 1
        if key == self._restored and loaded.text_bytes:
            self._restored = None
            if self._uses % RESTORED_PER_KEPT:
                self._reloaded.rounds.move_to_end(key, last=False)

    def _start_afresh(self) -> None:
        """Rounds that were ever loaded may have facts in the old file, so they go with it."""
        self.open = OrderedDict(each for each in self.open.items() if not each[1].was_loaded)
        self._reloaded, self._spill, self._uses = _LeastRecent(), None, 0
