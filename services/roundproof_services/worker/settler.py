"""Exactly once, for one partition.

The ledger topic is the truth, and holds the input position too: every record read gives an entry
that names its offset. The local store is a copy that may lag behind the topic but never leads it.

    recover   fence, then copy whatever the topic has that the store has not
    settle    compute into the store's open transaction, commit to Kafka, and only then locally

After any error a settler is thrown away with its store's open transaction, its rounds and its
producer. The next one recovers, and so learns whether the last commit happened.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext

from roundproof_client.follower import Follower
from roundproof_client.reader import Record
from roundproof_client.restored.headers import LAST_COPY, is_copy, wallet_headers
from roundproof_client.restored.plans import half_restored
from roundproof_client.unpacking.batches import Headers
from roundproof_ledger.codec import instruction_in
from roundproof_ledger.store.store import NewEntries, Position, Store
from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas.entries import (
    ForwardEntry,
    InstructionEntry,
    SourcePartition,
)
from roundproof_schemas.errors import Tampered
from roundproof_services.worker.arrivals import Arrivals
from roundproof_services.worker.intake import Intake
from roundproof_services.worker.kafka.log import Incoming, Log, LogTrouble, Outgoing, Transaction
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.sweeps import Sweeps
from roundproof_services.worker.tally import Tally
from roundproof_services.worker.time_slices import TimeSlices

TRANSACTION_BYTES = 2 << 20
"""A transaction ends with the event that takes it past about this."""
LONG_CATCH_UP = 20_000


class Settler:
    def __init__(
        self,
        store: Store,
        log: Log,
        source: SourcePartition,
        policy: Policy,
        *,
        is_restored: bool = False,
        progress: Callable[[], None] = lambda: None,
    ) -> None:
        self.store = store
        self.next_event = 0
        self._log = log
        self._wallet_headers = wallet_headers(source.topic_ids) if is_restored else []
        self._progress = progress
        self._slices = TimeSlices(progress)
        self._follower = Follower(store, source.partition)
        self._writer = LedgerWriter(store, source, policy.roots)
        place = source.partition, source.partitions
        self._arrivals = Arrivals(*place, checks_clocks=policy.checks_clocks)
        self._intake = Intake(
            self._writer, *place, self._arrivals, self._slices, guards_new_pits=bool(policy.roots)
        )
        self._sweeps = Sweeps(store)
        self._next_entry = 0
        self._own_markers = 0
        """How many offsets from `_next_entry` on the last commit has taken."""

    async def recover(self, one_at_a_time: asyncio.Lock) -> None:
        follower = self._follower
        await self._log.fence()
        await self._slices.run(self.store.check_if_needed())
        self._next_entry = end = await self._log.end()
        follower.check_length(end)
        last: Record | None = None
        async with one_at_a_time if end - follower.start > LONG_CATCH_UP else nullcontext():
            async for records in self._log.read(follower.start, end):
                follower.copy(records)
                last = records[-1] if records else last
                self.store.commit()
                self._progress()
        follower.check_compared()
        self.store.commit()
        if last and is_copy(last.headers):  # Its offset is of another events topic.
            if LAST_COPY not in last.headers:
                raise half_restored("the ledger topic")
        elif follower.last:
            self.next_event = self._event_after(follower.last)

    async def settle(self, records: deque[Incoming]) -> Tally:
        """Commit one transaction's worth from the front of `records`."""
        transaction, tally = await self._compute(records)
        first, last = await self._log.send(transaction)
        await self._check_that_nobody_wrote_before(first)
        await self._log.commit()
        self._next_entry, self._own_markers = last + 1, 1
        self.next_event = transaction.next_event
        self._follower.move_to(Position(last, tally.last_pit, tally.pits[tally.last_pit]))
        self._sweeps.count(len(transaction.meters))
        self._arrivals.raise_alarms()
        return tally

    async def repeat_meters(self) -> None:
        if meters := self._sweeps.take(self._next_entry):
            await self._log.send_meters(meters)
            await self._log.commit()

    def save(self) -> None:
        """Commit locally. It can wait, since what is lost here is copied again from the topic."""
        self.store.commit()

    async def _compute(self, records: deque[Incoming]) -> tuple[Transaction, Tally]:
        transaction, tally = Transaction(), Tally()
        self._slices.start()
        while records and transaction.size < TRANSACTION_BYTES:
            if self._slices.is_over():
                await self._slices.give_way()
            await self._intake.take(records, transaction, TRANSACTION_BYTES - transaction.size)
            new = self.store.take_new()
            tally.add(new.entries)
            _add_entries(transaction, new, self._wallet_headers)
        end = self._next_entry + len(transaction.entries)
        transaction.meters += filter(None, (self._sweeps.meter_of(pit, end) for pit in tally.pits))
        return transaction, tally

    async def _check_that_nobody_wrote_before(self, first: int) -> None:
        """Fencing should make this impossible. If it ever fails, the ledger still does not fork.

        Some brokers give offsets to more than commit markers, so an unexpected gap is read.
        """
        start = self._next_entry
        if first == start + self._own_markers:
            return
        if first < start or await self._log.holds_data(start, first):
            raise LogTrouble(f"another producer wrote to the ledger before offset {first}")

    def _event_after(self, last: Position) -> int:
        head = self.store.head(last.pit)
        if head is None or head.size != last.seq or head.results_due:
            raise Tampered(last.pit, last.seq, "should end a transaction, and does not")
        if not (landing := self.store.landing_at(head, last.seq)):
            raise Tampered(last.pit, last.seq, "should answer a record, and does not")
        return landing.offset + 1


def _add_entries(transaction: Transaction, new: NewEntries, headers: Headers) -> None:
    for entry, data in zip(new.entries, new.data, strict=True):
        key = entry.pit.encode()
        if type(entry) is InstructionEntry:
            transaction.instructions.append(Outgoing(key, instruction_in(data), headers))
        elif type(entry) is ForwardEntry:
            transaction.forward_entries.append((len(transaction.entries), entry.to_partition))
        transaction.entries.append((key, data))
