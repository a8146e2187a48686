"""One operator's deliveries.

A courier reads the wallet topic for itself, and reads on only when the wallet has accepted what
went before. So its backlog waits in Kafka, not in memory, and holds up no other operator.
"""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable, Sequence

import aiohttp
import msgspec
from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from prometheus_client import Counter, Gauge

from roundproof_ledger.kafka.cluster import Cluster
from roundproof_ledger.seals import encode
from roundproof_schemas.errors import Unsafe
from roundproof_services.alarms import raise_alarm
from roundproof_services.delivery.bookmarks import Bookmark, Request
from roundproof_services.delivery.config import Endpoint
from roundproof_services.delivery.posting import Failure, Poster

LONGEST_BACK_OFF = 60
ALARM_AFTER_SECONDS = 300
_log = logging.getLogger("roundproof.delivery")
_delivered = Counter("roundproof_delivered", "Instructions that wallets accepted.", ["operator"])
_failures = Counter("roundproof_delivery_failures", "Requests that failed.", ["operator"])
_parked = Gauge("roundproof_delivery_parked", "1 while it waits for `redeliver`.", ["operator"])
_lag = Gauge("roundproof_delivery_lag_offsets", "Of the wallet topic, unread.", ["operator"])


class _Addressed(msgspec.Struct):
    id: str
    seq: int
    pit: str
    operator: str


_Parcel = tuple[int, _Addressed, bytes]
_decode = msgspec.json.Decoder(_Addressed).decode


class _Parked(Exception):
    pass


