"""All that is known of one ledger, and the next small piece of work on it.

The recent entries are read first, so that the board is soon of use. A second reading then goes
through the whole history, a slice at a time, and takes over when it has caught up.
"""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from roundproof_analysis.anomalies.anomaly import Anomaly
from roundproof_analysis.anomalies.damage import Damage
from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_ledger.errors import DamagedFile, NotLedger, UnknownVersion
from roundproof_ledger.store.round_lists import RoundFile
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError, Tampered
from roundproof_services.console.alarms.board import Alarm, AlarmBoard, worst_first
from roundproof_services.console.alarms.damage import DamagedEntries, HashPass
from roundproof_services.console.alarms.pit_alarms import PitAlarms
from roundproof_services.console.alarms.pit_ends import PitEnds

RECENT_ENTRIES = 100_000
NEW_ENTRIES_PER_STEP = 5_000
"""Of each pit, like the one before."""
OLD_ENTRIES_PER_STEP = 3_000
HASHES_PER_STEP = 2_000
PASS_AFTER_SECONDS = 1
PASS_ANYWAY_SECONDS = 600
"""A disk can spoil a file without anybody writing to it."""


class Reading:
    def __init__(self, recent_entries: int | None, ends: PitEnds) -> None:
        self.monitor = AnomalyMonitor(recent_entries, silence_of=ends.silence_of)
        self._file = RoundFile()
        self._pits: dict[str, PitAlarms] = {}

    def alarms(self) -> list[Alarm]:
        return [alarm for pit in self._pits.values() for alarm in pit.alarms()]

    def step(self, store: Store, entries: int) -> Iterator[Damage]:
        for seen in self.monitor.look(store, most_entries=entries):
            if isinstance(seen, Anomaly):
                self._of(seen.pit).add(seen)
            elif isinstance(seen, Damage):
                for round_id in seen.ended_rounds:
                    self._of(seen.pit).end(round_id)
                yield seen
            else:
                self._of(seen.entry.pit).take(seen)

    def _of(self, pit: str) -> PitAlarms:
        if pit not in self._pits:
            self._pits[pit] = PitAlarms(pit, self._file)
        return self._pits[pit]


class Survey:
    def __init__(self, store: Store, written_at: float) -> None:
        self.ends = PitEnds(store, written_at)
        self.has_caught_up = False
        self._ledger = None if store.has_flag("copy") else store.path
        self._shown = Reading(RECENT_ENTRIES, self.ends)
        self._history: Reading | None = None
        self._damaged = DamagedEntries()
        self._obstacles: dict[str, Alarm] = {}
        self._pass: HashPass | None = None
        self._pass_obstacles: dict[str, Alarm] = {}
        self._next_pass_obstacles: dict[str, Alarm] = {}
        self._pass_began = self._pass_ended = float("-inf")

    def close(self) -> None:
        self._damaged.close()
        for reading in filter(None, (self._shown, self._history)):
            reading.monitor.close()

    @property
    def is_behind(self) -> bool:
        return bool(self._shown.monitor.pits_behind)

    @property
    def has_work(self) -> bool:
        return self.is_behind or bool(self._history or self._pass)

    def board(self) -> AlarmBoard:
        obstacles = self._pass_obstacles | self._next_pass_obstacles | self._obstacles
        alarms = worst_first([*self._damaged.alarms(), *obstacles.values(), *self._shown.alarms()])
        skipped = tuple(self._shown.monitor.skipped.items())
        return AlarmBoard(alarms, self.is_behind, skipped, self._ledger)

    def step(self, store: Store, changed_at: float) -> None:
        if kept := self._damaged.after_repairs(store):  # What was passed over can now be read.
            self._damaged.close()
            self._damaged, self._pass, self._pass_began = kept, None, float("-inf")
            self._read_history()
        self._obstacles = self._sort_out(store, self._shown.step(store, NEW_ENTRIES_PER_STEP))
        if self.is_behind:
            return
        self.has_caught_up = True
        if self._shown.monitor.skipped and not self._history:
            self._read_history()
        if history := self._history:
            pits = history.monitor.pits_behind or self._shown.monitor.pits
            entries = OLD_ENTRIES_PER_STEP // (len(pits) or 1) + 1
            self._obstacles |= self._sort_out(store, history.step(store, entries))
            if not history.monitor.pits_behind:
                self._shown.monitor.close()
                self._shown, self._history = history, None
        self._check_hashes(store, changed_at)

    def _read_history(self) -> None:
        if self._history:
            self._history.monitor.close()
        self._history = Reading(None, self.ends)

    def _check_hashes(self, store: Store, changed_at: float) -> None:
        now = time.monotonic()
        rest = PASS_AFTER_SECONDS if changed_at >= self._pass_began else PASS_ANYWAY_SECONDS
        if not self._pass and now - self._pass_ended >= rest:
            self._pass, self._pass_began = HashPass(store), now
        if self._pass:
            found = self._pass.step(store, HASHES_PER_STEP)
            self._next_pass_obstacles |= self._sort_out(store, found)
            if self._pass.is_finished:
                self._pass_obstacles, self._next_pass_obstacles = self._next_pass_obstacles, {}
                self._pass, self._pass_ended = None, now

    def _sort_out(self, store: Store, found: Iterable[Damage]) -> dict[str, Alarm]:
        """Keeps the damaged entries, and gives whatever else is in the way of a pit."""
        obstacles = {}
        for pit, error, _ in found:
            if isinstance(error, Tampered) and error.pit and error.seq:
                self._damaged.add(store, error.pit, error.seq, error)
            else:
                obstacles[pit] = unreadable(error, store.path, pit)
        return obstacles


def unreadable(error: RoundproofError, ledger: Path | None, pit: str | None = None) -> Alarm:
    causes = {
        "gone": ledger and not ledger.exists(),
        "newer": isinstance(error, UnknownVersion),
        "damaged": isinstance(error, Tampered | DamagedFile | NotLedger),
    }
    cause = next((name for name, applies in causes.items() if applies), "other")
    return Alarm("ledger_unreadable", pit, (), cause, {"error": str(error)})
