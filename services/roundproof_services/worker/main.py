"""Starting a worker: check everything that can be checked first, then join the group."""

import asyncio
from functools import partial
from pathlib import Path

from roundproof_ledger.kafka.cluster import Cluster
from roundproof_services.monitoring import monitored
from roundproof_services.worker import telemetry
from roundproof_services.worker.app import Timing, Worker
from roundproof_services.worker.safety import Layout, check_history, check_topics, own_directory


def run_worker(cluster: Cluster, folder: Path, http: str, timing: Timing) -> None:
    with own_directory(folder):
        layout = check_topics(cluster)
        check_history(cluster, layout)
        telemetry.start(layout.partitions)
        with monitored(http, partial(telemetry.health, timing.stuck)) as address:
            (folder / "http-address").write_text(f"{address}\n")
            asyncio.run(_run(cluster, folder, layout, timing))


async def _run(cluster: Cluster, folder: Path, layout: Layout, timing: Timing) -> None:
    await Worker(cluster, folder, layout, timing).run()
