"""Reading the ledger topic into an open archive: up to now, or for as long as it runs."""

import logging
import time
from collections.abc import Callable

from roundproof_client.reader import TopicReader
from roundproof_ledger.sources import Progress
from roundproof_schemas.errors import Unfinished
from roundproof_services.archiver.archive import Archive
from roundproof_services.archiver.freshness import FreshnessFile
from roundproof_services.monitoring import Heartbeat
from roundproof_services.topic_checks import CHECK_SECONDS

_log = logging.getLogger("roundproof.archiver")


def catch_up(archive: Archive, reader: TopicReader, every: float, progress: Progress) -> None:
    for partition, end in reader.ends().items():
        archive.followers[partition].check_length(end)
    committed_at = time.monotonic()
    for records in reader.catch_up():
        archive.take(records)
        progress(len(records))
        if time.monotonic() - committed_at > every:
            archive.commit()
            committed_at = time.monotonic()
    for follower in archive.followers:
        follower.check_compared()
    archive.check_nothing_waits()
    archive.commit()


def follow(
    archive: Archive,
    reader: TopicReader,
    every: float,
    heartbeat: Heartbeat,
    check: Callable[[], bool],
    freshness: FreshnessFile,
) -> None:
    committed_at, checked_at, reading = time.monotonic(), 0.0, _Reading(reader)
    while True:
        archive.take(reader.poll())
        if time.monotonic() - committed_at > every:
            archive.commit()
            freshness.committed(reader)
            committed_at = time.monotonic()
        if time.monotonic() - checked_at > CHECK_SECONDS:
            if check() and reading.is_going_on():
                heartbeat.beat()
            checked_at = time.monotonic()


class _Reading:
    """A broker may answer for the topic and yet give none of one partition's records."""

    def __init__(self, reader: TopicReader) -> None:
        self._reader = reader
        self._behind_at: dict[int, int] = {}

    def is_going_on(self) -> bool:
        """Whether each partition that had records waiting at the last call has moved since."""
        try:
            ends, positions = self._reader.ends(), self._reader.positions()
        except Unfinished as error:
            _log.warning("%s", error)
            return False
        has_moved = all(positions[at] != was for at, was in self._behind_at.items())
        self._behind_at = {at: now for at, now in positions.items() if now < ends[at]}
        return has_moved
