"""A night in a casino: steady play, real workers under a supervisor, and a broker of its own."""

import os
import sys
import threading
import time
from contextlib import contextmanager
from itertools import chain, count, islice
from random import Random

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics
from roundproof_sandbox.local_kafka.broker import LocalKafka
from roundproof_sandbox.processes import free_ports
from roundproof_sandbox.simulator import insecure_keys
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.pacing import paced
from roundproof_sandbox.simulator.table import Mishaps
from roundproof_schemas.errors import Unfinished
from tests.faults.proxy import Relay
from tests.faults.vaults import Vaults
from tests.support.commands import run, wait_for
from tests.support.controls import ORIGIN, key
from tests.support.real_parts import ROOT
from tests.support.workers import QUICK, Site

FAULTY = [sys.executable, str(ROOT / "tests" / "faults" / "faulty_worker.py")]
PARTITIONS, PITS = 3, 8
ROOTS = "--root", insecure_keys.verifier(insecure_keys.ROOT), "--root", key(ORIGIN)
_prefixes = (f"night{number}" for number in count(1))


@contextmanager
def broker_behind_relay(folder):
    """Workers reach it through `kafka.relay`; everything else goes straight to it."""
    kafka, (inner,) = LocalKafka(folder), free_ports(1)
    with Relay(inner) as kafka.relay:
        settings = kafka.nodes[0].properties
        settings["listeners"] += f",RELAYED://127.0.0.1:{inner}"
        settings["advertised.listeners"] += f",RELAYED://127.0.0.1:{kafka.relay.port}"
        protocols = (f"{name}:PLAINTEXT" for name in ("PLAINTEXT", "CONTROLLER", "RELAYED"))
        settings["listener.security.protocol.map"] = ",".join(protocols)
        with kafka:
            yield kafka


class Night(Site):
    def __init__(self, kafka, folder, seed=1, rate=300, timing=QUICK, flaws="", controlled=4):
        """With any pits `controlled`, the workers have roots."""
        cluster = Cluster.at(kafka.address, next(_prefixes))
        create_topics(cluster, PARTITIONS)
        super().__init__(cluster, folder)
        self.kafka = kafka
        self.random = Random(seed)
        self.on_duty = {}
        self.publishing = threading.Lock()
        self._timing = timing
        self._flaws = flaws
        self._is_over = threading.Event()
        self.options = ROOTS if controlled else ()
        self._vaults = Vaults(PARTITIONS)
        mishaps = Mishaps(0.01, 0.03, 0.05, voids=0.02, adjustments=0.02)
        events = simulate(Plan(seed, None, PITS, 1, mishaps=mishaps, controlled=controlled))
        opening = list(islice(events, PITS + controlled))  # Controls and rules, or only rules.
        self._older_pits = opening[2 * controlled :] if controlled else []
        batches = paced(chain(opening, events), rate)
        self._load = threading.Thread(target=self._play, args=(batches,))

    def __enter__(self):
        if self._older_pits:
            self.start_pits_without_controls(self._older_pits)
        self._load.start()
        return self

    def __exit__(self, *_):
        self.stop_play()
        super().__exit__()

    def stop_play(self):
        self._is_over.set()
        self._load.join()

    def hire(self, *names):
        relay = getattr(self.kafka, "relay", None)
        route = ("--kafka", f"127.0.0.1:{relay.port}") if relay else ()
        env = os.environ | {"FLAWS": self._flaws}
        for name in names:
            self.on_duty[name] = self.start(
                name, *route, *self.options, command=FAULTY, timing=self._timing, env=env
            )
        return self.on_duty[names[-1]]

    def dismiss(self, worker):
        """The supervisor no longer restarts it."""
        return self.on_duty.pop(worker.folder.name)

    def on_waiting(self):
        for name, worker in list(self.on_duty.items()):
            if worker.process.poll() is not None:
                self.hire(name)

    def busy_worker(self):
        """Once the partitions are shared out among all who are on duty."""

        def shares():
            self.on_waiting()
            shares = [worker.partitions for worker in self.on_duty.values()]
            return all(shares) and sorted(n for share in shares for n in share) == [0, 1, 2]

        wait_for(shares, f"the workers to share the partitions; see {self.folder}")
        self.wait_until_recovered()
        return self.on_duty[self.random.choice(sorted(self.on_duty))]

    def spring(self, worker, action, step):
        trap = worker.folder.with_suffix(".trap")
        trap.write_text(f"{action} {step}")
        wait_for(lambda: not trap.exists(), f"the trap at {step}; see {self.folder}")

    def wait_until_recovered(self):
        """Until every partition has settled something that was published after this was called."""
        before = dict(self._last_receipts)

        def has_played_on():
            return all(
                self._last_receipts.get(at, -1) > before.get(at, -1) for at in range(PARTITIONS)
            )

        wait_for(has_played_on, "the game servers to publish", 120)
        self.wait_until_settled()

    @contextmanager
    def holds_waiting(self):
        """On every partition, holds begin before the block and are resolved after it."""
        self._publish_surely(self._vaults.hold())
        yield
        self._publish_surely(self._vaults.resolve())

    def judge(self, read_wallet=None):
        self.stop_play()
        totals = super().judge(read_wallet)
        if due := self._vaults.resolutions:
            paid = {each["id"]: each for each in run("export", "wallet", *self.source).lines}
            assert [paid.get(each["id"]) for each in due] == due, "a hold was not resolved"
        return totals

    def _play(self, batches):
        for batch in batches:
            self._publish_surely(batch)
            if self._is_over.is_set():
                return

    def _publish_surely(self, batch):
        while not self._has_published(batch):
            time.sleep(0.2)

    def _has_published(self, batch):
        with self.publishing:
            try:
                self.publish(batch)
            except Unfinished:
                if self._publisher:
                    self._publisher.close()
                self._publisher = None
                return self._is_over.is_set()
        return True
