"""The holds that wait in one pit: how many, since when, and an alarm as each grows old."""

import time
from itertools import islice

from roundproof_ledger.store.head import Head
from roundproof_ledger.store.hold_index import HoldRow, count_waiting, waiting_holds
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import NO_TIMESTAMP, InstructionEntry
from roundproof_schemas.instructions import Instruction
from roundproof_services.alarms import raise_alarm

NAMED_HOLDS = 20
"""Each has a line of its own, at one time. A stranger can cause any number."""


class HoldMonitor:
    """It starts afresh when a worker takes the partition, so old holds are named again then."""

    def __init__(self, old_seconds: float) -> None:
        self.waiting = 0
        self.oldest_began_at: float | None = None
        self._old_seconds = old_seconds
        self._named_up_to = 0
        self._first_look = time.time()

    def count(self, store: Store, head: Head) -> None:
        self.waiting = count_waiting(store.sql, head.pit)
        oldest = next(waiting_holds(store.sql, head.pit), None)
        self.oldest_began_at = self._began_at(store, head, oldest) if oldest else None

    def raise_alarms(self, store: Store, head: Head) -> None:
        for row in list(islice(waiting_holds(store.sql, head.pit, self._named_up_to), NAMED_HOLDS)):
            if (age := time.time() - self._began_at(store, head, row)) < self._old_seconds:
                return
            self._named_up_to, latest = row.begun, store.entry(head, row.latest)
            if isinstance(latest, InstructionEntry):
                what = hold_in_words(latest.instruction)
                message = f"Pit {row.pit} has withheld for {age / 60:.0f} minutes {what}."
                raise_alarm("hold_old", message, pit=row.pit, seq=row.begun, hold=row.id)

    def _began_at(self, store: Store, head: Head, row: HoldRow) -> float:
        """By the broker's clock. A publisher could date a hold so that it never grew old."""
        landing = store.landing_at(head, row.begun)
        if landing and landing.arrived_ms != NO_TIMESTAMP:
            return landing.arrived_ms / 1000
        return self._first_look


def hold_in_words(latest: Instruction) -> str:
    return (
        f"{latest.withheld} {latest.currency} (minor units) of a "
        f"{'win' if latest.revision else 'refund'} of {latest.operator}/{latest.player} in round "
        f"{latest.round}, as hold {latest.hold}"
    )
