"""A location as it grows, for whoever opens it too often to list it each time."""

import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple

from roundproof_ledger.codec import decode_at
from roundproof_ledger.errors import NoVolumes, VolumeDamaged, VolumeMissing
from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.store import database
from roundproof_ledger.store.letting_go import stand_at
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.cosigned import newest_numbers
from roundproof_ledger.volumes.location_store import FETCHING_THREADS, LocationStore
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.entries import EventEntry, ResultEntry
from roundproof_schemas.errors import Tampered

LOOKS_PER_LISTING = 20
"""Most looks ask only for each pit's next manifest, which would miss one after a gap."""
Fault = VolumeDamaged | VolumeMissing


class _End(NamedTuple):
    older: PitVolumes
    at: datetime | None
    """Of its last event, where that can be read."""
    cosigned: tuple[int, ...] = ()
    """The numbers of its newest notes."""


class Snapshot(NamedTuple):
    """Opening it fetches nothing."""

    image: bytes
    faults: Mapping[str, Fault]
    ends: list[datetime]
    """The time of each pit's last event, earliest first."""
    cosigned: Mapping[str, tuple[int, ...]]

    @contextmanager
    def reading(self, volumes: Volumes) -> Iterator[LocationStore]:
        with database.plain_errors("A temporary file"):
            store = LocationStore(volumes, self.image)
            store.faults.update(self.faults)
            store.cosigned = self.cosigned
            with closing(store.sql):
                yield store


class Following:
    """One thread looks, and any may read the snapshot. A look may raise `StoreAway`."""

    def __init__(self, volumes: Volumes, *, with_cosigned: bool = False) -> None:
        self._volumes, self._with_cosigned = volumes, with_cosigned
        self._ends: dict[str, _End] = {}
        self._faults: dict[str, Fault] = {}
        self._looks = 0
        self.heard_at = time.monotonic()
        if not (pits := volumes.pits()):
            raise NoVolumes(volumes.url)
        with ThreadPoolExecutor(FETCHING_THREADS) as pool:
            self._take(pits, pool.map(self._look_at, pits))
        self.snapshot = self._snapshot()

    @property
    def pit_count(self) -> int:
        return len(self._ends.keys() | self._faults.keys())

    def look(self) -> None:
        self._looks, self.heard_at = self._looks + 1, time.monotonic()
        pits, ends = sorted({*self._volumes.pits(), *self._ends}), dict(self._ends)
        try:
            self._take(pits, map(self._look_at, pits))
        finally:
            if self._ends != ends or self._faults.keys() != self.snapshot.faults.keys():
                self.snapshot = self._snapshot()
            elif self._faults:  # An error that is raised again and again gathers tracebacks.
                self.snapshot = self.snapshot._replace(faults=dict(self._faults))

    def _take(self, pits: list[str], found: Iterable[_End | Fault | None]) -> None:
        for pit, end in zip(pits, found, strict=True):
            self.heard_at = time.monotonic()
            self._faults.pop(pit, None)
            if isinstance(end, _End):
                self._ends[pit] = end
            elif end:
                self._faults[pit] = end

    def _look_at(self, pit: str) -> _End | Fault | None:
        """At its notes first, so that none covers more than the end that is then found."""
        cosigned = self._cosigned_of(pit) if self._with_cosigned else ()
        end = self._end_of(pit)
        return end._replace(cosigned=cosigned) if isinstance(end, _End) else end

    def _cosigned_of(self, pit: str) -> tuple[int, ...]:
        if (known := self._ends.get(pit)) and self._looks % LOOKS_PER_LISTING:
            following = names.note_of(pit, max(known.cosigned, default=0) + 1)
            if self._volumes.location.size_of(following) is None:
                return known.cosigned
        return tuple(newest_numbers(self._volumes, pit))

    def _end_of(self, pit: str) -> _End | Fault | None:
        volumes, known = self._volumes, self._ends.get(pit)
        number = known.older.bookmark.volume if known else 0
        if known and pit not in self._faults and self._looks % LOOKS_PER_LISTING:
            following = names.file_of(pit, number + 1, names.MANIFEST)
            if volumes.location.size_of(following) is None:
                return known
        try:
            latest = volumes.finished(pit, volumes.highest(pit))
            if known and (latest is None or latest.bookmark.volume < number):
                return VolumeMissing(known.older.url)  # Never go back to an earlier end.
            if latest is None or (known and latest.bookmark == known.older.bookmark):
                return known
            if known and volumes.sealed(pit, number).bookmark != known.older.bookmark:
                return VolumeDamaged(known.older.url, "is not the manifest that was there before")
            older = PitVolumes(volumes, pit, latest.bookmark)
            older.root(older.last)  # It fetches the state, and keeps it.
        except (VolumeDamaged, VolumeMissing) as fault:
            return fault
        # Another one, so that the block that it reads is not kept.
        return _End(older, _time_of(PitVolumes(volumes, pit, latest.bookmark)))

    def _snapshot(self) -> Snapshot:
        ends = [end for pit, end in self._ends.items() if pit not in self._faults]
        times = sorted(end.at for end in ends if end.at)
        cosigned = {end.older.pit: end.cosigned for end in ends}
        with database.plain_errors("A temporary file"):
            store = LocationStore(self._volumes)
            with closing(store.sql):
                for older, *_ in ends:
                    stand_at(store, older)
                    store.keep_note(older.pit, older.manifest.checkpoint)
                store.sql.execute("COMMIT")
                return Snapshot(store.sql.serialize(), dict(self._faults), times, cosigned)


def _time_of(older: PitVolumes) -> datetime | None:
    """By its arrival where that is known, since a date may be wrong."""
    with suppress(Tampered, VolumeMissing):
        entry = decode_at(older.data(older.last), older.pit, older.last)
        if isinstance(entry, ResultEntry):
            entry = decode_at(older.data(entry.cause), older.pit, entry.cause)
        if isinstance(entry, EventEntry):
            if entry.arrived_ms and 0 < entry.arrived_ms < time.time() * 1000:
                return datetime.fromtimestamp(entry.arrived_ms / 1000, UTC)
            return RecordedEvent(entry).event.at
    return None
