"""A sender's wait for the archive."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from aiokafka import ConsumerRecord
from prometheus_client import Gauge

from roundproof_client.wallets.archive_gate import ArchiveGate
from roundproof_services.alarms import raise_alarm
from roundproof_services.delivery.sequencing import CheckedRecord

_waited = Gauge(
    "roundproof_delivery_archive_wait_seconds",
    "How long the next instruction has waited for the archive.",
    ["operator", "partition"],
)


class ArchiveWait:
    """For one partition of one operator, or for what it has set aside."""

    def __init__(self, archive: Path, operator: str, partition: int | str) -> None:
        self._operator = operator
        self._gate = gate = ArchiveGate(archive, operator)
        _waited.labels(operator, partition).set_function(lambda: gate.waited_seconds)

    async def until_archived(self, due: CheckedRecord, fetched: Sequence[ConsumerRecord]) -> None:
        """Raises `NotArchived` if it never will be."""
        if self._gate.has_seen(due.value):
            return
        following = [each.value or b"" for each in fetched if each.offset > due.offset]
        while not await asyncio.to_thread(self._gate.holds, due.value, following):
            if message := self._gate.stall():
                raise_alarm("archive_stalled", message, operator=self._operator)
            await asyncio.sleep(self._gate.retry_seconds)
