"""One operator's deliveries, and what a person's requests do to them."""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import cast

from aiokafka import errors
from prometheus_client import Gauge

from roundproof_client.connection.cluster import Cluster
from roundproof_client.transactions import Ends
from roundproof_schemas.errors import Unfinished, Unsafe
from roundproof_services.alarms import raise_alarm
from roundproof_services.delivery.config import Route
from roundproof_services.delivery.courier import Courier, announce_write_off
from roundproof_services.delivery.following import Follower
from roundproof_services.delivery.parking import Parked
from roundproof_services.delivery.posting import Poster
from roundproof_services.delivery.progress import Bookmark, Order, Request, Resolution
from roundproof_services.delivery.resending import Resender
from roundproof_services.delivery.retrying import Retrier
from roundproof_services.delivery.sequencing import Seqs
from roundproof_services.delivery.set_aside import SetAside, Waiting
from roundproof_services.delivery.waiting import ArchiveWait
from roundproof_services.delivery.write_offs import WriteOff
from roundproof_services.http_client import new_session

_log = logging.getLogger("roundproof.delivery")
_parked = Gauge("roundproof_delivery_parked", "1 while it waits for `redeliver`.", ["operator"])
_lag = Gauge("roundproof_delivery_lag_offsets", "Of the wallet topic, unread.", ["operator"])
_set_aside = Gauge("roundproof_delivery_set_aside", "Instructions set aside.", ["operator"])
_players = Gauge("roundproof_delivery_set_aside_players", "Whose they are.", ["operator"])


class WebhookSender:
    def __init__(
        self,
        cluster: Cluster,
        operator: str,
        route: Route,
        bookmark: Bookmark,
        seqs: dict[int, Seqs],
        archive: Path | None = None,
        set_aside: SetAside | None = None,
    ) -> None:
        self._archive = archive
        self.operator = operator
        self.bookmark = bookmark
        self.seqs = seqs
        """By partition. Where they are behind the bookmark, the rest is read but not sent."""
        self.cluster = cluster
        self._route = route
        self._endpoint = route.endpoint
        self.set_aside = set_aside or SetAside()
        self._write_offs: dict[str, list[WriteOff]] = {}
        self._follower = Follower(cluster, operator, bookmark, seqs, route.endpoint.batch, archive)

    @property
    def is_cut_off(self) -> bool:
        return not self.bookmark.parked and self._follower.is_cut_off

    @property
    def takes_orders(self) -> bool:
        """What waits is still looked after once `on_reject` is back at "park"."""
        has_set_aside = self.set_aside or self._write_offs or self.bookmark.last_order
        return self._endpoint.on_reject == "set_aside" or bool(has_set_aside)

    def apply_write_offs(self, write_offs: Iterable[WriteOff]) -> None:
        """Call this only while `run` is not running."""
        self._write_offs = {}
        waiting = {each.payment: each for each in self.set_aside}
        for each in write_offs:
            self._write_offs.setdefault(each.id, []).append(each)
            if one := waiting.get(each.payment):
                self.set_aside.remove(one)
                announce_write_off(each)

    def apply_order(self, order: Order, write_offs: Iterable[WriteOff]) -> None:
        """Call this only while `run` is not running."""
        self.apply_write_offs(write_offs)
        if order.action == "resend":
            self.set_aside.resend(*[order.player] if order.player else self.set_aside.queues)
        if false := next((each for each in self.set_aside if each.place == order.place), None):
            self._pass_over(false)
        self.bookmark.last_order = order.id

    def apply_request(self, request: Request, write_offs: Iterable[WriteOff]) -> None:
        """Call this only while `run` is not running."""
        self.apply_write_offs(write_offs)
        if request.pit:
            self._follower.go_back(request.pit, request.partition, request.offset)
        if self.bookmark.parked:  # It was the wallet that was at fault, and not these players.
            self.set_aside.resend(*self.set_aside.streak)
            self.set_aside.end_streak()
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
        if self.bookmark.refused:
            self._follower.judge_again(partition)
        self.bookmark.apply(resolution)

    def _pass_over(self, false: Waiting) -> None:
        """The real one may have been skipped, so the pit is read again, and its order is kept."""
        pit, place = false.payment.pit, false.place
        for each in [*self.set_aside.queues[false.payment.player].values()]:
            if each.payment.pit == pit and each.place >= place:
                self.set_aside.remove(each)
        self._follower.go_back(pit, *place)
        self._follower.judge_again(place.partition)
        self.apply_resolution(Resolution("pass_over", *place))

    def update_gauges(self, ends: Mapping[int, Ends]) -> None:
        _parked.labels(self.operator).set(bool(self.bookmark.parked))
        _set_aside.labels(self.operator).set(len(self.set_aside))
        _players.labels(self.operator).set(len(self.set_aside.queues))
        if ends:
            _lag.labels(self.operator).set(self.bookmark.lag(ends))

    async def run(self) -> None:
        """Until it is cancelled. Parking stops all but what a person asks to be sent again."""
        operator, archive = self.operator, self._archive
        async with new_session() as session, asyncio.TaskGroup() as tasks:
            retrier = Retrier(operator, self._endpoint, Poster(session, self._route))
            courier = Courier(operator, self._endpoint, retrier, self.set_aside, self._write_offs)
            tasks.create_task(self._deliver_until_parked(courier))
            if self.takes_orders:
                wait = ArchiveWait(archive, operator, "set_aside") if archive else None
                resender = Resender(self.cluster, operator, self.set_aside, wait)
                await resender.run(courier, self._endpoint.batch)

    async def _deliver_until_parked(self, courier: Courier) -> None:
        while not self.bookmark.parked:
            try:
                await self._follower.run(courier)
            except* Parked as parked:
                self._park(cast(Parked, parked.exceptions[0]))
            except* errors.OffsetOutOfRangeError:
                raise Unsafe(f"{self.cluster.wallet} has lost records; restore it.") from None
            except* Unsafe as unsafe:
                raise unsafe.exceptions[0] from None
            except* (errors.KafkaError, Unfinished) as trouble:
                _log.warning("Kafka failed, and will be tried again: %r", trouble.exceptions[0])
                await asyncio.sleep(1)

    def _park(self, parked: Parked) -> None:
        self.bookmark.parked = str(parked)
        self.bookmark.fault, self.bookmark.refused = parked.fault, parked.refused
        message = f"Delivery to {self.operator} is parked: {parked} Nothing is dropped."
        raise_alarm("delivery_parked", message, operator=self.operator)
