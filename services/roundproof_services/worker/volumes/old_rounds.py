"""Loading a round of which the local file has let go of some entries.

The store fetches nothing itself: it says which entry it lacks. A thread then follows the round's
links back from there, and the load starts again. The event is not decided until that succeeds.
"""

import asyncio
import time

from roundproof_ledger.codec import decode_at
from roundproof_ledger.errors import NotFetched
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas.entries import LinkedEntry
from roundproof_schemas.errors import RoundproofError
from roundproof_schemas.events import Event, round_of
from roundproof_services.worker.threads import in_background
from roundproof_services.worker.time_slices import TimeSlices
from roundproof_services.worker.volumes.waiting import RETRY_SECONDS, SLOW_SECONDS, VolumeWait

PATIENCE_SECONDS = 0.25
"""Of one transaction. Then what it has decided is committed, while the fetch goes on."""
Fetched = dict[tuple[str, int], bytes]


class OldRounds:
    def __init__(
        self, store: Store, writer: LedgerWriter, slices: TimeSlices, wait: VolumeWait
    ) -> None:
        self._store, self._writer, self._slices, self._wait = store, writer, slices, wait
        self._fetched: Fetched = {}
        store.fetched = self._fetched
        self._fetching: asyncio.Task[Fetched] | None = None
        self._patience_ends = 0.0

    async def start_transaction(self) -> bool:
        """False while the next event still waits for its round."""
        self._patience_ends = time.monotonic() + PATIENCE_SECONDS
        return await self._has_arrived()

    async def load_round_of(self, event: Event) -> bool:
        """False if the event must wait for a later transaction."""
        while True:
            try:
                await self._slices.run(self._writer.load_round_of(event))
            except NotFetched as lack:
                pit, seq = lack.place
                if not (older := self._store.volumes_of(pit)):
                    raise
                what = f"round {round_of(event)} of pit {pit}"
                self._fetching = asyncio.create_task(self._fetch(older, seq, what))
            else:
                self._fetched.clear()
                return True
            if not await self._has_arrived():
                return False

    def close(self) -> None:
        if self._fetching:
            self._fetching.cancel()

    async def _has_arrived(self) -> bool:
        if fetching := self._fetching:
            await asyncio.wait([fetching], timeout=max(0, self._patience_ends - time.monotonic()))
            if not fetching.done():
                return False
            self._fetching = None
            self._fetched.update(fetching.result())
            self._wait.end()
        return True

    async def _fetch(self, older: PitVolumes, seq: int, what: str) -> Fetched:
        """For as long as it takes."""
        while True:
            slow = asyncio.get_running_loop().call_later(SLOW_SECONDS, self._wait.note, what)
            try:
                return await in_background(lambda: _linked_from(older, seq))
            except RoundproofError as trouble:
                self._wait.note(what, trouble)
            finally:
                slow.cancel()
            await asyncio.sleep(RETRY_SECONDS)


def _linked_from(older: PitVolumes, seq: int) -> Fetched:
    """The store checks each entry and link again as it reads them."""
    found: Fetched = {}
    while True:
        found[older.pit, seq] = data = older.data(seq)
        entry = decode_at(data, older.pit, seq)
        if not (isinstance(entry, LinkedEntry) and entry.prev and entry.prev < seq):
            return found
        seq = entry.prev
