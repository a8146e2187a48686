"""Whether a partition is waiting for volumes, for its alarm, its metric and `/ready`."""

import logging
import time

from roundproof_services.alarms import raise_alarm

SLOW_SECONDS = 2
"""A fetch that takes longer counts as a wait."""
RETRY_SECONDS = 2
ALARM_SECONDS = 60
_log = logging.getLogger("roundproof.worker")


class VolumeWait:
    def __init__(self, partition: int) -> None:
        self.since: float | None = None
        self._partition = partition
        self._alarmed_at: dict[str, float] = {}

    @property
    def seconds(self) -> float:
        return 0 if (since := self.since) is None else time.monotonic() - since

    def note(self, what: str, trouble: Exception | None = None) -> None:
        """Without `trouble`, the store is only slow so far."""
        now, kind = time.monotonic(), type(trouble).__name__
        self.since = self.since or now
        if kind not in self._alarmed_at or now - self._alarmed_at[kind] > ALARM_SECONDS:
            self._alarmed_at[kind] = now
            cause = trouble or "The store of volumes is slow to answer."
            message = f"{cause} Partition {self._partition} needs {what}, and waits."
            raise_alarm("volumes_away", message, partition=self._partition)

    def end(self) -> None:
        if self.since is not None:
            _log.info("Partition %d has what it needed from volumes.", self._partition)
            self.since = None
            self._alarmed_at.clear()
