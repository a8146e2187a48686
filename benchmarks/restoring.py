"""The cost of outliving the cluster: a restore, and payouts that wait for the archive."""

import asyncio
import base64
import json
import os
import random
import statistics
import time
from contextlib import ExitStack
from functools import partial
from itertools import count

from aiohttp import web

from benchmarks.cluster import PARTITIONS, Topics
from benchmarks.data import Data
from benchmarks.measuring import ROUNDPROOF, Cost, cost_of, in_turns, report, report_ratio
from roundproof_sandbox.processes import free_ports
from roundproof_sandbox.simulator.casino import Plan, simulate

CLOSES = 40
_numbers = count(1)


def restore(data: Data) -> None:
    """Restoring one pit beside auditing it, and the memory for five times as much."""
    events = data.scaled(300_000)
    ledger, small = data.ledger(events), data.ledger(events // 5)

    def restored(source: object) -> Cost:
        target = "--kafka", data.kafka, "--prefix", f"restored{next(_numbers)}"
        return cost_of(*ROUNDPROOF, "restore", source, *target)

    ours, audits = in_turns(
        data.times,
        partial(restored, ledger),
        partial(cost_of, *ROUNDPROOF, "audit", "--ledger", ledger),
    )
    report("restore: events per second of wall time", [events / each.wall for each in ours], ",.0f")
    for clock in "wall", "cpu":
        times = ([getattr(each, clock) for each in runs] for runs in (audits, ours))
        report_ratio(f"restore's speed to audit's, in {clock} time", *times)
    report("restore: peak MB", [each.megabytes for each in ours], ".0f")
    report_ratio(
        "peak memory to that for a fifth", [ours[0].megabytes], [restored(small).megabytes]
    )


def after_archive(data: Data) -> None:
    """From `round_closed` sent to its webhook received, with `--after-archive` and without."""
    with_it, without = in_turns(
        data.times, *(partial(_waits, data, each) for each in (True, False))
    )
    medians = [list(map(statistics.median, runs)) for runs in (with_it, without)]
    report("with --after-archive: median ms", medians[0], ".0f")
    report("with --after-archive: longest ms", list(map(max, with_it)), ".0f")
    report("without: median ms", medians[1], ".0f")
    report("added to the median, ms", [a - b for a, b in zip(*medians, strict=True)], ".0f")


def _waits(data: Data, is_gated: bool) -> list[float]:
    topics, (port,) = Topics(data), free_ports(1)
    config, archive, key = (topics.folder / name for name in ("wallets.toml", "archive", "key"))
    config.with_name("secret").write_bytes(base64.b64encode(os.urandom(32)))
    config.write_text(
        f'[operators.acme]\nurl = "http://127.0.0.1:{port}/"\nsecrets = ["file:secret"]'
    )
    cost_of(*ROUNDPROOF, "keygen", "--name", "bench", "--out", key)
    archiver = "archive", *topics.source, "--ledger", str(archive), "--key", str(key), "--follow"
    deliver = "deliver", *topics.source, "--config", str(config)
    gate = ("--after-archive", str(archive)) if is_gated else ()
    with ExitStack() as stack:
        stack.enter_context(topics.running(topics.worker(), "is settling", PARTITIONS))
        stack.enter_context(topics.running([*ROUNDPROOF, *archiver], "following"))
        stack.enter_context(topics.running([*ROUNDPROOF, *deliver, *gate], "starting"))
        return asyncio.run(_play(topics, port))[5:]  # The first few find the services cold.


async def _play(topics: Topics, port: int) -> list[float]:
    """Rounds close at random moments, so at every phase of the archiver's commits."""
    sent_at: dict[str, float] = {}
    waits, chance = [], random.Random(1)

    async def take(request: web.BaseRequest) -> web.Response:
        if sent := sent_at.pop((await request.json())["round"], None):
            waits.append(1000 * (time.perf_counter() - sent))
        return web.Response(status=204)

    runner = web.ServerRunner(web.Server(take))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    for event in simulate(Plan(rounds=CLOSES + 5, pits=1, tables=1, players=6)):
        topics.publish([event.replace(b'"bolt"', b'"acme"').replace(b'"cedar"', b'"acme"')])
        if b'"round_closed"' in event:
            sent_at[json.loads(event)["round"]] = time.perf_counter()
            await asyncio.sleep(chance.uniform(0.1, 0.6))
    while sent_at:
        await asyncio.sleep(0.05)
    await runner.cleanup()
    return waits
