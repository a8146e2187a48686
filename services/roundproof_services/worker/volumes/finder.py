"""Finding the latest trusted volume of each pit of one partition.

It first asks about every pit, those that the file lacks included. After that it only asks whether
the next manifest exists, and only of pits with entries that no volume holds. It stops each look at
its second "no", so its requests do not grow with the number of pits.
"""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from math import sqrt

from roundproof_client.connection.clients import home_of
from roundproof_ledger.errors import StoreAway
from roundproof_ledger.store.letting_go import Handover
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.documents import Bookmark
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_schemas.entries import SourcePartition
from roundproof_schemas.errors import RoundproofError
from roundproof_services.alarms import Alarm, raise_alarm
from roundproof_services.worker.threads import in_background
from roundproof_services.worker.volumes.waiting import ALARM_SECONDS

LOOK_SECONDS = 1
MISSES_PER_LOOK = 2
SURVEY_THREADS = 8


class Finder:
    def __init__(
        self, trusted: TrustedVolumes, source: SourcePartition, known: dict[str, Bookmark]
    ) -> None:
        """`known` has the volumes that the file leans on."""
        self.sizes: Mapping[str, int] = {}
        """Of the file's pits. Its owner keeps them up to date."""
        self.found: dict[str, Handover] = {}
        """For its owner to take."""
        self.has_looked = asyncio.Event()
        """At every pit, or has failed to."""
        self._trusted, self._source, self._known = trusted, source, known
        self._started_at = self._answered_at = time.monotonic()
        self._asked_at: dict[str, float] = {}
        self._alarmed_at: dict[Alarm, float] = {}

    async def run(self) -> None:
        look = self._survey
        while True:
            try:
                await look()
                look, self._answered_at = self._look, time.monotonic()
            except StoreAway as trouble:
                if time.monotonic() - self._answered_at > ALARM_SECONDS:
                    self._alarm("volumes_away", trouble)
            self.has_looked.set()
            await asyncio.sleep(LOOK_SECONDS)

    async def _survey(self) -> None:
        async def ask_about(pits: Iterator[str]) -> None:
            for pit in pits:
                await self._ask(pit, self._latest)

        listed = await in_background(self._trusted.volumes.pits)
        pits = iter(sorted({*filter(self._is_ours, listed), *self._known}))
        askers = [ask_about(pits) for _ in range(SURVEY_THREADS)]
        for trouble in filter(None, await asyncio.gather(*askers, return_exceptions=True)):
            raise trouble

    async def _look(self) -> None:
        """Asking as often as the root of what each may free keeps the least on disk."""
        now, misses = time.monotonic(), 0
        urgency = {
            pit: sqrt(unsealed) * (now - self._asked_at.get(pit, self._started_at))
            for pit, size in self.sizes.items()
            if (unsealed := size - (self._known[pit].last if pit in self._known else 0)) > 0
        }
        for pit in sorted(urgency, key=urgency.__getitem__, reverse=True):
            misses += not await self._ask(pit, self._next)
            if misses == MISSES_PER_LOOK:
                return

    async def _ask(self, pit: str, ask: Callable[[str], Handover | None]) -> bool:
        self._asked_at[pit] = time.monotonic()
        try:
            handover = await in_background(partial(ask, pit))
        except StoreAway:
            raise
        except RoundproofError as trouble:
            self._alarm("volume_unusable", trouble)
            return False
        if handover:
            self.found[pit], self._known[pit] = handover, handover.older.bookmark
        return handover is not None

    def _next(self, pit: str) -> Handover | None:
        number = self._known[pit].volume + 1 if pit in self._known else 1
        size = self._trusted.volumes.location.size_of(names.file_of(pit, number, names.MANIFEST))
        return None if size is None else self._latest(pit)

    def _latest(self, pit: str) -> Handover | None:
        older, known = self._trusted.latest(pit), self._known.get(pit)
        if known and (not older or older.last <= known.last):
            self._trusted.volumes.manifest(pit, known)  # The location may be another one.
            return None
        return Handover.of(older) if older else None

    def _is_ours(self, pit: str) -> bool:
        with suppress(ValueError):
            return home_of(pit, self._source.partitions) == self._source.partition
        return False

    def _alarm(self, alarm: Alarm, trouble: RoundproofError) -> None:
        now, partition = time.monotonic(), self._source.partition
        if alarm not in self._alarmed_at or now - self._alarmed_at[alarm] > ALARM_SECONDS:
            self._alarmed_at[alarm] = now
            message = f"{trouble} Partition {partition} goes on, and keeps its entries."
            raise_alarm(alarm, message, partition=partition)
