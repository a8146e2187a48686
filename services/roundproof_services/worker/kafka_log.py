"""`Log` on a real Kafka, with aiokafka."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors

from roundproof_ledger.kafka.cluster import Cluster
from roundproof_schemas.errors import Unsafe
from roundproof_services.worker.log import LogTrouble, Outgoing, Transaction

BATCH_BYTES = 900_000
"""Under the megabyte that a broker takes by default."""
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
        self._producer = AIOKafkaProducer(
            **options,
            transactional_id=cluster.transactional_id(partition),
            transaction_timeout_ms=int(transaction_seconds * 1000),
            max_batch_size=BATCH_BYTES,
            retry_backoff_ms=50,
        )
        self._consumer = AIOKafkaConsumer(
            **options,
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="none",
            fetch_max_wait_ms=50,
        )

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

    async def read(self, start: int, end: int) -> AsyncIterator[list[tuple[int, bytes]]]:
        consumer, position = self._consumer, start
        consumer.seek(self._ledger, start)
        consumer.resume(self._ledger)
        while position < end:
            async with self._within(STEP_SECONDS):
                while await consumer.position(self._ledger) == position:
                    fetched = await consumer.getmany(timeout_ms=20, max_records=2000)
                position = await consumer.position(self._ledger)
            records = fetched.get(self._ledger, [])
            yield [(each.offset, each.value or b"") for each in records if each.offset < end]
            await asyncio.sleep(0)  # Let the other partitions settle.
        await consumer.stop()

    async def send(self, transaction: Transaction) -> tuple[int, int]:
        cluster, partition, producer = self._cluster, self._partition, self._producer
        async with self._within(self._transaction_seconds):
            await producer.begin_transaction()
            position = {TopicPartition(cluster.events, partition): transaction.next_event}
            # aiokafka will commit after a failed send, so every one is awaited here.
            async with asyncio.TaskGroup() as sends:
                entries = sends.create_task(
                    self._send(cluster.ledger, partition, transaction.entries)
                )
                sends.create_task(self._send(cluster.wallet, partition, transaction.instructions))
                sends.create_task(self._send(cluster.meters, partition, transaction.meters))
                for home, forwards in transaction.forwards.items():
                    sends.create_task(self._send(cluster.events, home, forwards))
                # Only for tools that show lag: the position that counts is in the entries.
                sends.create_task(producer.send_offsets_to_transaction(position, cluster.group))
        first = entries.result()[0]
        last = entries.result()[-1]
        if last - first + 1 != len(transaction.entries):
            raise LogTrouble("another producer wrote to the ledger during this transaction")
        return first, last

    async def commit(self) -> None:
        async with self._within(min(STEP_SECONDS, self._transaction_seconds)):
            await self._producer.commit_transaction()

    async def aclose(self) -> None:
        """Without flushing: `stop` would wait for ever on a broker that is away."""
        sender = self._producer._sender.sender_task
        while sender and not sender.done():
            sender.cancel()
            await asyncio.wait([sender], timeout=0.05)
        with suppress(Exception):
            async with asyncio.timeout(2):
                await self._consumer.stop()
        self._producer._closed = True
        await self._producer.client.close()

    async def _send(
        self, topic: str, partition: int, records: Sequence[tuple[bytes, bytes] | Outgoing]
    ) -> list[int]:
        """Gives the first and last offset of each batch."""
        offsets = []
        for batch, count in self._batches(records):
            stored = await (await self._producer.send_batch(batch, topic, partition=partition))
            offsets += [stored.offset, stored.offset + count - 1]
        return offsets

    def _batches(
        self, records: Sequence[tuple[bytes, bytes] | Outgoing]
    ) -> Iterator[tuple[Any, int]]:
        batch = self._producer.create_batch()
        now, count = int(time.time() * 1000), 0
        for record in records:
            headers = record.headers if type(record) is Outgoing else []
            # Straight to aiokafka's compiled builder, which takes any record while it is empty.
            while not batch._builder.append(count, now, record[0], record[1], headers):
                yield batch, count
                batch, count = self._producer.create_batch(), 0
            batch._relative_offset = count = count + 1
        if count:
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
            return Unsafe(
                f"Partition {self._partition} of {self._cluster.ledger} no longer holds entries "
                "that this worker needs. Restore the topic from a backup, and set its retention "
                "to -1."
            )
        return LogTrouble(
            "Kafka did not answer" if isinstance(error, TimeoutError) else repr(error)
        )
