"""One reading of the ledger, from some start to its end as that grows, and the alarms in it."""

import time
from collections.abc import Iterator

from roundproof_analysis.anomalies.anomaly import Anomaly
from roundproof_analysis.anomalies.damage import Damage
from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_ledger.store.store import Store
from roundproof_ledger.store.temporary.round_lists import RoundFile
from roundproof_services.console.alarms.board import Alarm
from roundproof_services.console.alarms.pit_alarms import PitAlarms
from roundproof_services.console.alarms.pit_ends import PitEnds
from roundproof_services.console.alarms.window import Window
from roundproof_services.console.problems import StillFetching, StoreTrouble

STORE_RETRY_SECONDS = 3


class Reading:
    def __init__(self, recent_entries: int | None, ends: PitEnds | None) -> None:
        """Without `ends`, only play ages an open round: its close may just be unsealed."""
        self.window = Window(recent_entries)
        self.monitor = (
            AnomalyMonitor(self.window, silence_of=ends.silence_of)
            if ends
            else AnomalyMonitor(self.window, seconds=lambda: 0)
        )
        self.obstacles: dict[str, Alarm] = {}
        self.is_fetching = self.is_cut_off = False
        self._rests_until = float("-inf")
        self._file = RoundFile()
        self._pits: dict[str, PitAlarms] = {}

    @property
    def skipped(self) -> dict[str, int]:
        return self.window.within(self.monitor.skipped)

    @property
    def is_behind(self) -> bool:
        return self.is_fetching or bool(self.monitor.pits_behind)

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rests_until

    def rest(self) -> None:
        """What the store could not give is not asked for again at once."""
        self._rests_until = time.monotonic() + STORE_RETRY_SECONDS

    def alarms(self) -> list[Alarm]:
        return [alarm for pit in self._pits.values() for alarm in pit.alarms()]

    def step(self, store: Store, entries: int) -> Iterator[Damage]:
        self.is_fetching = self.is_cut_off = False
        for seen in self.monitor.look(store, most_entries=entries):
            if isinstance(seen, Anomaly):
                self._of(seen.pit).add(seen)
            elif isinstance(seen, Damage):
                for round_id in seen.ended_rounds:
                    self._of(seen.pit).end(round_id)
                if isinstance(seen.error, StillFetching):
                    self.is_fetching = True
                elif isinstance(seen.error, StoreTrouble):
                    self.is_cut_off = True
                    self.rest()
                else:
                    yield seen
            else:
                self._of(seen.entry.pit).take(seen)

    def _of(self, pit: str) -> PitAlarms:
        if pit not in self._pits:
            self._pits[pit] = PitAlarms(pit, self._file)
        return self._pits[pit]
