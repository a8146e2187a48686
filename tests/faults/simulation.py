"""The real partition task, settler and store, against a scripted log. No broker, and no clock.

Before and after the effect of every call, the seed may crash the worker, lose the answer, time the
transaction out, or freeze the worker while another takes over. It also chooses the broker:
whether each transaction begins with a record of the broker's own, as on Redpanda.
"""

import asyncio
import shutil
from collections import deque
from dataclasses import dataclass
from random import Random

from roundproof_client import reader
from roundproof_schemas.entries import SourcePartition
from roundproof_services.worker.kafka.log import LogTrouble
from roundproof_services.worker.partition_task import PartitionTask
from roundproof_services.worker.policy import Policy

SOURCE = SourcePartition(0, 2, {})


class Crash(BaseException):
    """`kill -9`: no handler in the product may catch it."""


@dataclass
class Record:
    offset: int
    key: bytes | None
    value: bytes | None
    timestamp: int = 0
    headers: tuple = ()
    timestamp_type: int = 1


class Broker:
    """One partition's transactions, as Kafka runs them."""

    def __init__(self, has_fence_batches):
        self.has_fence_batches = has_fence_batches
        self.epoch = 0
        self.data_offsets = set()
        self.ledger_end = 0
        self.ledger, self.wallet, self.forwards = [], [], []
        self.pending = None

    def end_transaction(self, commit):
        if self.pending:
            self.ledger_end += 1
            if commit:
                entries, transaction = self.pending
                self.ledger += entries
                self.wallet += [each.value for each in transaction.instructions]
                self.forwards += [each for sent in transaction.forwards.values() for each in sent]
        self.pending = None

    def fence(self):
        self.end_transaction(commit=False)
        self.epoch += 1
        return self.epoch


class ScriptedLog:
    def __init__(self, world):
        self._world, self._broker, self._epoch = world, world.broker, None

    async def fence(self):
        await self._world.step("before fence")
        self._epoch = self._broker.fence()
        await self._world.step("after fence")

    async def end(self):
        pending = self._broker.pending
        end = pending[0][0][0] if pending and pending[0] else self._broker.ledger_end
        await self._world.step("after end")
        return end

    async def start(self):
        return 0

    async def read(self, start, end):
        records = [record for record in self._broker.ledger if start <= record[0] < end]
        while records:
            count = self._world.random.randint(1, 30)
            await self._world.step("in catch-up")
            yield [reader.Record(0, offset, None, data) for offset, data in records[:count]]
            records = records[count:]

    async def send(self, transaction):
        await self._world.step("before sends")
        if self._epoch != self._broker.epoch and not self._world.fences:
            self._epoch = self._broker.fence()  # It is let back in, though it may have missed much.
        self._check_epoch()
        self._broker.pending = entries, _ = [], transaction
        self._broker.ledger_end += self._broker.has_fence_batches
        for at, (_, data) in enumerate(transaction.entries):
            if at == len(transaction.entries) // 2:
                await self._world.step("between sends")
                self._check_epoch()
            entries.append((self._broker.ledger_end, data))
            self._broker.data_offsets.add(self._broker.ledger_end)
            self._broker.ledger_end += 1
        return entries[0][0], entries[-1][0]

    async def send_meters(self, _meters):
        await self._world.step("before meters")
        self._check_epoch()

    async def holds_data(self, start, end):
        await self._world.step("before reading a gap")
        return not self._broker.data_offsets.isdisjoint(range(start, end))

    async def commit(self):
        await self._world.step("before commit")
        self._check_epoch()
        self._broker.end_transaction(commit=True)
        await self._world.step("after commit")

    async def aclose(self):
        pass

    def _check_epoch(self):
        if self._epoch != self._broker.epoch:
            raise LogTrouble("fenced")


class ScriptedFeed:
    def __init__(self, world, offset):
        self._world, self.taken_to, self.topic_end = world, offset, world.records[-1].offset + 1

    async def take(self, _seconds):
        await self._world.step("before compute")
        waiting = [record for record in self._world.records if record.offset >= self.taken_to]
        taken = waiting[: self._world.random.randint(1, 12)]
        self.taken_to = taken[-1].offset + 1 if taken else self.taken_to
        return deque(taken)

    def interrupt(self):
        pass


class World:
    """The host of every partition task, and the hand behind every fault."""

    is_restored = False

    def __init__(self, seed, records, folder, faults=4, fences=True, roots=()):
        self.policy = Policy(checks_clocks=False, roots=roots)
        self.random = Random(seed)
        self.records = records
        self.broker = Broker(has_fence_batches=seed % 2)
        self.fences = fences
        self.rebuilding = asyncio.Lock()
        self.faults = []
        self._folder = folder
        self._faults_allowed = faults
        self._generation = 0
        self._partition_tasks = {}
        self._now = 0

    async def run(self):
        self._new_owner()
        for _ in range(100_000):
            await asyncio.sleep(0)
            for partition_task, (task, _) in list(self._partition_tasks.items()):
                if task.done():
                    self._ended(partition_task, task)
                elif partition_task.settled_to > self.records[-1].offset or self._is_revoked(
                    partition_task
                ):
                    partition_task.end()
            if not self._partition_tasks:
                return
        raise AssertionError("the partition never finished")

    async def step(self, name):
        await asyncio.sleep(0)
        if len(self.faults) == self._faults_allowed or self.random.random() > 0.1:
            return
        fault = self.random.choice(["crash", "no answer", "time-out", "freeze"])
        self.faults.append((fault, name))
        if fault == "crash":
            raise Crash
        if fault == "no answer":
            raise LogTrouble("no answer")
        if fault == "time-out":
            self.broker.fence()
            return
        self._new_owner()
        for _ in range(self.random.choice([1, 5, 20, 200])):
            await asyncio.sleep(0)

    async def still_owns(self, partition_task):
        owns = partition_task.generation == self._generation
        await self.step("after asking the group")
        return owns

    def new_log(self, _partition):
        return ScriptedLog(self)

    def start_feed(self, _partition, offset):
        return ScriptedFeed(self, offset)

    def stop_feed(self, *_):
        pass

    committed = saved = abandoned = stop_feed

    def _clock(self):
        self._now += self.random.choice([0, 0.2])
        return self._now

    def _is_revoked(self, partition_task):
        return partition_task.generation != self._generation and self.random.random() < 0.05

    def _new_owner(self):
        in_use = {path for _, path in self._partition_tasks.values()}
        free = [path for name in "abcdef" if (path := self._folder / name) not in in_use]
        path = self.random.choice(free[:2])
        if self.random.random() < 0.2 or not path.exists():
            shutil.copyfile(self._folder.with_name("empty"), path)
        self._generation += 1
        partition_task = PartitionTask(self, path, SOURCE, self._generation, self._clock)
        self._partition_tasks[partition_task] = (
            asyncio.create_task(_until_crash(partition_task)),
            path,
        )

    def _ended(self, partition_task, task):
        del self._partition_tasks[partition_task]
        assert partition_task.state != "stopped", "the partition stopped"
        if task.result() == "crashed" and partition_task.generation == self._generation:
            self._new_owner()


async def _until_crash(partition_task):
    try:
        await partition_task.run()
    except Crash:
        return "crashed"
