"""A site whose ledger is sealed into volumes and trimmed."""

from kafka import TopicPartition

from roundproof import LivePit, Publisher, VerdictReader, WalletConsumer
from roundproof_client.connection.clients import admin, partition_of
from roundproof_client.topics import find_topics, log_starts
from tests.support.archiving import Archiving
from tests.support.cases import as_bytes
from tests.support.commands import run
from tests.support.play import Game

HOME = partition_of("main", 3)


def played(rounds, game=None, pit="main"):
    game = game or Game(pit)
    for _ in range(rounds):
        game.play(round=f"r{len(game.events)}", progressive=100)
    return game


class Trimming(Archiving):
    def __init__(self, site):
        super().__init__(site, site.folder / "volumes")
        self.cluster = site.cluster
        self.where = {"kafka": site.cluster.kafka, "prefix": site.cluster.prefix}
        self._played = {}

    def play(self, events):
        """The site's own wait reads the whole ledger topic, which a trim cuts short."""
        with Publisher(**self.where) as publisher, VerdictReader(**self.where) as verdicts:
            receipts = publisher.publish_all(events)
            for receipt in {each.partition: each for each in receipts}.values():
                verdicts.verdict_of(receipt)
        return receipts

    def go_on(self, *games):
        """Plays what each game has added since the last time."""
        for game in games:
            self.play(as_bytes(game.events[self._played.get(game, 0) :]))
            self._played[game] = len(game.events)

    def seal(self):
        run(*self.options())

    def command(self, *options, keep="0s"):
        return "trim", *self.site.source, *self.trusting(self.location), "--keep", keep, *options

    def trim(self, *options, keep="0s", status=0):
        return run(*self.command(*options, keep=keep), status=status)

    def seal_and_trim(self, *options):
        """By topic's role: why the rest of each partition stays."""
        self.seal()
        reasons = {}
        for cut in self.trim("--json", *options).json["cuts"]:
            if cut["kept_because"]:
                reasons.setdefault(cut["topic"].rpartition(".")[2], []).append(cut["kept_because"])
        return reasons

    def starts(self, role):
        return log_starts(self.cluster, *find_topics(self.cluster, getattr(self.cluster, role)))

    def records(self, role):
        with self.site.reader(getattr(self.cluster, role)) as reader:
            return [record for records in reader.until_now() for record in records]

    def delete_by_hand(self, role, partition, offset):
        with admin(self.cluster) as client:
            client.delete_records({TopicPartition(getattr(self.cluster, role), partition): offset})

    def live(self, pit="main"):
        return LivePit(pit, **self.where)

    def wallet(self, positions=(), **options):
        return WalletConsumer(**self.where, positions=positions, **options)
