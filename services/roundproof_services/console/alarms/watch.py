"""Watching the ledger in the background, so that the overview only has to show what was found."""

import logging
import threading
from collections.abc import Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from roundproof_analysis.anomalies.anomaly import Anomaly
from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError

RECENT_ENTRIES = 100_000
"""Of each pit, at start-up."""
KEPT = 50
ROUNDS_KEPT = 200
POLL_SECONDS = 2
_ROUND_AFTER_ROUND = ("factory_order", "deal_repeated", "cards_carried_over", "debit_reused")


class Sighting(NamedTuple):
    """The latest anomaly of some trouble, and the latest of all the rounds that it has touched."""

    anomaly: Anomaly
    rounds: list[str]
    total: int


@dataclass(frozen=True, slots=True)
class AlarmBoard:
    """The alarms at one moment."""

    latest: Sequence[Sighting] = ()
    """Newest first."""
    is_whole: bool = False
    """False while part of the ledger has not been looked at."""
    version: int = 0

    @property
    def count(self) -> int:
        return len(self.latest)


class AlarmWatch:
    def __init__(self, ledger: Path) -> None:
        self.board = AlarmBoard()
        self._ledger = ledger
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def problems(self) -> list[str]:
        return [] if self._thread.is_alive() else ["it has stopped watching for anomalies"]

    def _watch(self) -> None:
        with closing(AnomalyMonitor(RECENT_ENTRIES)) as monitor:
            while not self._stopping.is_set():
                try:
                    with Store.reading(self._ledger) as store:
                        latest = with_newer(list(self.board.latest), monitor.poll(store))
                    self.board = AlarmBoard(latest, True, self.board.version + 1)
                except RoundproofError as error:
                    logging.getLogger("roundproof.console").warning("%s", error)
                self._stopping.wait(POLL_SECONDS)


def with_newer(shown: list[Sighting], anomalies: list[Anomaly]) -> list[Sighting]:
    """A long run gives an anomaly for every round, which would push all others off the page."""
    by_trouble = {_trouble(each.anomaly): each for each in reversed(shown)}
    for anomaly in anomalies:
        before = by_trouble.pop(trouble := _trouble(anomaly), Sighting(anomaly, [], 0))
        rounds = [*before.rounds, *anomaly.rounds][-ROUNDS_KEPT:]
        by_trouble[trouble] = Sighting(anomaly, rounds, before.total + len(anomaly.rounds))
    return list(reversed(by_trouble.values()))[:KEPT]


def _trouble(anomaly: Anomaly) -> Hashable:
    if anomaly.kind not in _ROUND_AFTER_ROUND:
        return id(anomaly)
    return anomaly.kind, anomaly.pit, anomaly.details.get("table"), anomaly.details.get("operator")
