"""Sending again what was set aside, once a person has asked. It goes on beside the rest."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile

from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import TopicReader
from roundproof_client.topics import find_topics
from roundproof_client.wallets.archive_gate import NotArchived
from roundproof_schemas.errors import Unfinished, Unsafe
from roundproof_services.delivery.courier import Courier
from roundproof_services.delivery.sequencing import CheckedRecord, Identity
from roundproof_services.delivery.set_aside import Place, SetAside, Waiting, payment_in
from roundproof_services.delivery.waiting import ArchiveWait

READ_AT_ONCE = 1000
NEAR_OFFSETS = 5000
"""Reading on through this many records costs less than a seek."""
IDLE_SECONDS = 0.1
_log = logging.getLogger("roundproof.delivery")


class Resender:
    """An instruction stays in its queue until it is accepted, so new ones still join behind."""

    def __init__(
        self, cluster: Cluster, operator: str, set_aside: SetAside, wait: ArchiveWait | None
    ) -> None:
        self._cluster = cluster
        self._operator = operator
        self._set_aside = set_aside
        self._wait = wait
        self._values: dict[Place, bytes] = {}

    async def run(self, courier: Courier, batch: int) -> None:
        while True:
            queue = islice(next(self._queues(), ()), batch)
            if ready := [*takewhile(lambda each: each.place in self._values, queue)]:
                if records := await self._archived(ready, courier):
                    await courier.resend(ready, records)
            elif self._set_aside.resending:
                await self._read_ahead()
            else:
                self._values = {}
                await asyncio.sleep(IDLE_SECONDS)

    def _queues(self) -> Iterator[Iterable[Waiting]]:
        return (self._set_aside.queues[player].values() for player in self._set_aside.resending)

    async def _read_ahead(self) -> None:
        wanted = [*islice(chain.from_iterable(self._queues()), READ_AT_ONCE)]
        try:
            self._values = await asyncio.to_thread(read_instructions, self._cluster, wanted)
        except Unsafe:
            raise
        except Unfinished as error:
            _log.warning("What is set aside could not be read, and will be tried again: %s", error)
            await asyncio.sleep(1)

    async def _archived(self, queue: list[Waiting], courier: Courier) -> list[CheckedRecord]:
        """Up to the first that the archive will never hold. They may be from before that flag."""
        records: list[CheckedRecord] = []
        for one in queue:
            identity = Identity(one.payment.id, one.payment.seq, one.payment.pit, self._operator)
            record = CheckedRecord("due", identity, one.place.offset, self._values[one.place])
            try:
                if self._wait:
                    await self._wait.until_archived(record, ())
            except NotArchived as conflict:
                if not records:
                    courier.set_aside(one, f"Not sent: {conflict}")
                break
            records.append(record)
        return records


def read_instructions(cluster: Cluster, wanted: Iterable[Waiting]) -> dict[Place, bytes]:
    payments = {each.place: each.payment for each in wanted}
    (topic,) = find_topics(cluster, cluster.wallet)
    values = {}
    with TopicReader(cluster, topic, "oldest") as reader:
        for partition, offsets in _stretches(sorted(payments)):
            for record in reader.between({partition: offsets}):
                place = Place(partition, record.offset)
                if place in payments and payment_in(record.value) == payments[place]:
                    values[place] = record.value
    if lost := payments.keys() - values.keys():
        raise Unsafe(f"{cluster.wallet} has lost {payments[min(lost)]}; restore it.")
    return values


def _stretches(places: list[Place]) -> Iterator[tuple[int, range]]:
    first = 0
    for index, (partition, offset) in enumerate(places, 1):
        if index == len(places) or places[index] > (partition, offset + NEAR_OFFSETS):
            yield partition, range(places[first].offset, offset + 1)
            first = index
