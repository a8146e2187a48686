"""A partition's meters. All are repeated now and then: `roundproof_client.meters` says why."""

from collections import deque

from roundproof_client.meters import SWEEP_ENDS, SWEEP_STARTS
from roundproof_client.tails.landmarks import landmarks_header
from roundproof_client.unpacking.batches import Headers
from roundproof_ledger.codec import encode
from roundproof_ledger.store.store import Store
from roundproof_services.worker.kafka.log import Outgoing

OFFSETS_BETWEEN_SWEEPS = 1000
PITS_PER_TRANSACTION = 200
LANDMARK_OFFSETS = 10_000
"""Of the ledger topic: about the most that a new `LivePit` must read."""


class Sweeps:
    """A new owner starts with one, since it cannot know how long ago the last was."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: deque[str] = deque()
        self._offsets_to_go = 0
        self._landmarks: dict[str, tuple[int, Headers]] = {}

    def meter_of(self, pit: str, ledger_end: int) -> Outgoing | None:
        """Its landmarks may be a little old, since finding them costs a save and some reads."""
        head, meter = self._store.head(pit), meter_record(self._store, pit)
        if head is None or meter is None:
            return None
        if pit not in self._landmarks or ledger_end - self._landmarks[pit][0] > LANDMARK_OFFSETS:
            self._landmarks[pit] = ledger_end, landmarks_header(self._store, head)
        return Outgoing(*meter, self._landmarks[pit][1])

    def count(self, meters: int) -> None:
        """Of a transaction, whose commit marker takes an offset too."""
        self._offsets_to_go -= meters + 1

    def take(self, ledger_end: int) -> list[Outgoing]:
        """The next transaction's worth, or nothing if no sweep is due."""
        is_start = not self._waiting and self._offsets_to_go <= 0
        if is_start:
            self._waiting.extend(self._store.pits("pits"))
            self._offsets_to_go = max(OFFSETS_BETWEEN_SWEEPS, 4 * len(self._waiting))
        meters: list[Outgoing] = []
        while self._waiting:
            if meter := self.meter_of(self._waiting[0], ledger_end):
                if len(meters) == PITS_PER_TRANSACTION:
                    break  # Only here, so that the last part always has a record to mark.
                meters.append(meter)
            self._waiting.popleft()
        marks = [list(meter.headers) for meter in meters]
        if meters and is_start:
            marks[0].append(SWEEP_STARTS)
        if meters and not self._waiting:
            marks[-1].append(SWEEP_ENDS)
        return [meter._replace(headers=mark) for meter, mark in zip(meters, marks, strict=True)]


def meter_record(store: Store, pit: str) -> tuple[bytes, bytes] | None:
    head = store.head(pit)
    meter = store.meter(head) if head else None
    return (pit.encode(), encode(meter)) if meter else None
