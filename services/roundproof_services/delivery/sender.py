"""One operator's deliveries.

A sender reads the wallet topic for itself, and reads on only when the wallet has accepted what
went before. So its backlog waits in Kafka, not in memory, and holds up no other operator.
"""

import asyncio
import logging
import random
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition, errors
from prometheus_client import Counter, Gauge

from roundproof_client.connection.cluster import Cluster
from roundproof_client.transactions import Ends
from roundproof_client.wallets.archive_gate import NotArchived
from roundproof_schemas.errors import Unsafe
from roundproof_services.alarms import raise_alarm
from roundproof_services.delivery.bookmarks import Bookmark, Request, Resolution, Span
from roundproof_services.delivery.config import Route
from roundproof_services.delivery.posting import Poster
from roundproof_services.delivery.sequencing import CheckedRecord, Fault, Seqs
from roundproof_services.delivery.waiting import ArchiveWait
from roundproof_services.wallet_http import wallet_session

LONGEST_BACK_OFF = 60
ALARM_AFTER_SECONDS = 300
_WHY_PASSED_OVER = {
    "repeated": "that seq is taken",
    "wrong_partition": "that is not the pit's partition",
    "wrong_format": "it is not written as a worker writes",
}
_log = logging.getLogger("roundproof.delivery")
_delivered = Counter("roundproof_delivered", "Instructions that wallets accepted.", ["operator"])
_failures = Counter("roundproof_delivery_failures", "Requests that failed.", ["operator"])
_parked = Gauge("roundproof_delivery_parked", "1 while it waits for `redeliver`.", ["operator"])
_lag = Gauge("roundproof_delivery_lag_offsets", "Of the wallet topic, unread.", ["operator"])


class _Parked(Exception):
    def __init__(
        self, why: str, *, fault: tuple[int, Fault] | None = None, refused: Span | None = None
    ) -> None:
        super().__init__(why)
        self.fault = fault
        self.refused = refused


