"""How recent an archive is. Its entries cannot tell a quiet pit from an archiver that has stopped.

So an archiver that follows the topic keeps a small file beside the archive, with the latest time
before which it has every committed entry. It is a hint for the console, and no part of the ledger.
"""

import logging
import time
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from roundproof_schemas.fields import utc_text

LOOK_SECONDS = 1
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
    def __init__(self, ledger: Path) -> None:
        self._path = _beside(ledger)
        self._goal: tuple[datetime, Mapping[int, int]] | None = None
        self._looked_at = -float("inf")
        self._has_warned = False

    @property
    def wants_ends(self) -> bool:
        return self._goal is None and time.monotonic() - self._looked_at > LOOK_SECONDS

    def aim_at(self, asked_at: datetime, ends: Mapping[int, int]) -> None:
        self._goal, self._looked_at = (asked_at, ends), time.monotonic()

    def committed(self, positions: Mapping[int, int]) -> None:
        if self._goal and all(positions[at] >= end for at, end in self._goal[1].items()):
            self._write(self._goal[0])
            self._goal = None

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


def _beside(ledger: Path) -> Path:
    return Path(f"{ledger.resolve()}-fresh")
