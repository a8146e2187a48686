"""One partition's life on this worker, from its assignment until it is taken away."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, aclosing, closing
from pathlib import Path
from typing import Literal, Protocol

from roundproof_ledger.errors import DamagedFile, NotLedger, VolumeTrouble
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import SourcePartition
from roundproof_schemas.errors import BrokenInvariant, RoundproofError, Tampered, Unsafe
from roundproof_services.alarms import raise_alarm
from roundproof_services.worker.kafka.feed import Feed
from roundproof_services.worker.kafka.log import Incoming, Log, LogTrouble, Overtaken
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.settler import Settler
from roundproof_services.worker.tally import Tally
from roundproof_services.worker.volumes import waiting
from roundproof_services.worker.volumes.thinning import Thinning

State = Literal["recovering", "settling", "stopped"]

SAVE_SECONDS = 0.5
IDLE_SAVE_SECONDS = 2
"""There is nothing to save then, but holds grow old, and the host looks at them."""
RETRY_SECONDS = 0.25
SMALL_LAG = 1000
_log = logging.getLogger("roundproof.worker")


class Host(Protocol):
    """What a partition task needs of the worker around it."""

    rebuilding: asyncio.Lock
    policy: Policy
    is_restored: bool

    async def still_owns(self, partition_task: "PartitionTask") -> bool: ...
    def new_log(self, partition: int) -> Log: ...
    def start_feed(self, partition: int, offset: int) -> Feed: ...
    def stop_feed(self, partition: int) -> None: ...
    def committed(self, partition_task: "PartitionTask", tally: Tally, store: Store) -> None: ...
    def saved(self, partition_task: "PartitionTask", store: Store) -> None: ...
    def abandoned(self, partition_task: "PartitionTask") -> None: ...


class PartitionTask:
    def __init__(
        self,
        host: Host,
        path: Path,
        source: SourcePartition,
        generation: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.partition = source.partition
        self.generation = generation
        self.state: State = "recovering"
        self.feed: Feed | None = None
        self.settled_to = 0
        self.progressed_at = clock()
        """When it last settled something, or had nothing to settle."""
        self.volume_wait = waiting.VolumeWait(self.partition)
        self._may_skip = True
        """To the end of the volumes, where the topic would do as well."""
        self._host = host
        self._path = path
        self._source = source
        self._clock = clock
        self._is_ending = False
        self._is_fresh_copy = not path.exists()
        """Until it has settled something, damage in it came from the topic, and would again."""

    def end(self) -> None:
        """Finish the transaction in hand, and start no other."""
        self._is_ending = True
        if self.feed:
            self.feed.interrupt()

    async def run(self) -> None:
        """Raises only what should stop the whole worker."""
        while not self._is_ending:
            try:
                # Fencing without asking first would cut off the rightful owner.
                if await self._host.still_owns(self):
                    await self._serve()
                    return
            except LogTrouble as trouble:
                _log.warning("Partition %d will recover: %s.", self.partition, trouble)
                self._host.abandoned(self)
            except Overtaken:
                if await self._host.still_owns(self):
                    raise
            except VolumeTrouble as trouble:
                self.volume_wait.note("its pits' state", trouble)
                self._may_skip = False
                await asyncio.sleep(waiting.RETRY_SECONDS)
            except (DamagedFile, NotLedger, Tampered) as damage:
                if self._is_fresh_copy:
                    raise Unsafe(
                        f"{damage} It came from the ledger topic: fill new topics with "
                        "`roundproof restore`."
                    ) from damage
                self._set_aside(damage)
                self._is_fresh_copy = True
            except Exception as error:
                if isinstance(error, RoundproofError) and not isinstance(error, BrokenInvariant):
                    raise
                self._halt(error)
                return
            await asyncio.sleep(RETRY_SECONDS)

    async def _serve(self) -> None:
        self.state = "recovering"
        try:
            with Store.writing(self._path, for_worker=True) as store:
                async with aclosing(self._host.new_log(self.partition)) as log:
                    with ExitStack() as stack:
                        await self._settle(*await self._recover(store, log, stack))
        finally:
            self.state, self.feed = "recovering", None
            self._host.stop_feed(self.partition)

    async def _recover(
        self, store: Store, log: Log, stack: ExitStack
    ) -> tuple[Settler, Thinning | None]:
        host, source, thinning = self._host, self._source, None
        settler = Settler(
            store,
            log,
            source,
            host.policy,
            is_restored=host.is_restored,
            progress=self._progress,
            wait=self.volume_wait,
        )
        stack.enter_context(closing(settler))
        await settler.recover(host.rebuilding, may_skip=self._may_skip)
        self.volume_wait.end()
        self._may_skip = True
        if trusted := host.policy.trusted:
            thinning = stack.enter_context(
                closing(Thinning(store, trusted, source, settler.slices))
            )
            await thinning.look_first()
        return settler, thinning

    async def _settle(self, settler: Settler, thinning: Thinning | None) -> None:
        _log.info("Partition %d is settling from offset %d.", self.partition, settler.next_event)
        self.state, self.settled_to = "settling", settler.next_event
        self.feed = feed = self._host.start_feed(self.partition, settler.next_event)
        records: deque[Incoming] = deque()
        saved_at, is_saved = self._clock(), True
        self._save(settler, thinning)
        self._progress()
        while not self._is_ending:
            is_busy = bool(thinning and thinning.is_busy)
            records = records or await feed.take(0 if is_busy else SAVE_SECONDS)
            while records and not self._is_ending and (tally := await settler.settle(records)):
                self._host.committed(self, tally, settler.store)
                self.settled_to, is_saved = settler.next_event, False
                self._is_fresh_copy = False
                self._progress()
            if not records:
                self.settled_to = feed.taken_to
            if (lag := feed.topic_end - self.settled_to) <= 0:
                self._progress()
            if not self._is_ending:
                await settler.repeat_meters()
                if thinning:
                    await thinning.step(keeps_up=lag < SMALL_LAG)
            is_due = self._clock() - saved_at >= (IDLE_SAVE_SECONDS if is_saved else SAVE_SECONDS)
            if is_due and self._save(settler, thinning):
                saved_at, is_saved = self._clock(), True
        if not (thinning and thinning.is_halfway):
            settler.save()

    def _save(self, settler: Settler, thinning: Thinning | None) -> bool:
        if thinning and thinning.is_halfway:
            return False
        settler.save()
        self._host.saved(self, settler.store)
        if thinning:
            thinning.note_sizes()
        return True

    def _progress(self) -> None:
        self.progressed_at = self._clock()

    def _set_aside(self, damage: Exception) -> None:
        for suffix in ("", "-wal", "-shm"):
            part = Path(f"{self._path}{suffix}")
            if part.exists():
                part.replace(f"{self._path}.damaged{suffix}")
        message = f"{damage} It is kept as {self._path.name}.damaged, and rebuilt from the topic."
        raise_alarm("local_copy_damaged", message, partition=self.partition)

    def _halt(self, error: Exception) -> None:
        """A bug would fail on every worker alike, so the partition is held here, not handed on."""
        self.state = "stopped"
        _log.error("Partition %d met a bug.", self.partition, exc_info=error)
        raise_alarm(
            "partition_stopped",
            f"Partition {self.partition} has stopped, and committed nothing from offset "
            f"{self.settled_to} on: {error!r}. Its events wait in Kafka for a corrected worker.",
            partition=self.partition,
        )
