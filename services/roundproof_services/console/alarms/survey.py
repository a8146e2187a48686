"""All that is known of one ledger, and the next small piece of work on it.

The recent entries are read first, so that the board is soon of use. A second reading then goes
through the whole history, a slice at a time, and takes over when it has caught up. Of volumes it
reads only the days that an alarm can last.
"""

import time
from collections.abc import Iterable
from pathlib import Path

from roundproof_analysis.anomalies.damage import Damage
from roundproof_ledger.errors import (
    DamagedFile,
    NotLedger,
    UnknownVersion,
    VolumeDamaged,
    VolumeMissing,
)
from roundproof_ledger.store.bookmarks import has_bookmarks
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError, Tampered
from roundproof_services.console.alarms.board import Alarm, AlarmBoard, worst_first
from roundproof_services.console.alarms.damage import DamagedEntries, HashPass
from roundproof_services.console.alarms.gaps import alarm_of
from roundproof_services.console.alarms.pit_ends import PitEnds
from roundproof_services.console.alarms.reading import Reading
from roundproof_services.console.problems import StoreTrouble

RECENT_ENTRIES = 100_000
NEW_ENTRIES_PER_STEP = 5_000
"""Of each pit, like the one before."""
OLD_ENTRIES_PER_STEP = 3_000
SEALED_ENTRIES_PER_STEP = 5_000
"""In place of that. It is about what the first three reads of volumes fetch."""
HASHES_PER_STEP = 2_000
PASS_AFTER_SECONDS = 1
PASS_ANYWAY_SECONDS = 600
"""A disk can spoil a file without anybody writing to it."""
STORE_AWAY = Alarm(
    "ledger_unreadable", None, ("store",), "store_away", {"error": "its volumes cannot be reached"}
)


class Survey:
    def __init__(self, store: Store, written_at: float) -> None:
        self.ends = PitEnds(store, written_at) if store.has_every_round else None
        """None of a location, whose pits never go back and whose silence means nothing."""
        self.has_caught_up = False
        self._shown = Reading(RECENT_ENTRIES, self.ends)
        self._history: Reading | None = None
        self._damaged = DamagedEntries()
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
        return self._shown.is_behind

    @property
    def has_work(self) -> bool:
        return self.is_behind or bool(self._history or self._pass)

    def board(self) -> AlarmBoard:
        obstacles = self._pass_obstacles | self._next_pass_obstacles
        gaps: list[Alarm] = []
        for reading in filter(None, (self._shown, self._history)):
            obstacles |= reading.obstacles
            gaps += [*reading.window.gaps.alarms(), *[STORE_AWAY] * reading.is_cut_off]
        unread = {alarm.id: alarm for alarm in (*obstacles.values(), *gaps)}
        alarms = worst_first([*self._damaged.alarms(), *unread.values(), *self._shown.alarms()])
        skipped = tuple(self._shown.skipped.items())
        return AlarmBoard(alarms, self.is_behind, skipped)

    def step(self, store: Store, changed_at: float) -> None:
        if kept := self._damaged.after_repairs(store):  # What was passed over can now be read.
            self._damaged.close()
            self._damaged, self._pass, self._pass_began = kept, None, float("-inf")
            self._read_history()
        elif (self._history or self._shown).window.gaps.has_been_mended(store):
            self._read_history()
        shown = self._shown
        if store.has_every_round or not shown.is_resting:  # A file's new entries need no store.
            shown.obstacles = self._sort_out(store, shown.step(store, NEW_ENTRIES_PER_STEP))
        if self.is_behind:
            return
        self.has_caught_up = True
        if self._shown.skipped and not self._history:
            self._read_history()
        if (history := self._history) and not history.is_resting:
            pits = history.monitor.pits_behind or self._shown.monitor.pits
            most = SEALED_ENTRIES_PER_STEP if has_bookmarks(store.sql) else OLD_ENTRIES_PER_STEP
            entries = most // (len(pits) or 1) + 1
            history.obstacles = self._sort_out(store, history.step(store, entries))
            if self._is_stuck_in_volumes(history) and not history.is_behind:
                history.rest()
            elif not (history.is_behind or history.is_cut_off):
                self._shown.monitor.close()
                self._shown, self._history = history, None
        if store.has_every_round:
            self._check_hashes(store, changed_at)

    def _is_stuck_in_volumes(self, history: Reading) -> bool:
        """Where the first reading is not, which must then go on checking new play."""
        stuck = (pit for pit, alarm in history.obstacles.items() if "file" in alarm.details)
        return any(pit not in self._shown.obstacles for pit in stuck)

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
    if isinstance(error, StoreTrouble):
        return STORE_AWAY
    if isinstance(error, VolumeDamaged | VolumeMissing):
        return alarm_of(error, pit)
    causes = {
        "gone": ledger and not ledger.exists(),
        "newer": isinstance(error, UnknownVersion),
        "damaged": isinstance(error, Tampered | DamagedFile | NotLedger),
    }
    cause = next((name for name, applies in causes.items() if applies), "other")
    return Alarm("ledger_unreadable", pit, (), cause, {"error": str(error)})
