"""The ledger that a console serves: a file, which may lean on volumes, or a location of them."""

import logging
import threading
import time
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from roundproof_ledger.errors import StoreAway
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.following import Following
from roundproof_ledger.volumes.locations import is_location
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.errors import BadInput, RoundproofError
from roundproof_services.console.opening.fetches import Fetches
from roundproof_services.console.opening.patience import ANSWER_SECONDS, Patience, PatientVolumes
from roundproof_services.console.problems import StoreTrouble

LOOK_SECONDS = 3.0
PITS_PER_SECOND = 10
"""A look asks once for each pit, so with many pits it comes more seldom."""
_log = logging.getLogger("roundproof.console")


class SealedUntil(NamedTuple):
    """The times of the pits' last events in a location, where any can be read."""

    earliest: datetime | None
    latest: datetime | None
    is_away: bool
    """Then there may be newer volumes."""


class LedgerPlace:
    """Threads may share it. Making one of a location reads where each pit ends."""

    def __init__(self, path: Path, *, with_cosigned: bool = False) -> None:
        self.path = path
        self._fetches: dict[str, Fetches] = {}
        self._following = None
        if is_location(path):
            volumes = self._fetches_of(str(path)).volumes
            self._following = Following(volumes, with_cosigned=with_cosigned)
        self._is_looking = self._has_failed = False
        self._stopping = threading.Event()

    @property
    def is_location(self) -> bool:
        return self._following is not None

    @property
    def address(self) -> str:
        """As --ledger takes it."""
        return self._fetches_of(str(self.path)).volumes.url if self._following else str(self.path)

    def reading(self, patience: Patience | None = None) -> AbstractContextManager[Store]:
        """Opening it fetches nothing."""
        opener = partial(self._volumes_for, patience or Patience())
        if self._following:
            return self._following.snapshot.reading(opener(str(self.path)))
        return Store.reading(self.path, opener=opener)

    def sealed_until(self) -> SealedUntil | None:
        if not (following := self._following):
            return None
        is_silent = self._is_looking and time.monotonic() - following.heard_at > ANSWER_SECONDS
        ends = following.snapshot.ends
        earliest, latest = (ends[0], ends[-1]) if ends else (None, None)
        return SealedUntil(earliest, latest, self._has_failed or is_silent)

    def stamp(self) -> list[tuple[float, int, int]]:
        """When it last changed, and more that changes with it. A location does not say when."""
        if self._following:
            return [(0, 0, hash(self._following.snapshot.image))]
        stamp = []
        for ending in "", "-wal":  # Readers too create the write-ahead log, but leave it empty.
            with suppress(OSError):
                if (status := Path(f"{self.path.resolve()}{ending}").stat()).st_size:
                    stamp.append((status.st_mtime, status.st_size, status.st_ino))
        return stamp

    def start(self) -> None:
        """From now on, a location's new volumes show by themselves."""
        if following := self._following:
            threading.Thread(target=self._follow, args=(following,), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _follow(self, following: Following) -> None:
        while not self._stopping.wait(max(LOOK_SECONDS, following.pit_count / PITS_PER_SECOND)):
            following.heard_at, self._is_looking = time.monotonic(), True
            try:
                following.look()
            except Exception as error:  # Whatever it is, the pages say so, and this goes on.
                if not self._has_failed:
                    _log.warning("%s", error, exc_info=not isinstance(error, RoundproofError))
                self._has_failed = True
            else:
                self._has_failed = False
            self._is_looking = False

    def _fetches_of(self, place: str) -> Fetches:
        if place not in self._fetches:
            self._fetches.setdefault(place, Fetches(Volumes.at(place)))
        return self._fetches[place]

    def _volumes_for(self, patience: Patience, place: str) -> Volumes:
        try:
            return PatientVolumes(self._fetches_of(place), patience)
        except BadInput as error:  # It is no fault of the request, and it names the location.
            raise StoreTrouble from StoreAway(str(error))