class WebhookSender:
    def __init__(
        self,
        cluster: Cluster,
        operator: str,
        route: Route,
        bookmark: Bookmark,
        seqs: dict[int, Seqs],
        archive: Path | None = None,
    ) -> None:
        self._archive = archive
        self.operator = operator
        self.bookmark = bookmark
        self.seqs = seqs
        """By partition. Where they are behind the bookmark, the rest is read but not sent."""
        self._cluster = cluster
        self._route = route
        self._endpoint = route.endpoint
        self._delivered = _delivered.labels(operator)
        self._resending: dict[int, tuple[str, int]] = {}
        """By partition: the one pit to send, up to the offset that the others had reached."""
        self._handled_until: dict[int, int] = {}
        """By partition: the bookmark before it went back. What is not due there was dealt with."""
        self._answering: set[int] = set()

    @property
    def is_cut_off(self) -> bool:
        """Whether Kafka left its last read of some partition unanswered."""
        return not self.bookmark.parked and len(self._answering) < len(self.bookmark.offsets)

    def apply_request(self, request: Request) -> None:
        """Call this only while `run` is not running."""
        if request.pit:
            self._go_back(request.pit, request.partition, request.offset)
        self.bookmark.unpark()
        self.bookmark.last_request = request.id

    def apply_resolution(self, resolution: Resolution) -> None:
        """Call this only while `run` is not running."""
        partition, offset = resolution.partition, resolution.offset
        outcome = "passed over" if resolution.action == "pass_over" else "sent despite its seq"
        _log.warning(
            "As asked, offset %d of partition %d is %s for %s.",
            offset,
            partition,
            outcome,
            self.operator,
        )
        if self.bookmark.refused:  # Its seq is free again, which changes what is due after it.
            self._handled_until.pop(partition, None)
        self.bookmark.apply(resolution)

    def _go_back(self, pit: str, partition: int, offset: int) -> None:
        reached = self.bookmark.offsets[partition]
        self._handled_until[partition] = max(reached, self._handled_until.get(partition, 0))
        # If an earlier request is still being sent, send every pit's, to serve both.
        is_busy = self._resending.pop(partition, (None, 0))[1] > reached
        if offset < reached:  # Never forwards: that would skip some.
            self.bookmark.offsets[partition] = offset
            if not is_busy:
                self._resending[partition] = pit, reached

    def update_gauges(self, ends: Mapping[int, Ends]) -> None:
        _parked.labels(self.operator).set(bool(self.bookmark.parked))
        if ends:
            _lag.labels(self.operator).set(self.bookmark.lag(ends))

    async def run(self) -> None:
        """Until it is cancelled or parked."""
        while not self.bookmark.parked:
            try:
                await self._deliver_all_partitions()
            except* _Parked as parked:
                self._park(cast(_Parked, parked.exceptions[0]))
            except* errors.OffsetOutOfRangeError:
                raise Unsafe(f"{self._cluster.wallet} has lost records; restore it.") from None
            except* errors.KafkaError as trouble:
                _log.warning("Kafka failed, and will be tried again: %r", trouble.exceptions[0])
                await asyncio.sleep(1)

    def _park(self, parked: _Parked) -> None:
        self.bookmark.parked = str(parked)
        self.bookmark.fault, self.bookmark.refused = parked.fault, parked.refused
        message = f"Delivery to {self.operator} is parked: {parked} Nothing is dropped."
        raise_alarm("delivery_parked", message, operator=self.operator)

    async def _deliver_all_partitions(self) -> None:
        for number, offset in self.bookmark.offsets.items():
            if number not in self.seqs or self.seqs[number].offset > offset:
                self.seqs[number] = Seqs()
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
                consumer.seek(partition, self.seqs[partition.partition].offset)
            async with wallet_session() as session, asyncio.TaskGroup() as tasks:
                poster = Poster(session, self._route)
                for partition in partitions:
                    tasks.create_task(self._deliver(consumer, partition, poster))
        finally:
            self._answering.clear()
            await consumer.stop()

    async def _deliver(
        self, consumer: AIOKafkaConsumer, at: TopicPartition, poster: Poster
    ) -> None:
        partition, bookmark = at.partition, self.bookmark
        checker = bookmark.seq_checker(self.operator, partition, self.seqs[partition])
        batch: list[CheckedRecord] = []
        wait = ArchiveWait(self._archive, self.operator, partition) if self._archive else None

        async def deliver_before(offset: int) -> None:
            if batch:
                if wait:
                    await _until_archived(wait, partition, batch, records)
                await self._send(partition, batch, poster)
                self._delivered.inc(len(batch))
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
                    self._park_or_pass_over(partition, checked)
                    continue
                batch.append(checked)
                if len(batch) == self._endpoint.batch:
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
        if checked.offset < self.bookmark.offsets[partition]:
            return False
        if checked.status != "due":
            return checked.offset >= self._handled_until.get(partition, 0)
        pit, until = self._resending.get(partition, (None, 0))
        return checked.offset >= until or checked.identity.pit == pit

    def _park_or_pass_over(self, partition: int, checked: CheckedRecord) -> None:
        """Parks at a record that may be a worker's, and passes over one that cannot be."""
        status, identity, offset, _ = checked
        where = f"{offset} of partition {partition}"
        if status == "unreadable":
            raise _Parked(f"offset {where} is no instruction.", fault=(partition, status))
        if status == "gap":
            raise _Parked(
                f"the topic lacks instructions of pit {identity.pit} before {identity.seq} "
                f"(id {identity.id}, at offset {where}).",
                fault=(partition, status),
            )
        if status == "out_of_order":
            raise _Parked(
                f"instruction {identity.seq} of pit {identity.pit} (id {identity.id}, at offset "
                f"{where}) comes after a higher seq, which an earlier release sent despite a gap.",
                fault=(partition, status),
            )
        seq, pit, id = identity.seq, identity.pit[:64], identity.id[:128]
        raise_alarm(
            "instruction_repeated",
            f"Offset {where} (seq {seq} of pit {pit}, id {id}) was not sent to "
            f"{self.operator}: {_WHY_PASSED_OVER[status]}. Only workers may write to "
            f"{self._cluster.wallet}. If the ledger holds this id, check that the wallet was not "
            "sent a false instruction in its place.",
            operator=self.operator,
            pit=pit,
            seq=seq,
            id=id,
            partition=partition,
            offset=offset,
        )

    async def _send(self, partition: int, batch: Sequence[CheckedRecord], poster: Poster) -> None:
        """Until the wallet accepts it, or has refused it for `park_after`."""
        first, body = batch[0].identity, batch[0].value
        message_id = first.id
        if self._endpoint.batch > 1:
            message_id = f"batch_{first.id}_{len(batch)}"
            body = b"[%b]" % b",".join(each.value for each in batch)
        if not (failure := await poster.post(message_id, body)):
            return
        what = f"instruction {first.seq} of pit {first.pit} (id {first.id})"
        if len(batch) > 1:
            what = f"a batch of {len(batch)} that starts with {what}"
        back_off, has_alarmed = self._endpoint.first_retry, False
        began = refused_since = time.monotonic()
        while failure:
            _failures.labels(self.operator).inc()
            now = time.monotonic()
            if not failure.is_refusal:
                refused_since = now
            elif now - refused_since >= self._endpoint.park_after:
                span = Span(partition, batch[0].offset, batch[-1].offset)
                raise _Parked(f"{what} was refused with {failure.why}.", refused=span)
            _log.warning("Delivery to %s of %s failed: %s.", self.operator, what, failure.why)
            if now - began > ALARM_AFTER_SECONDS and not has_alarmed:
                has_alarmed, message = True, f"{self.operator} has not taken {what}: {failure.why}."
                raise_alarm("delivery_failing", message, operator=self.operator)
            await asyncio.sleep(failure.retry_after + back_off * random.uniform(0.5, 1))
            back_off = min(2 * back_off, LONGEST_BACK_OFF)
            failure = await poster.post(message_id, body)


async def _until_archived(
    wait: ArchiveWait, partition: int, batch: list[CheckedRecord], fetched: Sequence[ConsumerRecord]
) -> None:
    for due in batch:
        try:
            await wait.until_archived(due, fetched)
        except NotArchived as conflict:
            why = f"{conflict} Its id is {due.identity.id}."
            raise _Parked(why, refused=Span(partition, due.offset, due.offset)) from None
