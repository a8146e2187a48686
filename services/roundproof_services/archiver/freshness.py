"""How recent an archive is. Its entries cannot tell a quiet pit from an archiver that has stopped.

So an archiver that follows the topic keeps a small file beside the archive, with the latest time
before which it has every committed entry. It is a hint for the console, and no part of the ledger.
"""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from roundproof_client.reader import TopicReader
from roundproof_client.transactions import Ends
from roundproof_schemas.errors import Unfinished
from roundproof_schemas.fields import utc_text
from roundproof_services.transaction_monitor import TransactionMonitor

BEHIND_AFTER = timedelta(seconds=10)


class Freshness(NamedTuple):
    is_behind: bool
    whole_until: datetime | None = None
    """Of one that is behind, if any archiver has said."""


def freshness_of(ledger: Path) -> Freshness:
    try:
        until = datetime.fromisoformat(_beside(ledger).read_text("ascii").strip())
        is_behind = abs(datetime.now(UTC) - until) > BEHIND_AFTER
    except (OSError, ValueError, TypeError):
        return Freshness(is_behind=True)
    return Freshness(is_behind, until if is_behind else None)


class FreshnessFile:
    def __init__(self, ledger: Path, topic: TransactionMonitor) -> None:
        self._path, self._topic = _beside(ledger), topic
        self._goal: tuple[datetime, Mapping[int, Ends]] | None = None
        """It is kept until it is reached, or an archiver under load would never reach one."""
        self._written: datetime | None = None
        self._has_warned = False

    def committed(self, reader: TopicReader) -> None:
        """Call this when all that `reader` has given is in the archive."""
        if self._goal is None and (asked_at := self._topic.asked_at) and asked_at != self._written:
            self._goal = asked_at, self._topic.ends
        if self._goal and _has_reached(reader, self._goal[1]):
            self._written, self._goal = self._goal[0], None
            self._write(self._written)

    def _write(self, until: datetime) -> None:
        aside = self._path.with_name(f".{self._path.name}.new")
        try:
            aside.write_text(utc_text(until) + "\n")
            aside.replace(self._path)
        except OSError as error:  # A hint must not stop the archive.
            if not self._has_warned:
                log = logging.getLogger("roundproof.archiver")
                log.warning("%s cannot be written: %s.", self._path, error.strerror)
            self._has_warned = True


def _has_reached(reader: TopicReader, ends: Mapping[int, Ends]) -> bool:
    """A reader that has lost a partition's leader may not know its position."""
    try:
        positions = reader.positions()
    except Unfinished:
        return False
    return all((positions[at] or 0) >= end.committed for at, end in ends.items())


def _beside(ledger: Path) -> Path:
    return Path(f"{ledger.resolve()}-fresh")
