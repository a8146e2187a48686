"""The worker: a Faust app that gives each of its partitions a task."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faust.types import TP

from roundproof_client.connection.cluster import Cluster
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError, Unfinished, Unsafe
from roundproof_services.blockages import BlockageAlarms
from roundproof_services.worker.directory import file_of
from roundproof_services.worker.kafka.driver import AsFetched, BatchApp, NoTables
from roundproof_services.worker.kafka.feed import Batch, Feed
from roundproof_services.worker.kafka.kafka_log import KafkaLog
from roundproof_services.worker.kafka.log import Log
from roundproof_services.worker.monitoring import telemetry
from roundproof_services.worker.monitoring.weak_settings import SettingAlarms
from roundproof_services.worker.partition_task import PartitionTask
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.safety import Layout, check_no_restore_began, check_topics
from roundproof_services.worker.tally import Tally

HAND_OVER_SECONDS = 3
_log = logging.getLogger("roundproof.worker")


@dataclass(frozen=True, slots=True)
class Timing:
    """In seconds. `roundproof worker --help` says what each is."""

    session: float
    transaction: float
    checks: float
    stuck: float


class Worker:
    def __init__(
        self,
        cluster: Cluster,
        folder: Path,
        layout: Layout,
        timing: Timing,
        setting_alarms: SettingAlarms,
        policy: Policy,
        *,
        is_restored: bool,
    ) -> None:
        self.rebuilding = asyncio.Lock()
        self.policy = policy
        self.is_restored = is_restored
        self._may_miss_a_restore = not is_restored
        self._cluster = cluster
        self._folder = folder
        self._layout = layout
        self._timing = timing
        self._setting_alarms = setting_alarms
        self._blockage_alarms = BlockageAlarms(cluster, timing.transaction)
        self._partition_tasks: dict[PartitionTask, asyncio.Task[None]] = {}
        self._outcome: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._app = self._new_app()

    async def run(self) -> None:
        """Until SIGTERM or Ctrl-C. Raises if it has to stop by itself."""
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._finish, None)
        faust_app = asyncio.create_task(self._run_faust())
        try:
            await self._outcome
        finally:
            await self._end_partition_tasks()
            await asyncio.wait([asyncio.create_task(self._app.stop())], timeout=10)
            faust_app.cancel()
            _log.info("Stopped.")

    async def still_owns(self, partition_task: PartitionTask) -> bool:
        return await self._app.fetching.is_member(partition_task.generation)

    def new_log(self, partition: int) -> Log:
        return KafkaLog(self._cluster, partition, self._timing.transaction)

    def start_feed(self, partition: int, offset: int) -> Feed:
        fetching = self._app.fetching
        feed = fetching.feeds[partition] = Feed(offset, fetching.wake)
        fetching.wake()
        return feed

    def stop_feed(self, partition: int) -> None:
        self._app.fetching.feeds.pop(partition, None)

    def committed(self, partition_task: PartitionTask, tally: Tally, store: Store) -> None:
        telemetry.count_commit(partition_task.partition, tally, store)

    def saved(self, partition_task: PartitionTask, store: Store) -> None:
        telemetry.note_pits(partition_task.partition, store, self.policy)

    def abandoned(self, partition_task: PartitionTask) -> None:
        telemetry.count_abort(partition_task.partition)

    def _new_app(self) -> BatchApp:
        app = BatchApp(
            self._cluster.group,
            broker=[f"kafka://{address}" for address in self._cluster.kafka.split(",")],
            broker_session_timeout=self._timing.session,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            TableManager=NoTables,
            loop=asyncio.get_running_loop(),
        )
        app.cluster = self._cluster
        events = app.topic(self._cluster.events, schema=AsFetched(), acks=False)

        @app.agent(events)
        async def hand_to_settlers(batches: AsyncIterable[Batch]) -> None:
            """It holds no state, so a restart by Faust's supervisor can do no harm."""
            async for batch in batches:
                batch.feed.put(batch)

        app.on_partitions_revoked.connect(self._revoked)
        app.on_partitions_assigned.connect(self._assigned)
        return app

    async def _run_faust(self) -> None:
        watches = [asyncio.create_task(each) for each in (self._watch(), self._watch_blockages())]
        for watch in watches:
            watch.add_done_callback(self._task_ended)
        try:
            await self._app.start()
            await self._app.wait_until_stopped()
        except Exception as error:
            self._finish(error)
        finally:
            for watch in watches:
                watch.cancel()
            self._finish(self._app.crash_reason or Unfinished("Faust stopped by itself."))

    async def _watch(self) -> None:
        loop = asyncio.get_running_loop()
        checked_at, check = loop.time(), None
        while True:
            await asyncio.sleep(1)
            telemetry.note_partition_tasks(
                list(self._partition_tasks), joined=await self._is_in_its_group()
            )
            if loop.time() - checked_at > self._timing.checks and (not check or check.done()):
                checked_at, check = loop.time(), asyncio.create_task(self._check_topics())
                check.add_done_callback(self._task_ended)

    async def _watch_blockages(self) -> None:
        alarms = self._blockage_alarms
        while True:
            await asyncio.sleep(1)
            for partition_task in list(self._partition_tasks):
                blockage = partition_task.feed.blockage if partition_task.feed else None
                if blockage and alarms.is_news(partition_task.partition, blockage):
                    try:
                        await asyncio.to_thread(alarms.check, partition_task.partition, blockage)
                    except RoundproofError as error:
                        _log.warning("Open transactions could not be listed: %s", error)

    async def _is_in_its_group(self) -> bool:
        """Asked of the broker, since a worker with nothing to do cannot otherwise tell."""
        if not self._app.rebalancing_count:
            return False
        await self._app.fetching.check_errors()
        asking = asyncio.create_task(self._app.fetching.is_member(self._app.consumer_generation_id))
        # Never cancelled: that would cost the group's own connection an answer.
        done, _ = await asyncio.wait([asking], timeout=2)
        return bool(done) and asking.result()

    async def _check_topics(self) -> None:
        try:
            await asyncio.to_thread(check_topics, self._cluster, self._layout, self._setting_alarms)
        except Unsafe:
            raise
        except Unfinished as error:
            _log.warning("The topics' settings could not be checked: %s", error)

    async def _revoked(self, *_: Any, **__: Any) -> None:
        await self._end_partition_tasks()

    async def _assigned(self, *signal_arguments: Any, **_: Any) -> None:
        partitions: set[TP] = signal_arguments[1]
        await self._end_partition_tasks()
        await self._look_for_a_restore()
        numbers = sorted(each.partition for each in partitions)
        _log.info("Assigned partitions: %s.", ", ".join(map(str, numbers)) or "none")
        for number in numbers if not self._outcome.done() else ():
            if number >= self._layout.partitions:
                self._finish(self._layout.changed_count(number + 1))
                return
            path = file_of(self._folder, number)
            generation = self._app.consumer_generation_id
            partition_task = PartitionTask(self, path, self._layout.source(number), generation)
            self._partition_tasks[partition_task] = asyncio.create_task(partition_task.run())
            self._partition_tasks[partition_task].add_done_callback(self._task_ended)

    async def _look_for_a_restore(self) -> None:
        """Once, on joining the group: from then on, a restore sees this worker and refuses."""
        if self._may_miss_a_restore:
            try:
                await asyncio.to_thread(check_no_restore_began, self._cluster)
            except RoundproofError as error:
                self._finish(error)
            self._may_miss_a_restore = False

    async def _end_partition_tasks(self) -> None:
        partition_tasks = dict(self._partition_tasks)
        for partition_task, task in partition_tasks.items():
            partition_task.end()
            if partition_task.state != "settling":
                task.cancel()
        if partition_tasks:
            _, late = await asyncio.wait(partition_tasks.values(), timeout=HAND_OVER_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.wait(partition_tasks.values())
        for partition_task in partition_tasks:
            self._partition_tasks.pop(partition_task, None)
            telemetry.forget(partition_task.partition)

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception():
            self._finish(task.exception())

    def _finish(self, error: BaseException | None) -> None:
        if self._outcome.done():
            return
        if error is None:
            self._outcome.set_result(None)
        elif isinstance(error, RoundproofError):
            self._outcome.set_exception(error)
        else:
            _log.error("The worker cannot go on.", exc_info=error)
            self._outcome.set_exception(Unfinished(f"The worker cannot go on: {error!r}."))
