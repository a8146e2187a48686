"""`Log` on a real Kafka, with aiokafka."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import chain, islice, pairwise
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors

from roundproof_client.connection.cluster import Cluster
from roundproof_client.origins import LANDED_HEADER
from roundproof_client.reader import Record
from roundproof_client.topics import find_topics, log_starts
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.notes import has_notes
from roundproof_client.trimmed.records import NoteRecords
from roundproof_client.unpacking.aiokafka_hooks import compress_quickly
from roundproof_client.unpacking.batches import Headers
from roundproof_schemas.errors import Unsafe
from roundproof_services.worker.kafka.log import Keyed, LogTrouble, Outgoing, Transaction

BATCH_BYTES = 900_000
"""Under the megabyte that a broker takes by default, even if none of it compresses."""
STEP_SECONDS = 15
_NOT_ALLOWED = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
)


class KafkaLog:
    def __init__(self, cluster: Cluster, partition: int, transaction_seconds: float) -> None:
        self._cluster = cluster
        self._partition = partition
        self._ledger = TopicPartition(cluster.ledger, partition)
        self._transaction_seconds = transaction_seconds
        options = cluster.aiokafka_options() | {"request_timeout_ms": STEP_SECONDS * 1000}
        self._options = options
        compress_quickly()
        self._producer = AIOKafkaProducer(
            **options,
            transactional_id=cluster.transactional_id(partition),
            transaction_timeout_ms=int(transaction_seconds * 1000),
            max_batch_size=BATCH_BYTES,
            compression_type="zstd",
            retry_backoff_ms=50,
        )
        self._consumer = self._new_consumer(isolation_level="read_committed")
        self._gap_reader: AIOKafkaConsumer | None = None

    async def fence(self) -> None:
        async with self._within(STEP_SECONDS):
            await self._producer.start()

    async def end(self) -> int:
        async with self._within(STEP_SECONDS):
            await self._consumer.start()
            self._consumer.assign([self._ledger])
            self._consumer.seek(self._ledger, 0)
            self._consumer.pause(self._ledger)
            return int((await self._consumer.end_offsets([self._ledger]))[self._ledger])

    async def start(self) -> int:
        async with self._within(STEP_SECONDS):
            return int((await self._consumer.beginning_offsets([self._ledger]))[self._ledger])

    async def note_of_restore(self) -> LedgerNote | None:
        note, _ = await self._note_for(0)
        return note

    async def was_cut_after_a_copy(self, start: int) -> bool:
        note, start_now = await self._note_for(start)
        if note and note.cut == start:
            return note.next_event == 0
        if start_now != start:
            raise LogTrouble("the ledger topic was trimmed meanwhile")
        raise Unsafe(
            f"Partition {self._partition} of {self._cluster.ledger} was restored and then emptied, "
            "but not by `roundproof trim`, so nothing says which events are settled. Fill new "
            "topics with `roundproof restore`."
        )

    async def _note_for(self, start: int) -> tuple[LedgerNote | None, int]:
        """With where the partition starts by now."""

        def look() -> tuple[LedgerNote | None, int]:
            (topic,) = find_topics(self._cluster, self._cluster.ledger)
            if not (start or has_notes(self._cluster, topic)):
                return None, 0
            note = NoteRecords(self._cluster, topic, self._partition).note_for(start, LedgerNote)
            return note, log_starts(self._cluster, topic)[self._partition]

        async with self._within(2 * STEP_SECONDS):
            return await asyncio.to_thread(look)

    async def read(self, start: int, end: int) -> AsyncIterator[list[Record]]:
        consumer, position = self._consumer, start
        consumer.seek(self._ledger, start)
        consumer.resume(self._ledger)
        while position < end:
            async with self._within(STEP_SECONDS):
                while await consumer.position(self._ledger) == position:
                    fetched = await consumer.getmany(timeout_ms=20, max_records=2000)
                position = await consumer.position(self._ledger)
            records = fetched.get(self._ledger, [])
            yield [
                Record(self._partition, each.offset, None, each.value or b"", -1, each.headers)
                for each in records
                if each.offset < end
            ]
            await asyncio.sleep(0)  # Let the other partitions settle.
        await consumer.stop()

    async def send(self, transaction: Transaction) -> tuple[int, int]:
        cluster, partition, producer = self._cluster, self._partition, self._producer
        async with self._within(self._transaction_seconds):
            await producer.begin_transaction()
            position = {TopicPartition(cluster.events, partition): transaction.next_event}
            # aiokafka will commit after a failed send, so every one is awaited here.
            async with asyncio.TaskGroup() as sends:
                entries = sends.create_task(self._send_entries(transaction))
                sends.create_task(self._send(cluster.wallet, partition, transaction.instructions))
                sends.create_task(self._send(cluster.meters, partition, transaction.meters))
                # Only for tools that show lag: the position that counts is in the entries.
                sends.create_task(producer.send_offsets_to_transaction(position, cluster.group))
        stored = entries.result()
        for one, following in pairwise(stored):
            if one.stop != following.start and await self.holds_data(one.stop, following.start):
                raise LogTrouble("another producer wrote to the ledger during this transaction")
        return stored[0][0], stored[-1][-1]

    async def send_meters(self, meters: Sequence[Outgoing]) -> None:
        async with self._within(self._transaction_seconds):
            await self._producer.begin_transaction()
            await self._send(self._cluster.meters, self._partition, meters)

    async def holds_data(self, start: int, end: int) -> bool:
        """Read uncommitted: our open transaction has data at `end`, and may begin in the gap."""
        async with self._within(STEP_SECONDS):
            if self._gap_reader is None:
                self._gap_reader = self._new_consumer(
                    isolation_level="read_uncommitted", max_partition_fetch_bytes=1 << 16
                )
                await self._gap_reader.start()
                self._gap_reader.assign([self._ledger])
            self._gap_reader.seek(self._ledger, start)
            self._gap_reader.resume(self._ledger)
            first = await self._gap_reader.getone()
            self._gap_reader.pause(self._ledger)
        return bool(first.offset < end)

    async def commit(self) -> None:
        async with self._within(min(STEP_SECONDS, self._transaction_seconds)):
            await self._producer.commit_transaction()

    async def aclose(self) -> None:
        """Without flushing: `stop` would wait for ever on a broker that is away."""
        sender = self._producer._sender.sender_task
        while sender and not sender.done():
            sender.cancel()
            await asyncio.wait([sender], timeout=0.05)
        for consumer in filter(None, (self._consumer, self._gap_reader)):
            with suppress(Exception):
                async with asyncio.timeout(2):
                    await consumer.stop()
        self._producer._closed = True
        await self._producer.client.close()

    def _new_consumer(self, **options: Any) -> AIOKafkaConsumer:
        return AIOKafkaConsumer(
            **self._options,
            **options,
            enable_auto_commit=False,
            auto_offset_reset="none",
            fetch_max_wait_ms=50,
        )

    async def _send_entries(self, transaction: Transaction) -> list[range]:
        """Forwards go first, so that each one's entry can carry the offset that it landed at."""
        async with asyncio.TaskGroup() as sends:
            sent = {
                home: sends.create_task(self._send(self._cluster.events, home, forwards))
                for home, forwards in transaction.forwards.items()
            }
        landed = {home: chain.from_iterable(task.result()) for home, task in sent.items()}
        entries = list(transaction.entries)
        for place, home in transaction.forward_entries:
            header = LANDED_HEADER, b"%d" % next(landed[home])
            entries[place] = Outgoing(entries[place][0], entries[place][1], [header])
        return await self._send(self._cluster.ledger, self._partition, entries)

    async def _send(
        self, topic: str, partition: int, records: Sequence[Keyed | Outgoing]
    ) -> list[range]:
        """Gives the offsets of each batch."""
        offsets = []
        for batch, count in self._batches(records):
            stored = await (await self._producer.send_batch(batch, topic, partition=partition))
            offsets.append(range(stored.offset, stored.offset + count))
        return offsets

    def _batches(self, records: Sequence[Keyed | Outgoing]) -> Iterator[tuple[Any, int]]:
        now, start = int(time.time() * 1000), 0
        no_headers: Headers = []
        while start < len(records):
            batch, count = self._producer.create_batch(), 0
            # Straight to aiokafka's compiled builder, which takes any record while it is empty.
            append = batch._builder.append
            for record in islice(records, start, None):
                headers = record.headers if type(record) is Outgoing else no_headers
                if not append(count, now, record[0], record[1], headers):
                    break
                count += 1
            batch._relative_offset, start = count, start + count
            yield batch, count

    @asynccontextmanager
    async def _within(self, seconds: float) -> AsyncIterator[None]:
        """aiokafka retries for ever, and fails in many ways. All mean the same to the settler."""
        try:
            async with asyncio.timeout(seconds):
                yield
        except Exception as error:
            raise self._explained(error) from error

    def _explained(self, error: BaseException) -> Exception:
        if isinstance(error, BaseExceptionGroup):
            return self._explained(error.exceptions[0])
        if isinstance(error, _NOT_ALLOWED):
            return Unsafe(f"Kafka refused this worker ({error}); grant it a worker's ACLs.")
        if isinstance(error, errors.OffsetOutOfRangeError):
            return LogTrouble("the ledger topic was trimmed or cut short while it was being read")
        return LogTrouble(
            "Kafka did not answer" if isinstance(error, TimeoutError) else repr(error)
        )
