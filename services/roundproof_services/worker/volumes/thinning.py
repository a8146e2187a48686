"""Keeping one partition's file small, a slice at a time between its transactions.

Volumes are made from the topic, so they never lead a file that has caught up with it. One that does
shows that Kafka has lost entries, and settling on could pay them a second time.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress

from roundproof_ledger.errors import OtherHistory
from roundproof_ledger.store.letting_go import Handover, check_same_history, let_go
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_schemas.entries import SourcePartition
from roundproof_services.worker.kafka.log import Overtaken
from roundproof_services.worker.threads import commit_in_background
from roundproof_services.worker.time_slices import TimeSlices
from roundproof_services.worker.volumes.finder import Finder

FIRST_LOOK_SECONDS = 5
"""The longest that a store which does not answer holds up a partition's start."""
REST_PER_SHRINK = 25
"""Times as long as the last one took."""


class Thinning:
    """Make it once the store has caught up."""

    def __init__(
        self, store: Store, trusted: TrustedVolumes, source: SourcePartition, slices: TimeSlices
    ) -> None:
        self._store, self._slices = store, slices
        older = filter(None, map(store.volumes_of, store.pits("pits")))
        self._finder = Finder(trusted, source, {each.pit: each.bookmark for each in older})
        self._finding = asyncio.create_task(self._finder.run())
        self._waiting: dict[str, Handover] = {}
        self._letting_go: Iterator[None] | None = None
        self._may_shrink = True
        self._rests_until = 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self._letting_go or self._waiting)

    @property
    def is_halfway(self) -> bool:
        """Then the store must not be committed."""
        return self._letting_go is not None

    async def look_first(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FIRST_LOOK_SECONDS):
                await self._finder.has_looked.wait()
        self._take_what_was_found()

    async def step(self, *, keeps_up: bool) -> None:
        """A partition that is behind will soon fill its free pages again, so it keeps them."""
        self._take_what_was_found()
        if self.is_busy:
            self._slices.start()
            while self.is_busy and not self._slices.is_over():
                self._let_go_a_little()
            await self._slices.give_way()
        elif keeps_up and self._may_shrink and (started := time.monotonic()) > self._rests_until:
            await commit_in_background(self._store, shrink=True)
            self._may_shrink = False
            self._rests_until = started + (time.monotonic() - started) * REST_PER_SHRINK

    def note_sizes(self) -> None:
        self._finder.sizes = self._store.sizes()

    def close(self) -> None:
        self._finding.cancel()

    def _take_what_was_found(self) -> None:
        if self._finding.done():
            self._finding.result()  # It ends only with a bug.
        while self._finder.found:
            pit, handover = self._finder.found.popitem()
            self._check(handover)
            self._waiting[pit] = handover

    def _check(self, handover: Handover) -> None:
        older, head = handover.older, self._store.head(handover.older.pit)
        if head is None or head.size < older.last:
            size = head.size if head else 0
            raise volumes_lead(
                f"{older.url} holds {older.last} entries of pit {older.pit}, and the ledger topic "
                f"has only {size}"
            )
        try:
            check_same_history(self._store, head, handover)
        except OtherHistory:
            raise volumes_lead(
                f"{older.url} holds other entries of pit {older.pit} than the ledger topic"
            ) from None

    def _let_go_a_little(self) -> None:
        if self._letting_go is None:
            _, handover = self._waiting.popitem()
            self._letting_go, self._may_shrink = let_go(self._store, handover), True
        try:
            next(self._letting_go)
        except StopIteration:
            self._letting_go = None


def volumes_lead(difference: str) -> Overtaken:
    return Overtaken(
        f"{difference}, so settling could pay twice. If those volumes are of another deployment, "
        "give this one its own --volumes. Otherwise Kafka has lost committed entries: "
        "`roundproof restore` new topics from the volumes and the archive."
    )
