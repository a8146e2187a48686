"""Starting a worker: check everything that can be checked first, then join the group."""

import asyncio
from functools import partial
from pathlib import Path

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import Behind
from roundproof_client.unpacking.aiokafka_hooks import read_any_record
from roundproof_services.monitoring import monitored
from roundproof_services.topic_checks import what_is_missing
from roundproof_services.worker.app import Timing, Worker
from roundproof_services.worker.directory import adopt_restored_topics, own_directory
from roundproof_services.worker.monitoring import telemetry
from roundproof_services.worker.monitoring.weak_settings import SettingAlarms
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.safety import check_history, check_topics


def run_worker(cluster: Cluster, folder: Path, http: str, timing: Timing, policy: Policy) -> None:
    async def run() -> None:
        setting = cluster, folder, layout, timing, alarms, policy
        await Worker(*setting, is_restored=is_restored).run()

    read_any_record()
    with own_directory(folder):
        alarms = SettingAlarms(cluster)
        layout = check_topics(cluster, alarms=alarms)
        if is_restored := check_history(cluster, layout) is not None:
            adopt_restored_topics(cluster, folder, policy.trusted)
        telemetry.start(layout.partitions)
        with monitored(http, partial(telemetry.health, timing.stuck)) as address:
            (folder / "http-address").write_text(f"{address}\n")
            try:
                asyncio.run(run())
            except Behind as behind:
                raise what_is_missing(cluster, behind) from None
