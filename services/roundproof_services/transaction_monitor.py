"""Noticing an open transaction on a topic that workers write, since its readers only go quiet."""

import logging
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import Self

from roundproof_client.connection.clients import GroupAdmin
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import Topic
from roundproof_client.transactions import Ends, ends_of
from roundproof_schemas.errors import RoundproofError
from roundproof_services.blockages import LONG_TRANSACTION_SECONDS, Blockage, BlockageAlarms

POLL_SECONDS = 1
WORKER_TRANSACTION_SECONDS = 30
"""A worker's default `--transaction-timeout`."""
_log = logging.getLogger("roundproof")


class TransactionMonitor:
    """It has a thread of its own, so it goes on while its readers are parked or busy."""

    def __init__(self, cluster: Cluster, topic: Topic) -> None:
        self.ends: dict[int, Ends] = {}
        """By partition, at the last poll."""
        self.asked_at: datetime | None = None
        """When that poll began. It is set after `ends`, so read it first."""
        self._blockages: dict[int, Blockage] = {}
        """By partition: each transaction that has raised an alarm and is still open."""
        self._cluster = cluster
        self._topic = topic
        self._alarms = BlockageAlarms(cluster, WORKER_TRANSACTION_SECONDS, topic.name)
        self._first_seen: dict[tuple[int, int], float] = {}
        """By the partition and offset at which an open transaction starts."""
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()

    def blocked_seconds(self, partition: int) -> float:
        blockage = self._blockages.get(partition)
        return blockage.seconds if blockage else 0

    def problems(self) -> list[str]:
        return [
            f"partition {at} of {self._topic.name} waits for an open transaction at offset {offset}"
            for at, (offset, _) in self._blockages.items()
        ]

    def _run(self) -> None:
        ask = partial(ends_of, topic=self._topic)
        with closing(GroupAdmin(self._cluster)) as kafka:
            while not self._stopping.is_set():
                try:
                    asked_at, self.ends = datetime.now(UTC), kafka.call(ask)
                    self.asked_at = asked_at
                    self._check()
                except RoundproofError as error:
                    _log.warning("Open transactions could not be listed: %s", error)
                self._stopping.wait(POLL_SECONDS)

    def _check(self) -> None:
        now = time.monotonic()
        starts = [(at, end.committed) for at, end in self.ends.items() if end.is_blocked]
        self._first_seen = {start: self._first_seen.get(start, now) for start in starts}
        alarmed: dict[int, Blockage] = {}
        for (partition, offset), since in self._first_seen.items():
            blockage = Blockage(offset, now - since)
            is_long = blockage.seconds > LONG_TRANSACTION_SECONDS
            if is_long and self._alarms.is_news(partition, blockage):
                self._alarms.check(partition, blockage)
            if not self._alarms.is_news(partition, blockage):
                alarmed[partition] = blockage
        self._blockages = alarmed
