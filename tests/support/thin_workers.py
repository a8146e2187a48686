"""Two pits on two partitions, an archiver that seals them, and workers that lean on its volumes."""

import json
from collections import deque

from kafka import TopicPartition

from roundproof_client.connection.clients import admin
from roundproof_client.topics import find_topics
from roundproof_ledger.store.checks.indexes import check_checksums, full_check
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_ledger.volumes.watermarks import latest_watermark
from roundproof_schemas.signed.keys import Verifier
from roundproof_services.worker.directory import file_of, files_in
from tests.support.cases import as_bytes
from tests.support.commands import run, wait_for
from tests.support.play import Game
from tests.support.volumes import Keyed


class Leaning(Keyed):
    def __init__(self, site, location=None):
        super().__init__(site.folder)
        self.site, self.location = site, location or site.folder / "volumes"
        self.main, self.west = self.games = Game("main"), Game("west")
        """On partitions 0 and 2."""
        self._published = dict.fromkeys(self.games, 0)
        self._rounds = 0
        site.decided_events, site.audit = lambda: site.events, self._audit

    def start(self, name="a", *options):
        return self.site.start(name, *self.trusting(self.location), *options)

    def started(self, name="a", *options):
        worker = self.start(name, *options)
        for partition in range(3):
            worker.wait_for_log(f"Partition {partition} is settling")
        return worker

    def deal(self, rounds, *games):
        for _ in range(rounds):
            self._rounds += 1
            for game in games or self.games:
                game.play(round=f"r{self._rounds}", bonus=500)

    def publish(self):
        for game in self.games:
            self.site.publish(as_bytes(game.events[self._published[game] :]))
            self._published[game] = len(game.events)

    def play(self, rounds=0, *games):
        self.deal(rounds, *games)
        self.publish()
        self.site.wait_until_settled()

    def archive(self, name="archive", *options, status=0):
        ledger = self.site.folder / f"{name}.ledger"
        options = options or self.sealing(self.location)
        return run("archive", *self.site.source, "--ledger", ledger, *options, status=status)

    def seal(self, worker=None):
        """Everything, and waits until the worker has let go of it."""
        self.archive()
        if worker:
            wait_for(lambda: not unsealed_in(worker.folder), "the worker to let go")

    def cut(self):
        """As `trim` does, but leaving no notes."""
        cluster, cuts = self.site.cluster, {}
        (topic,) = find_topics(cluster, cluster.ledger)
        volumes, keys = Volumes.at(self.location), [Verifier.parse(self.verifier)]
        for at in range(topic.partitions):
            if watermark := latest_watermark(volumes, topic.id, at, keys):
                cuts[TopicPartition(cluster.ledger, at)] = watermark.offset + 1
        for entry in run("export", "entries", "--ledger", self.location).lines:
            if "offset" in entry:
                cuts[TopicPartition(cluster.events, entry["partition"])] = entry["offset"] + 1
        with admin(cluster) as client:
            client.delete_records(cuts)

    def verdicts(self, pit):
        """Of all its events, once they are sealed."""
        self.archive()
        entries = run("export", "entries", "--ledger", self.location, "--pit", pit).lines
        return [each["verdict"] for each in entries if each["kind"] == "event"]

    def _audit(self):
        self.archive()
        return run("audit", "--ledger", self.location, "--trust", self.verifier, "--json").json


def unsealed_in(folder):
    count = 0
    for path in files_in(folder):
        with Store.reading(path) as store:
            for pit, size in store.sizes().items():
                count += size - (older.last if (older := store.volumes_of(pit)) else 0)
    return count


def entries_in(worker, partition):
    """As its last commit left them."""
    with Store.reading(file_of(worker.folder, partition)) as store:
        return [json.loads(data) for (data,) in store.sql.execute("SELECT entry FROM entries")]


def check_indexes(path):
    with Store.reading(path) as store:
        deque(full_check(store), maxlen=0)
        check_checksums(store, None)


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.glob("partition-*"))