class Courier:
    def __init__(
        self,
        cluster: Cluster,
        operator: str,
        endpoint: Endpoint,
        keys: list[bytes],
        bookmark: Bookmark,
    ) -> None:
        self.operator = operator
        self.bookmark = bookmark
        self._cluster = cluster
        self._endpoint = endpoint
        self._keys = keys
        self._mark = b'"operator":' + encode(operator)
        self._delivered = _delivered.labels(operator)
        self._resending: dict[int, tuple[str, int]] = {}
        """By partition: the one pit to send, up to the offset that the others had reached."""
        self._consumer: AIOKafkaConsumer | None = None

    def obey(self, request: Request) -> None:
        """Call this only while `run` is not running."""
        bookmark, partition = self.bookmark, request.partition
        reached = bookmark.offsets[partition]
        # If an earlier request is still being sent, send every pit's, to serve both.
        is_busy = bool(request.pit) and self._resending.pop(partition, (None, 0))[1] > reached
        if request.pit and request.offset < reached:  # Never forwards: that would skip some.
            bookmark.offsets[partition] = request.offset
            if not is_busy:
                self._resending[partition] = request.pit, reached
        bookmark.parked, bookmark.obeyed = None, request.id

    def update_gauges(self) -> None:
        _parked.labels(self.operator).set(bool(self.bookmark.parked))
        if consumer := self._consumer:
            ends = {at.partition: consumer.last_stable_offset(at) for at in consumer.assignment()}
            behind = ((end or 0) - self.bookmark.offsets[at] for at, end in ends.items())
            _lag.labels(self.operator).set(sum(max(0, each) for each in behind))

    async def run(self) -> None:
        """Until it is cancelled or parked."""
        while not self.bookmark.parked:
            try:
                await self._deliver_all_partitions()
            except* _Parked as parked:
                self.bookmark.parked = why = str(parked.exceptions[0])
                message = f"Delivery to {self.operator} is parked: {why} Nothing is dropped."
                raise_alarm("delivery_parked", message, operator=self.operator)
            except* errors.OffsetOutOfRangeError:
                raise Unsafe(f"{self._cluster.wallet} has lost records; restore it.") from None
            except* errors.KafkaError as trouble:
                _log.warning("Kafka failed, and will be tried again: %r", trouble.exceptions[0])
                await asyncio.sleep(1)

    async def _deliver_all_partitions(self) -> None:
        consumer = AIOKafkaConsumer(
            **self._cluster.aiokafka_options(),
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="none",
            fetch_max_wait_ms=100,
        )
        try:
            await consumer.start()
            partitions = [TopicPartition(self._cluster.wallet, at) for at in self.bookmark.offsets]
            consumer.assign(partitions)
            for partition in partitions:
                consumer.seek(partition, self.bookmark.offsets[partition.partition])
            self._consumer = consumer
            jar = aiohttp.DummyCookieJar()
            async with (
                aiohttp.ClientSession(cookie_jar=jar) as session,
                asyncio.TaskGroup() as tasks,
            ):
                poster = Poster(session, self._endpoint, self._keys)
                for partition in partitions:
                    tasks.create_task(self._deliver(consumer, partition, poster))
        finally:
            self._consumer = None
            await consumer.stop()

    async def _deliver(
        self, consumer: AIOKafkaConsumer, at: TopicPartition, poster: Poster
    ) -> None:
        size, offsets = self._endpoint.batch, self.bookmark.offsets
        last_seqs: dict[str, int] = {}
        while True:
            fetched = await consumer.getmany(at, timeout_ms=1000)
            position = await consumer.position(at)
            parcels = [
                parcel
                for record in fetched.get(at, ())
                if (parcel := self._parcel(at.partition, record.offset, record.value or b""))
            ]
            for start in range(0, len(parcels), size):
                batch = parcels[start : start + size]
                _check_for_gaps(batch, last_seqs)
                await self._send(batch, poster)
                offsets[at.partition] = batch[-1][0] + 1
                self._delivered.inc(len(batch))
            offsets[at.partition] = position

    def _parcel(self, partition: int, offset: int, value: bytes) -> _Parcel | None:
        if self._mark not in value:
            return None
        try:
            addressed = _decode(value)
        except ValueError:
            raise _Parked(f"offset {offset} of partition {partition} is no instruction.") from None
        pit, until = self._resending.get(partition, (None, 0))
        is_wanted = offset >= until or addressed.pit == pit
        return (
            (offset, addressed, value)
            if addressed.operator == self.operator and is_wanted
            else None
        )

    async def _send(self, batch: Sequence[_Parcel], poster: Poster) -> None:
        _, first, body = batch[0]
        message_id = first.id
        if self._endpoint.batch > 1:
            message_id = f"batch_{first.id}_{len(batch)}"
            body = b"[%b]" % b",".join(value for _, _, value in batch)
        if failure := await poster.post(message_id, body):
            await self._retry(failure, lambda: poster.post(message_id, body), first)

    async def _retry(
        self,
        failure: Failure | None,
        post: Callable[[], Awaitable[Failure | None]],
        first: _Addressed,
    ) -> None:
        what = f"instruction {first.seq} of pit {first.pit}"
        back_off, has_alarmed = self._endpoint.first_retry, False
        began = refused_since = time.monotonic()
        while failure:
            _failures.labels(self.operator).inc()
            now = time.monotonic()
            if not failure.is_refusal:
                refused_since = now
            elif now - refused_since >= self._endpoint.park_after:
                raise _Parked(f"{what} was refused with {failure.why}.")
            _log.warning("Delivery to %s of %s failed: %s.", self.operator, what, failure.why)
            if now - began > ALARM_AFTER_SECONDS and not has_alarmed:
                has_alarmed, message = True, f"{self.operator} has not taken {what}: {failure.why}."
                raise_alarm("delivery_failing", message, operator=self.operator)
            await asyncio.sleep(failure.retry_after + back_off * random.uniform(0.5, 1))
            back_off = min(2 * back_off, LONGEST_BACK_OFF)
            failure = await post()


def _check_for_gaps(batch: Sequence[_Parcel], last_seqs: dict[str, int]) -> None:
    for _, each, _ in batch:
        if each.seq > last_seqs.get(each.pit, each.seq) + 1:
            raise _Parked(f"the topic lacks instructions of pit {each.pit} before {each.seq}.")
        last_seqs[each.pit] = each.seq
