"""Two partitions' ledgers as workers write them, from records that no broker has carried."""

import asyncio
from collections import deque
from contextlib import ExitStack

from roundproof_client.connection.clients import partition_of
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import SourcePartition
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.settler import Settler
from tests.faults.simulation import Record, ScriptedLog, World

MAIN = partition_of("main", 2)
"""The partition of the pit `main`."""


class Topics:
    def __init__(self, roots=()):
        self.records = [], []
        self._stack = ExitStack()
        self._worlds = [World(0, records, None, faults=0) for records in self.records]
        self._settlers = [
            Settler(
                self._stack.enter_context(Store.scratch()),
                ScriptedLog(world),
                SourcePartition(partition, 2, {}),
                Policy(checks_clocks=False, roots=roots),
            )
            for partition, world in enumerate(self._worlds)
        ]
        for settler in self._settlers:
            asyncio.run(settler.recover(asyncio.Lock()))

    def publish(self, *values, key=b"main", partition=MAIN, headers=()):
        records, forwards = self.records[partition], self._worlds[partition].broker.forwards
        for value in values:
            records.append(Record(len(records), key, value, 1_772_395_200_000, tuple(headers)))
            asyncio.run(self._settlers[partition].settle(deque(records[-1:])))
            for sent in [forwards.pop()] if forwards else ():
                self.publish(
                    sent.value, key=sent.key, partition=1 - partition, headers=sent.headers
                )

    def ledger(self):
        """Its lines, a pit at a time."""
        lines = [data for world in self._worlds for _, data in world.broker.ledger]
        return sorted(lines, key=lambda line: line.split(b",")[1])
