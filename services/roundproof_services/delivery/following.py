"""Reading the wallet topic for one operator, and handing what is due to a courier.

It reads on only when the courier has taken what went before. So a backlog waits in Kafka, not in
memory, and holds up no other operator.
"""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import OffsetOutOfRangeError

from roundproof_client.connection.cluster import Cluster
from roundproof_client.wallets.archive_gate import NotArchived
from roundproof_services.delivery.courier import Courier
from roundproof_services.delivery.parking import Parked, park_or_pass_over, span_of
from roundproof_services.delivery.progress import Bookmark
from roundproof_services.delivery.sequencing import CheckedRecord, Seqs
from roundproof_services.delivery.trims import notes_ahead_of, pass_cut, seqs_at_cut
from roundproof_services.delivery.waiting import ArchiveWait


class Follower:
    """It moves the bookmark and the seqs that it is given."""

    def __init__(
        self,
        cluster: Cluster,
        operator: str,
        bookmark: Bookmark,
        seqs: dict[int, Seqs],
        batch: int,
        archive: Path | None,
    ) -> None:
        self._cluster = cluster
        self._operator = operator
        self._bookmark = bookmark
        self._seqs = seqs
        self._batch = batch
        self._archive = archive
        self._repeating: dict[int, tuple[str, int]] = {}
        """By partition: the one pit to send, up to the offset that the others had reached."""
        self._handled_until: dict[int, int] = {}
        """By partition: the bookmark before it went back. What is not due there was dealt with."""
        self._answering: set[int] = set()

    @property
    def is_cut_off(self) -> bool:
        """Whether Kafka left its last read of some partition unanswered."""
        return len(self._answering) < len(self._bookmark.offsets)

    def go_back(self, pit: str, partition: int, offset: int) -> None:
        reached = self._bookmark.offsets[partition]
        self._handled_until[partition] = max(reached, self._handled_until.get(partition, 0))
        # If an earlier request is still being sent, send every pit's, to serve both.
        is_busy = self._repeating.pop(partition, (None, 0))[1] > reached
        if offset < reached:  # Never forwards: that would skip some.
            self._bookmark.offsets[partition] = offset
            if not is_busy:
                self._repeating[partition] = pit, reached

    def judge_again(self, partition: int) -> None:
        """A seq is free again, which changes what is due after it."""
        self._handled_until.pop(partition, None)

    async def run(self, courier: Courier) -> None:
        """Until it is cancelled, or raises `Parked`."""
        await self._pass_trims()
        while True:
            try:
                await self._follow(courier)
            except* OffsetOutOfRangeError:
                if not await self._pass_trims():
                    raise

    async def _pass_trims(self) -> bool:
        """Says whether a trim had overtaken it. Raises `Parked` if that took anything due."""
        for number, offset in self._bookmark.offsets.items():
            if number not in self._seqs or self._seqs[number].offset > offset:
                self._seqs[number] = Seqs()
        offsets = {at: self._seqs[at].offset for at in self._bookmark.offsets}
        notes = await asyncio.to_thread(notes_ahead_of, self._cluster, offsets)
        for partition, note in notes.items():
            pass_cut(self._bookmark, self._operator, partition, note)
            self._seqs[partition] = seqs_at_cut(note, self._operator)
        return any(note.cut > offsets[at] for at, note in notes.items())

    async def _follow(self, courier: Courier) -> None:
        consumer = AIOKafkaConsumer(
            **self._cluster.aiokafka_options(),
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="none",
            fetch_max_wait_ms=100,
        )
        try:
            await consumer.start()
            partitions = [TopicPartition(self._cluster.wallet, at) for at in self._bookmark.offsets]
            consumer.assign(partitions)
            for partition in partitions:
                consumer.seek(partition, self._seqs[partition.partition].offset)
            async with asyncio.TaskGroup() as tasks:
                for partition in partitions:
                    tasks.create_task(self._deliver(consumer, partition, courier))
        finally:
            self._answering.clear()
            await consumer.stop()

    async def _deliver(
        self, consumer: AIOKafkaConsumer, at: TopicPartition, courier: Courier
    ) -> None:
        partition, bookmark = at.partition, self._bookmark
        checker = bookmark.seq_checker(self._operator, partition, self._seqs[partition])
        batch: list[CheckedRecord] = []
        wait = ArchiveWait(self._archive, self._operator, partition) if self._archive else None

        async def deliver_before(offset: int) -> None:
            if batch:
                if wait:
                    await _until_archived(wait, partition, batch, records)
                await courier.deliver(partition, batch)
                batch.clear()
            checker.commit(offset)
            bookmark.offsets[partition] = max(offset, bookmark.offsets[partition])

        while True:
            records, position = await self._fetch(consumer, at)
            for record in records:
                checked = checker.check(record.offset, record.value or b"")
                if not checked or not self._needs_handling(partition, checked):
                    continue
                if checked.status != "due":
                    await deliver_before(checked.offset)
                    park_or_pass_over(at.topic, self._operator, partition, checked)
                    continue
                batch.append(checked)
                if len(batch) == self._batch:
                    await deliver_before(checked.offset + 1)
            await deliver_before(position)

    async def _fetch(
        self, consumer: AIOKafkaConsumer, at: TopicPartition
    ) -> tuple[Sequence[ConsumerRecord], int]:
        """A quiet partition and a lost one both give no records, but only one answers."""
        answered_at = consumer.last_poll_timestamp(at)
        records = (await consumer.getmany(at, timeout_ms=1000)).get(at, ())
        if records or consumer.last_poll_timestamp(at) != answered_at:
            self._answering.add(at.partition)
        else:
            self._answering.discard(at.partition)
        return records, await consumer.position(at)

    def _needs_handling(self, partition: int, checked: CheckedRecord) -> bool:
        if checked.offset < self._bookmark.offsets[partition]:
            return False
        if checked.status != "due":
            return checked.offset >= self._handled_until.get(partition, 0)
        pit, until = self._repeating.get(partition, (None, 0))
        return checked.offset >= until or checked.identity.pit == pit


async def _until_archived(
    wait: ArchiveWait, partition: int, batch: list[CheckedRecord], fetched: Sequence[ConsumerRecord]
) -> None:
    for due in batch:
        try:
            await wait.until_archived(due, fetched)
        except NotArchived as conflict:
            why = f"{conflict} Its id is {due.identity.id}."
            raise Parked(why, refused=span_of(partition, [due])) from None
