"""A worker's partitions share one thread, so long work stops now and then for the others."""

import asyncio
import time
from collections.abc import Callable

from roundproof_ledger.steps import Fetch, Steps
from roundproof_services.worker.threads import in_background
from roundproof_services.worker.volumes.waiting import SLOW_SECONDS

SLICE_SECONDS = 0.025
TURNS_GIVEN = 5
"""Of the event loop. One answer from Kafka passes through several callbacks."""


class TimeSlices:
    def __init__(self, progress: Callable[[], None], slow: Callable[[], None]) -> None:
        """`slow` is called again and again during a long fetch."""
        self._slow = slow
        self._progress = progress
        self.start()

    def start(self) -> None:
        self._ends = time.monotonic() + SLICE_SECONDS

    def is_over(self) -> bool:
        return time.monotonic() > self._ends

    async def give_way(self) -> None:
        self._progress()
        for _ in range(TURNS_GIVEN):
            await asyncio.sleep(0)
        self.start()

    async def run(self, steps: Steps) -> None:
        for fetch in steps:
            if fetch:
                await self._wait_for(fetch)
            elif self.is_over():
                await self.give_way()

    async def _wait_for(self, fetch: Fetch) -> None:
        fetching = in_background(fetch)
        try:
            while not (await asyncio.wait([fetching], timeout=SLOW_SECONDS))[0]:
                self._slow()
        finally:
            fetching.cancel()
        fetching.result()
        self._progress()
        self.start()
