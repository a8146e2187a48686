"""Topics with events in them, and programs to run against them."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

from confluent_kafka import Consumer, Producer, TopicPartition
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from benchmarks.data import Data
from benchmarks.measuring import ROUNDPROOF
from roundproof_client.connection.clients import admin
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics
from roundproof_sandbox.processes import spawn, stop

PARTITIONS = 6
_PIT = re.compile(rb'"pit":"([^"]*)"')
_numbers = count(1)


def peer(name: str) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name("peers") / f"{name}.py")]


def wait_for(condition: Callable[[], object], every: float = 0.02) -> None:
    deadline = time.monotonic() + 900
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("A benchmark did not finish.")
        time.sleep(every)


class Topics:
    """New ones. librdkafka loads and reads them, since it takes little of the machine."""

    def __init__(self, data: Data, events: Path | None = None) -> None:
        self.cluster = Cluster.at(data.kafka, f"bench{next(_numbers)}")
        create_topics(self.cluster, PARTITIONS)
        self.folder = data.folder / self.cluster.prefix
        self.folder.mkdir()
        self.source = ["--kafka", self.cluster.kafka, "--prefix", self.cluster.prefix]
        self.published = 0
        self._stack = data.stack
        settings = {"partitioner": "murmur2_random", "enable.idempotence": True, "linger.ms": 2}
        self.producer = Producer(
            {"bootstrap.servers": self.cluster.kafka, "log_level": 3} | settings
        )
        if events:
            with events.open("rb") as lines:
                self.publish(line.rstrip() for line in lines)
            self.producer.flush()

    def publish(self, events: Iterable[bytes]) -> None:
        for event in events:
            self.producer.produce(self.cluster.events, event, _PIT.search(event)[1])
            self.published += 1
            if self.published % 20_000 == 0:
                self.producer.flush()
        self.producer.poll(0)

    def reader(self, topic: str) -> Consumer:
        settings = {"group.id": "bench", "enable.auto.commit": False, "log_level": 0}
        settings |= {"fetch.wait.max.ms": 10, "socket.nagle.disable": True}
        consumer = Consumer({"bootstrap.servers": self.cluster.kafka} | settings)
        consumer.assign([TopicPartition(topic, number, 0) for number in range(PARTITIONS)])
        return consumer

    @cached_property
    def _admin(self) -> KafkaAdminClient:
        return self._stack.enter_context(admin(self.cluster))

    def is_done(self) -> bool:
        group = self.cluster.group
        try:
            offsets = self._admin.list_group_offsets(group)[group].values()
        except KafkaError:
            return False
        return sum(max(0, each.offset) for each in offsets) >= self.published

    def wait_until_done(self) -> None:
        self.producer.flush()
        wait_for(self.is_done, 0.1)

    def worker(self, name: str = "worker", command: list[str] = ROUNDPROOF) -> list[str]:
        return [*command, "worker", *self.source, "--dir", str(self.folder / name)]

    @contextmanager
    def running(
        self, command: list[str], until: str = "", times: int = 1
    ) -> Iterator[subprocess.Popen]:
        """Entered once it has logged `until` this many times."""
        log = self.folder / f"{next(_numbers)}.log"
        process = spawn(command, log)
        try:
            wait_for(lambda: log.read_text().count(until) >= times or process.poll() is not None)
            if process.poll() is not None:
                raise SystemExit(f"This failed: {' '.join(command)}\n{log.read_text()}")
            yield process
        finally:
            stop(process, 10)

    def bytes_in(self, data: Data, topic: str) -> int:
        logs = data.folder.glob(f"kafka/node-1/data/{topic}-*/*.log")
        return sum(path.stat().st_size for path in logs)
