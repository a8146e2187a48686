"""Exactly once, for one partition.

The ledger topic is the truth, and holds the input position too: every record read gives an entry
that names its offset. The local store is a copy that may lag behind the topic but never leads it.

    recover   fence, then copy whatever the topic has that the store has not, or skip to volumes
    settle    compute into the store's open transaction, commit to Kafka, and only then locally

After any error a settler is thrown away with its store's open transaction, its rounds and its
producer. The next one recovers, and so learns whether the last commit happened.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from roundproof_client.follower import Follower
from roundproof_client.reader import Record
from roundproof_client.restored.headers import LAST_COPY, is_copy, wallet_headers
from roundproof_client.restored.plans import half_restored
from roundproof_client.unpacking.batches import Headers
from roundproof_ledger.codec import instruction_in
from roundproof_ledger.store.bookmarks import has_bookmarks, recorded_location
from roundproof_ledger.store.store import NewEntries, Position, Store
from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas.entries import (
    ForwardEntry,
    InstructionEntry,
    SourcePartition,
)
from roundproof_schemas.errors import Tampered, Unsafe
from roundproof_services.worker.arrivals import Arrivals
from roundproof_services.worker.intake import Intake
from roundproof_services.worker.kafka.log import Incoming, Log, LogTrouble, Outgoing, Transaction
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.sweeps import Sweeps
from roundproof_services.worker.tally import Tally
from roundproof_services.worker.threads import commit_in_background
from roundproof_services.worker.time_slices import TimeSlices
from roundproof_services.worker.volumes.old_rounds import OldRounds
from roundproof_services.worker.volumes.thinning import volumes_lead
from roundproof_services.worker.volumes.waiting import VolumeWait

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
        wait: VolumeWait | None = None,
    ) -> None:
        if policy.trusted:
            store.use_volumes(policy.trusted.volumes)
        elif has_bookmarks(store.sql):
            raise _needs_volumes(store)
        wait = wait or VolumeWait(source.partition)
        self.store = store
        self.next_event = 0
        self.slices = TimeSlices(progress, partial(wait.note, "its pits' state"))
        self._log = log
        self._source, self._trusted, self._is_restored = source, policy.trusted, is_restored
        self._wallet_headers = wallet_headers(source.topic_ids) if is_restored else []
        self._progress = progress
        self._follower = Follower(store, source.partition)
        self._writer = LedgerWriter(store, source, policy.roots)
        place = source.partition, source.partitions
        self._arrivals = Arrivals(*place, checks_clocks=policy.checks_clocks)
        self._old_rounds = OldRounds(store, self._writer, self.slices, wait)
        self._intake = Intake(
            self._writer,
            *place,
            self._arrivals,
            self._old_rounds,
            guards_new_pits=bool(policy.roots),
        )
        self._sweeps = Sweeps(store)
        self._next_entry = 0
        self._own_markers = 0
        """How many offsets from `_next_entry` on the last commit has taken."""

    async def recover(self, one_at_a_time: asyncio.Lock, *, may_skip: bool = True) -> None:
        """Without `may_skip`, it takes from volumes only what the topic no longer has."""
        follower = self._follower
        await self._log.fence()
        await self.slices.run(self.store.check_if_needed())
        self._next_entry = end = await self._log.end()
        follower.check_length(end)
        await self._join(await self._log.start(), end, may_skip=may_skip)
        last: Record | None = None
        async with one_at_a_time if end - follower.start > LONG_CATCH_UP else nullcontext():
            async for records in self._log.read(follower.start, end):
                follower.copy(records)
                last = records[-1] if records else last
                self.store.commit()
                self._progress()
        follower.check_compared()
        if self._is_restored:  # Its pits' first entries name another topic.
            self.store.rejoin(self._source.topic_ids["ledger"], self.store.positions())
        self.store.commit()
        if follower.last and not await self._is_a_copy(last):
            self.next_event = self._event_after(follower.last)

    async def settle(self, records: deque[Incoming]) -> Tally | None:
        """Commit one transaction's worth from the front of `records`, unless it must wait."""
        if not await self._old_rounds.start_transaction():
            return None
        transaction, tally = await self._compute(records)
        if not transaction.entries:
            return None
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

    def close(self) -> None:
        self._old_rounds.close()

    async def _join(self, start: int, end: int, *, may_skip: bool) -> None:
        follower, before = self._follower, self._follower.last
        skips = may_skip and (before is None or end - follower.start > LONG_CATCH_UP)
        topic_id = self._source.topic_ids.get("ledger", "")
        await self.slices.run(follower.join(topic_id, start, self._trusted, skips=skips))
        if self._is_restored and not follower.last:
            note = await self._log.note_of_restore()
            await self.slices.run(follower.take_left_out(topic_id, note, self._trusted))
        if follower.last and follower.last != before:
            if follower.last.offset >= end:
                raise volumes_lead(
                    f"Volumes hold ledger partition {self._source.partition} up to offset "
                    f"{follower.last.offset}, and the topic ends at {end}"
                )
            await commit_in_background(self.store)

    async def _is_a_copy(self, last: Record | None) -> bool:
        """Then the offset in it is of another events topic. `last` is None if it was trimmed."""
        if last is None:
            return self._is_restored and await self._log.was_cut_after_a_copy(self._follower.start)
        if is_copy(last.headers) and LAST_COPY not in last.headers:
            raise half_restored("the ledger topic")
        return is_copy(last.headers)

    async def _compute(self, records: deque[Incoming]) -> tuple[Transaction, Tally]:
        transaction, tally = Transaction(), Tally()
        self.slices.start()
        goes_on = True
        while goes_on and records and transaction.size < TRANSACTION_BYTES:
            if self.slices.is_over():
                await self.slices.give_way()
            room = TRANSACTION_BYTES - transaction.size
            goes_on = await self._intake.take(records, transaction, room)
            if (new := self.store.take_new()).entries:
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


def _needs_volumes(store: Store) -> Unsafe:
    return Unsafe(
        f"{store.path} has let go of entries that are in {recorded_location(store.sql)}: give this "
        "worker --volumes and --trust. If the topics were never trimmed, an empty --dir will do."
    )


def _add_entries(transaction: Transaction, new: NewEntries, headers: Headers) -> None:
    for entry, data in zip(new.entries, new.data, strict=True):
        key = entry.pit.encode()
        if type(entry) is InstructionEntry:
            transaction.instructions.append(Outgoing(key, instruction_in(data), headers))
        elif type(entry) is ForwardEntry:
            transaction.forward_entries.append((len(transaction.entries), entry.to_partition))
        transaction.entries.append((key, data))
