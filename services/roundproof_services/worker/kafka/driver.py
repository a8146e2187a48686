"""The private hooks of Faust and of aiokafka's consumer that we use. Their versions are pinned.

Stock Faust hands an agent one record at a time, from the group's committed offsets, under
`read_uncommitted`. Here one message is one fetched batch, from the offset that a settler asked for,
under `read_committed`. Faust keeps the group, the rebalances and the agent.
"""

import asyncio
import itertools
import time
from typing import Any, cast

import faust
from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from aiokafka.protocol.group import HeartbeatRequest
from faust.app.base import BootStrategy
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as stock
from faust.types import TP, ConsumerMessage

from roundproof_client.connection.cluster import Cluster
from roundproof_client.unpacking.aiokafka_hooks import Handful
from roundproof_services.worker.kafka.feed import Batch, Feed
from roundproof_services.worker.kafka.log import Overtaken

FETCH_WAIT_MS = 100
"""Shorter costs CPU in empty fetches. Longer holds busy partitions up behind idle ones."""


class Fetching(stock.AIOKafkaConsumerThread):
    """Runs in the consumer's own thread, so heartbeats go on while a batch is being settled."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.feeds: dict[int, Feed] = {}
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self.thread_loop.call_soon_threadsafe(self._woken.set)

    async def is_member(self, generation: int) -> bool:
        """Ask the coordinator itself: a worker that was frozen does not know what it has lost."""
        return await self._in_thread(self._heartbeat(generation))

    async def check_errors(self) -> None:
        """Faust never asks, and would live on with no partitions."""

        async def check() -> bool:
            self._ensure_consumer()._coordinator.check_errors()
            return True

        await self._in_thread(check())

    async def _in_thread(self, call: Any) -> bool:
        return bool(
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, self.thread_loop))
        )

    async def _heartbeat(self, generation: int) -> bool:
        group = self._ensure_consumer()._coordinator
        request = HeartbeatRequest(group.group_id, generation, group.member_id)
        try:
            return bool((await group._send_req(request)).error_code == 0)
        except errors.KafkaError:
            return False

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        app = cast(BatchApp, self.app)
        session_ms = int(app.conf.broker_session_timeout * 1000)
        return AIOKafkaConsumer(
            **app.cluster.aiokafka_options(),
            group_id=app.cluster.group,
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="none",  # Any other choice skips lost events in silence.
            fetch_max_wait_ms=FETCH_WAIT_MS,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(1000, session_ms // 4),
            rebalance_timeout_ms=max(session_ms, 15_000),
            request_timeout_ms=max(session_ms, 15_000) + 5_000,
        )

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        consumer = self._ensure_consumer()
        for partition in consumer.assignment():
            consumer.seek(partition, 0)  # Never read from: it spares a look at the group's offsets.
            consumer.pause(partition)
        await super().on_partitions_assigned(assigned, generation_id)

    async def _fetch_records(self, consumer: Any, *_: Any, **__: Any) -> dict[Any, list[Batch]]:
        self._woken.clear()
        # Partitions may wait for hours, and aiokafka leaves its group if nothing is fetched.
        consumer._subscription._last_fetch_ended = time.monotonic()
        feeds = self._feeds_with_room(consumer) if self.consumer.flow_active else {}
        woken = asyncio.ensure_future(self._woken.wait())
        fetch = asyncio.ensure_future(self._fetch(consumer, feeds) if feeds else _nothing())
        await asyncio.wait([woken, fetch], timeout=1, return_when=asyncio.FIRST_COMPLETED)
        woken.cancel()
        # A fetch takes its records and returns in one step, so cancelling it loses none.
        return {} if fetch.cancel() else fetch.result()

    def _feeds_with_room(self, consumer: Any) -> dict[TopicPartition, Feed]:
        feeds = {}
        for partition in consumer.assignment():
            feed = self.feeds.get(partition.partition)
            if feed is None:
                consumer.pause(partition)
                continue
            if not feed.is_sought:
                consumer.seek(partition, feed.fetched_to)
                consumer.resume(partition)
                feed.is_sought = True
            if (committed := consumer.last_stable_offset(partition)) is not None:
                feed.note_ends(committed, consumer.highwater(partition))
            if feed.has_room:
                feeds[partition] = feed
        return feeds

    async def _fetch(self, consumer: Any, feeds: dict[Any, Feed]) -> dict[Any, list[Batch]]:
        assignment = consumer._subscription.subscription.assignment
        try:
            fetched = await consumer.getmany(*feeds, timeout_ms=500)
        except errors.NoOffsetForPartitionError:
            return {}
        except errors.OffsetOutOfRangeError as error:
            lost = {each: feeds[each] for each in error.args[0] if each in feeds}
            return {
                each: [Batch(feed, 0, 0, [], 0, _lost(each, feed))] for each, feed in lost.items()
            }
        if not assignment.active:
            return {}
        batches = {}
        for partition, feed in feeds.items():
            records = fetched.get(partition, Handful())
            end = assignment.state_value(partition).position
            if end != feed.fetched_to:
                batches[partition] = [Batch(feed, feed.fetched_to, end, records, records.size)]
                feed.fetched_to = end
                feed.fetched_bytes += records.size
        return batches


async def _nothing() -> dict[Any, list[Batch]]:
    await asyncio.sleep(1)
    return {}


def _lost(partition: TopicPartition, feed: Feed) -> Overtaken:
    return Overtaken(
        f"Partition {partition.partition} of {partition.topic} does not hold offset "
        f"{feed.fetched_to}, the next to settle: events were deleted before they were settled. "
        "Fill new topics with `roundproof restore`, and have the game servers publish again."
    )


class BatchConsumer(stock.Consumer):
    # Faust drops a message whose offset goes back, as ours do after a recovery.
    _rising = itertools.count(1)

    def _new_consumer_thread(self) -> Fetching:
        return Fetching(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        place = tp.topic, tp.partition, next(self._rising)
        generation = self.app.consumer_generation_id
        return ConsumerMessage(*place, 0, 0, [], None, record, None, generation_id=generation)

    async def seek_to_committed(self) -> dict[TP, int]:
        """Positions come from the ledger. The group's may be expired, deleted or reset."""
        return {}

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would warn that it commits no offsets."""

    def on_buffer_full(self, tp: TP) -> None:
        """Each feed has its own limit."""


class BatchTransport(stock.Transport):
    Consumer = BatchConsumer


class AsFetched(faust.Schema[Any, Any]):
    def loads_key(self, app: Any, message: Any, **_: Any) -> None:
        return None

    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class ConsumerOnly(BootStrategy):
    enable_kafka_producer = False  # Only the fenced producers write.


class NoTables(TableManager):
    async def on_start(self) -> None:
        """Faust first sleeps a second for tables to be declared, and only then joins the group."""
        await self._update_channels()
        await self.recovery.start()


class BatchApp(faust.App):
    cluster: Cluster

    BootStrategy = ConsumerOnly

    @property
    def fetching(self) -> Fetching:
        return cast(Fetching, cast(BatchConsumer, self.consumer)._thread)

    def _new_transport(self) -> BatchTransport:
        return BatchTransport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """There are no Faust tables."""
