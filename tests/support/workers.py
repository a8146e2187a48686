"""Real worker processes, and the one judge of what they leave on a real broker."""

import json
import re
import signal
import subprocess
import urllib.error
import urllib.request
from contextlib import closing
from pathlib import Path

from kafka.admin import ConfigResource

from roundproof_client.connection.clients import admin
from roundproof_client.publisher import Publisher, Receipt
from roundproof_client.reader import TopicReader
from roundproof_client.topics import find_topics
from roundproof_client.verdicts import VerdictReader
from roundproof_sandbox.processes import spawn
from tests.support.batches import raw_producer
from tests.support.cases import settled
from tests.support.commands import COMMAND, by_pit, on, run, wait_for

QUICK = "--session-timeout", "2", "--transaction-timeout", "5"


def configure(cluster, topic, **settings):
    settings = {name.replace("_", "."): value for name, value in settings.items()}
    with admin(cluster) as client:
        client.alter_configs([ConfigResource("topic", topic, settings)])


def receipt_of(stored):
    return Receipt(stored.partition, stored.offset)


class Worker:
    def __init__(self, command, folder, env=None):
        self.folder = folder
        self._log = folder.with_suffix(".log")
        self.log_start = self._log.stat().st_size if self._log.exists() else 0
        self.process = spawn([*map(str, command), "--dir", str(folder)], self._log, env)

    @property
    def log(self):
        return self._log.read_bytes()[self.log_start :].decode()

    @property
    def partitions(self):
        assigned = re.findall(r"Assigned partitions: (.*?)\.", self.log)
        return {int(number) for number in re.findall(r"\d+", assigned[-1] if assigned else "")}

    def alarms(self, name):
        return re.findall(rf"ALARM {name}: (.*)", self.log)

    def metric(self, series):
        return float(
            re.search(rf"\nroundproof_{re.escape(series)} (.*)", self.get("/metrics")[1])[1]
        )

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1000

    def wait_for_log(self, words, seconds=60):
        def is_there():
            has_ended = self.process.poll() is not None
            assert words in self.log or not has_ended, self.log
            return words in self.log

        wait_for(is_there, f"{words!r} in {self._log}", seconds)
        return self

    def get(self, route):
        address = (self.folder / "http-address").read_text().strip()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://{address}{route}", timeout=10) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)

    def kill(self):
        self.stop(signal.SIGKILL)

    def refusal(self):
        """The last line of a worker that stops by itself because going on is unsafe."""
        try:
            assert self.process.wait(60) == 3, self.log
        except subprocess.TimeoutExpired:
            raise AssertionError(f"the worker went on:\n{self.log}") from None
        assert "Traceback" not in self.log
        return self.log.splitlines()[-1]


class Site:
    """One set of topics, with its workers and everything that was published to it."""

    def __init__(self, cluster, folder):
        self.cluster = cluster
        self.folder = folder
        self.source = on(cluster)
        self.events = []
        self.workers = []
        self._last_receipts = {}
        self._settled = {}
        self._publisher = self._ledger = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
        for client in filter(None, (self._publisher, self._ledger)):
            client.close()

    def start(self, name="a", *options, command=COMMAND, timing=QUICK, env=None):
        worker = Worker(
            [*command, "worker", *self.source, *timing, *options], self.folder / name, env
        )
        self.workers.append(worker)
        return worker

    def start_pits_without_controls(self, events):
        """No worker with a root would, so one without settles their first events, and leaves."""
        self.publish(events)
        worker = self.start("rootless")
        self.wait_until_settled()
        assert worker.stop() == 0

    def publish(self, events):
        self._publisher = self._publisher or Publisher(
            self.cluster.kafka, prefix=self.cluster.prefix
        )
        for receipt in self._publisher.publish_all(events):
            self._last_receipts[receipt.partition] = receipt.offset
        self.events += events

    def send(self, value, partition, headers=None, topic=None, key=b"main", timestamp_ms=None):
        """As any other client might, on whatever partition."""
        with closing(raw_producer(self.cluster)) as producer:
            topic = topic or self.cluster.events
            return producer.send(topic, value, key, headers, partition, timestamp_ms).get(30)

    def verdicts(self):
        return closing(VerdictReader(self.cluster.kafka, prefix=self.cluster.prefix))

    def verdict_of(self, stored, **options):
        """From a reader that is opened only now."""
        with self.verdicts() as reader:
            return reader.verdict_of(receipt_of(stored), **options)

    def wait_until_settled(self, seconds=90):
        """Until the last record published so far to each partition has its entry."""
        published = dict(self._last_receipts)
        if self._ledger is None:
            self._ledger = self.reader(self.cluster.ledger)

        def is_behind():
            return any(self._settled.get(at, -1) < offset for at, offset in published.items())

        def is_settled():
            while is_behind() and (records := self._ledger.poll(0.05)):
                for entry in (json.loads(record.value) for record in records):
                    if "offset" in entry:
                        self._settled[entry["partition"]] = entry["offset"]
            self.on_waiting()
            return not is_behind()

        wait_for(is_settled, f"the workers; see {self.folder}", seconds)

    def on_waiting(self):
        pass

    def reader(self, name):
        return TopicReader(self.cluster, *find_topics(self.cluster, name), "oldest")

    def decided_events(self):
        with self.reader(self.cluster.events) as reader:
            return [record.value for records in reader.until_now() for record in records]

    def audit(self):
        return run("audit", *self.source, "--json").json

    def judge(self, read_wallet=None):
        """Each pit's instructions are those of `settle`, byte for byte, and the ledger audits."""
        self.wait_until_settled()
        events = self.decided_events()
        assert set(events) >= set(self.events)
        ledger = settled(self.folder, events, f"expected-{len(events)}")
        expected = by_pit(run("export", "wallet", "--ledger", ledger).raw)
        count = sum(map(len, expected.values()))

        def wallet():
            raw = read_wallet() if read_wallet else run("export", "wallet", *self.source).raw
            return raw if raw.count(b"\n") >= count else None  # Its commit marker may be late.

        if by_pit(wait_for(wallet, "the wallet's instructions", 15)) != expected:
            raise AssertionError("the wallet's instructions are not those of `settle`")
        audit = self.audit()  # It also finds any gap in `seq`.
        assert (audit["verdict"], audit["events"]) == ("verified", len(events))
        return len(events), count
