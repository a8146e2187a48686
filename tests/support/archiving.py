"""A site with an archiver that seals volumes."""

from roundproof_client.topics import find_topics
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_ledger.volumes.watermarks import latest_watermark
from roundproof_sandbox.processes import spawn
from roundproof_schemas.signed.keys import Verifier
from tests.support.commands import COMMAND, by_pit, run
from tests.support.volumes import Keyed


class Archiving(Keyed):
    def __init__(self, site, location):
        super().__init__(site.folder)
        self.site, self.location = site, location
        self.ledger = site.folder / "archive.ledger"
        self.log = site.folder / "archiver.log"

    def options(self):
        return "archive", *self.site.source, "--ledger", self.ledger, *self.sealing(self.location)

    def follow(self, *options):
        command = *COMMAND, *self.options(), "--follow", "--every", 0.1, *options
        return spawn(list(map(str, command)), self.log)

    def play(self, events):
        self.site.publish(list(events))
        self.site.wait_until_settled()

    def holds_all(self, place):
        held = run("export", "entries", "--ledger", place, status=None).raw
        return by_pit(held) == by_pit(run("export", "entries", *self.site.source).raw)

    def watermarks(self):
        (topic,) = find_topics(self.site.cluster, self.site.cluster.ledger)
        volumes, keys = Volumes.at(self.location), [Verifier.parse(self.verifier)]
        found = (latest_watermark(volumes, topic.id, at, keys) for at in range(topic.partitions))
        return list(filter(None, found))
