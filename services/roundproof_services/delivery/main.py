"""Running a courier for each operator, saving their progress, and passing on requests."""

import asyncio
import copy
import logging
import signal
import time
from contextlib import closing
from pathlib import Path

from roundproof_ledger.kafka.cluster import Cluster
from roundproof_ledger.kafka.topics import find_topics
from roundproof_schemas.errors import RoundproofError, Unfinished
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.config import load_config
from roundproof_services.delivery.courier import Courier
from roundproof_services.monitoring import Pulse, monitored

SAVE_SECONDS = 0.5
REFRESH_SECONDS = 3600
"""Kafka forgets an offset that has not been written for a week."""
_log = logging.getLogger("roundproof.delivery")


def run_delivery(cluster: Cluster, config: Path, http: str) -> None:
    endpoints, pulse = load_config(config), Pulse()
    (topic,) = find_topics(cluster, cluster.wallet)
    with closing(Bookmarks(cluster)) as bookmarks, monitored(http, pulse.health):
        couriers = []
        for operator, (endpoint, keys) in endpoints.items():
            bookmark = bookmarks.read(operator)
            bookmark.offsets = dict.fromkeys(range(topic.partitions), 0) | bookmark.offsets
            couriers.append(Courier(cluster, operator, endpoint, keys, bookmark))
            _log.info(
                "Delivery to %s is %s.", operator, "parked" if bookmark.parked else "starting"
            )
        asyncio.run(_run(couriers, bookmarks, pulse))
        for courier in couriers:
            bookmarks.write(courier.operator, courier.bookmark)


async def _run(couriers: list[Courier], bookmarks: Bookmarks, pulse: Pulse) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    try:
        async with asyncio.TaskGroup() as tasks:
            tending = [tasks.create_task(_tend(each, bookmarks, pulse)) for each in couriers]
            await stopping.wait()
            for task in tending:
                task.cancel()
    except ExceptionGroup as failed:
        error: BaseException = failed
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error if isinstance(error, RoundproofError) else failed from None


async def _tend(courier: Courier, bookmarks: Bookmarks, pulse: Pulse) -> None:
    saved, saved_at = None, 0.0
    async with asyncio.TaskGroup() as tasks:
        running = tasks.create_task(courier.run())
        while True:
            try:
                request = await asyncio.to_thread(bookmarks.request_for, courier.operator)
                if request and request.id != courier.bookmark.obeyed:
                    running.cancel()
                    await asyncio.wait([running])
                    courier.obey(request)
                    running = tasks.create_task(courier.run())
                if courier.bookmark != saved or time.monotonic() - saved_at > REFRESH_SECONDS:
                    now = copy.deepcopy(courier.bookmark)
                    await asyncio.to_thread(bookmarks.write, courier.operator, now)
                    saved, saved_at = now, time.monotonic()
                pulse.beat()
            except Unfinished as error:
                _log.warning("The progress of %s was not saved: %s", courier.operator, error)
            courier.update_gauges()
            await asyncio.sleep(SAVE_SECONDS)
