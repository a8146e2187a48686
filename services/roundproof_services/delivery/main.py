"""Running a sender for each operator, saving their progress, and passing on requests."""

import asyncio
import logging
import signal
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from prometheus_client import Gauge

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import find_topics
from roundproof_client.unpacking.aiokafka_hooks import read_any_record
from roundproof_schemas.errors import RoundproofError, Unfinished
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.census_taker import CensusTaker
from roundproof_services.delivery.config import load_config
from roundproof_services.delivery.resuming import resume
from roundproof_services.delivery.saving import Saver
from roundproof_services.delivery.sender import WebhookSender
from roundproof_services.delivery.write_offs import WriteOff, read_write_offs
from roundproof_services.monitoring import Health, Heartbeat, announce, monitored
from roundproof_services.topic_checks import CHECK_SECONDS, is_still_there
from roundproof_services.transaction_monitor import TransactionMonitor

SAVE_SECONDS = 0.5
_log = logging.getLogger("roundproof.delivery")
_blocked = Gauge(
    "roundproof_delivery_blocked_seconds", "Behind an open transaction.", ["partition"]
)


def run_delivery(cluster: Cluster, config: Path, http: str, archive: Path | None = None) -> None:
    routes, kafka_readers = load_config(config)
    (topic,) = find_topics(cluster, cluster.wallet)
    heartbeats = {operator: Heartbeat() for operator in routes}
    announce("deliverer")
    read_any_record()
    with (
        closing(Bookmarks(cluster)) as bookmarks,
        TransactionMonitor(cluster, topic) as transactions,
        CensusTaker(cluster, topic, routes, kafka_readers),
        monitored(http, partial(_health, heartbeats, transactions)),
    ):
        for number in range(topic.partitions):
            _blocked.labels(number).set_function(partial(transactions.blocked_seconds, number))
        senders = resume(cluster, topic, routes, bookmarks, archive)
        asyncio.run(
            _run(
                senders,
                bookmarks,
                heartbeats,
                transactions,
                partial(is_still_there, cluster, topic, may_grow=True),
            )
        )


def _health(heartbeats: dict[str, Heartbeat], transactions: TransactionMonitor) -> Health:
    stuck = [
        f"{name}: {why}"
        for name, heartbeat in heartbeats.items()
        for why in heartbeat.health().stuck
    ]
    return Health(stuck, transactions.problems())


async def _run(
    senders: list[WebhookSender],
    bookmarks: Bookmarks,
    heartbeats: dict[str, Heartbeat],
    transactions: TransactionMonitor,
    check_topic: Callable[[], object],
) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_keep_checking(check_topic, stopping))
            for each in senders:
                heartbeat = heartbeats[each.operator]
                tasks.create_task(_supervise(each, bookmarks, heartbeat, transactions, stopping))
    except ExceptionGroup as failed:
        error: BaseException = failed
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error if isinstance(error, RoundproofError) else failed from None


async def _keep_checking(check: Callable[[], object], stopping: asyncio.Event) -> None:
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(stopping.wait(), CHECK_SECONDS)
            return
        await asyncio.to_thread(check)


async def _supervise(
    sender: WebhookSender,
    bookmarks: Bookmarks,
    heartbeat: Heartbeat,
    transactions: TransactionMonitor,
    stopping: asyncio.Event,
) -> None:
    """It is asked to stop, not cancelled, so that no two saves overlap."""
    saver = Saver(sender, bookmarks)
    async with asyncio.TaskGroup() as tasks:
        running = None if sender.set_aside else tasks.create_task(sender.run())
        while not stopping.is_set():
            try:
                if apply := await _next_change(sender, bookmarks):
                    if running:
                        running.cancel()
                        await asyncio.wait([running])
                    running = None
                    apply()
                if not running and sender.set_aside:
                    await saver.save()  # Or a kill would let what was just paid be written off.
                running = running or tasks.create_task(sender.run())
                await saver.save()
                if not sender.is_cut_off:
                    heartbeat.beat()
            except Unfinished as error:
                _log.warning("The progress of %s was not saved: %s", sender.operator, error)
            sender.update_gauges(transactions.ends)
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), SAVE_SECONDS)
        if running:
            running.cancel()
    await saver.save(is_last=True)


async def _next_change(sender: WebhookSender, bookmarks: Bookmarks) -> Callable[[], None] | None:
    """What a person has asked for, if the sender has not yet done it."""
    # First, and whatever `on_reject` is: it may bring write-offs, which the rest must respect.
    order = await asyncio.to_thread(bookmarks.read_order, sender.operator)
    if order and order.id != sender.bookmark.last_order:
        return partial(sender.apply_order, order, await _write_offs_of(sender))
    if sender.bookmark.parked:
        resolution = await asyncio.to_thread(bookmarks.read_resolution, sender.operator)
        if resolution and sender.bookmark.can_apply(resolution):
            return partial(sender.apply_resolution, resolution)
    request = await asyncio.to_thread(bookmarks.read_request, sender.operator)
    if request and request.id != sender.bookmark.last_request:
        write_offs = await _write_offs_of(sender) if sender.takes_orders else []
        return partial(sender.apply_request, request, write_offs)
    return None


async def _write_offs_of(sender: WebhookSender) -> list[WriteOff]:
    """Read afresh before anything is sent again."""
    return await asyncio.to_thread(read_write_offs, sender.cluster, sender.operator)
