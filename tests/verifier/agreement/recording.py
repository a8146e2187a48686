"""Exports of what `settle` and the worker make of some input. A seed gives the same secrets."""

import asyncio
import tempfile
from collections import deque
from pathlib import Path
from unittest import mock

from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import SourcePartition
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.settler import Settler
from tests.faults.simulation import Record, ScriptedLog, World
from tests.support.cases import settled
from tests.support.forgery import exported

PARTITIONS = 2
TOPIC_IDS = {"events": "E", "ledger": "L", "wallet": "W"}
FIRST_ARRIVAL_MS = 1_772_395_200_000


def by_settle(random, events):
    with tempfile.TemporaryDirectory() as folder, _seeded_secrets(random):
        return exported(settled(Path(folder), events))


def by_worker(random, records, roots=()):
    """Each record is a key and a value. All land on partition 0, whose worker forwards some."""
    with _seeded_secrets(random):
        first = _work(0, [(key, value, ()) for key, value in records], roots)
        second = _work(1, [(it.key, it.value, it.headers) for it in first.forwards], roots)
    return [entry for _, entry in first.ledger + second.ledger]


def _seeded_secrets(random):
    return mock.patch("secrets.token_bytes", random.randbytes)


def _work(partition, records, roots):
    """The worker's own settler, on a scripted log."""
    world = World(0, [], None, faults=0)
    source = SourcePartition(partition, PARTITIONS, TOPIC_IDS)
    waiting = deque(
        Record(offset, key, value, FIRST_ARRIVAL_MS + offset, headers)
        for offset, (key, value, headers) in enumerate(records)
    )

    async def settle(settler):
        await settler.recover(asyncio.Lock())
        while waiting:
            await settler.settle(waiting)

    with tempfile.TemporaryDirectory() as folder:
        policy = Policy(checks_clocks=False, roots=roots)
        with Store.writing(Path(folder) / "worker.ledger", for_worker=True) as store:
            asyncio.run(settle(Settler(store, ScriptedLog(world), source, policy)))
    return world.broker


def interleaved(random, *lists):
    """All their items, with each list's own order kept."""
    turns = [items for each in lists for items in [iter(each)] * len(each)]
    random.shuffle(turns)
    return list(map(next, turns))
