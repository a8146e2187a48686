"""Amendments through Kafka that read an archive or volumes, and only the topic's tail."""

import json
import shutil

import pytest
from kafka import KafkaAdminClient, TopicPartition

from roundproof_client import copy_and_tail
from tests.support.archiving import Archiving
from tests.support.cases import as_bytes, settled
from tests.support.commands import run
from tests.support.controls import ORIGIN, Controlled, key, key_file
from tests.support.play import Game, rules
from tests.support.volumes import Keyed

APPROVED = "--reason", "Seen on video", "--requested-by", "kim", "--approved-by", "lee", "--yes"


class Amending(Archiving):
    def cut(self):
        """As far as a trim may."""
        topic = self.site.cluster.ledger
        ends = {
            TopicPartition(topic, each.partition): each.offset + 1 for each in self.watermarks()
        }
        admin = KafkaAdminClient(bootstrap_servers=self.site.cluster.kafka)
        try:
            admin.delete_records(ends)
        finally:
            admin.close()

    def amend(self, *words, status=0):
        return run(*words, *self.site.source, *APPROVED, status=status)


@pytest.fixture
def amending(site):
    site.start()
    return Amending(site, site.folder / "volumes")


@pytest.fixture
def read(monkeypatch):
    """The records of the ledger topic that were read."""
    records, entry_in = [], copy_and_tail.entry_in
    monkeypatch.setattr(copy_and_tail, "entry_in", lambda it: records.append(it) or entry_in(it))
    return records


def played(game, *rounds):
    before = len(game.events) if game.rounds else 0
    for round in rounds:
        game.play("8h Td", round=round, progressive=100)
    return as_bytes(game.events[before:])


def test_old_rounds_come_from_the_copy_and_previews_are_current(amending, site, read):
    game, plain = Game(), site.folder / "plain.ledger"
    amending.play(played(game, *(f"r{n}" for n in range(20))))
    run("archive", *site.source, "--ledger", plain)
    run(*amending.options())
    amending.play(played(game, "tail"))
    copies = [
        ("--ledger", plain),
        ("--ledger", amending.ledger),
        ("--ledger", amending.location),
        amending.trusting(amending.location),
    ]

    def preview(*words):
        asked = run(*words, "--case", "P", *site.source, *APPROVED[:-1], stdin=b"n\n", status=3)
        assert "Nothing was done" in asked.err
        return asked.out

    adjustment = "--operator", "acme", "--player", "ann", "--amount", 5, "--currency", "USD"
    for words in [("void", "r1", "tail"), ("adjust", "r2", *adjustment)]:
        whole = preview(*words)
        for copy in copies:
            read.clear()
            assert preview(*words, *copy) == whole
            assert 0 < len(read) < 20

    amending.cut()
    assert "no longer holds" in amending.amend("void", "r3", "--case", "C", status=3).err
    for number, copy in enumerate(copies):
        void = "void", f"r{number}", "--case", f"C-{number}"
        assert "accepted" in amending.amend(*void, *copy).out
        assert "nothing more is paid" in amending.amend(*void, *copies[number - 1]).out
    amending.amend("jackpot-adjust", "--meter", 7, "--case", "J", *copies[3])
    (file := site.folder / "rules.json").write_text(json.dumps(rules(tie="player_wins")))
    assert "tie" in amending.amend("rules", "publish", file, *copies[3]).out

    run(*amending.options())
    amending.cut()  # No entry is left, and the case is in volumes alone.
    assert "nothing more is paid" in amending.amend("void", "r0", "--case", "C-0", *copies[3]).out
    assert "nothing to do" in amending.amend("rules", "publish", file, *copies[1]).out
    behind = amending.amend("void", "r9", "--case", "D", *copies[0], status=3).err
    assert f"{plain} holds partition" in behind
    amending.amend("correct", "r9", "--dealer", "Kc 5d", "--case", "E", *copies[1])
    run(*amending.options())
    run("audit", "--ledger", amending.location)
    paid = run("export", "wallet", "--ledger", amending.location).lines
    assert [each["round"] for each in paid[21:]] == ["r0", "r1", "r2", "r3", "r9"]


def test_holds_are_listed_and_resolved_on_a_trimmed_topic(site, monkeypatch):
    game = Controlled(publish=False, hold_from={"USD": 5000})
    game.publish(progressive__p1_bp={"straight": 1000})
    won = [game.play("8h Td", round=f"r{n}", progressive=100).paid[0] for n in (1, 2)]
    game.resolve(won[0])
    game.open("r3")
    game.ante(amount=200_000)
    site.start("a", "--root", key(ORIGIN))
    amending, events = Amending(site, site.folder / "volumes"), as_bytes(game.events)
    amending.play(events[:-2])
    run(*amending.options())
    amending.play(events[-2:])
    listing = "holds", "list", "--all", "--json", *site.source
    whole = [each | {"age_seconds": 0} for each in run(*listing).lines]
    run("trim", *site.source, *amending.trusting(amending.location), "--keep", "0s")
    assert "no longer holds" in run(*listing, status=3).err
    for copy in ("--ledger", amending.ledger), amending.trusting(amending.location):
        assert [each | {"age_seconds": 0} for each in run(*listing, *copy).lines] == whole

    monkeypatch.setenv("ROUNDPROOF_VOLUMES", str(amending.location))
    monkeypatch.setenv("ROUNDPROOF_TRUST", amending.verifier)
    waiting = [each["hold"] for each in whole if each["status"] == "waiting"]
    kim, lee = (key_file(site.folder, name) for name in ("kim", "lee"))
    request = site.folder / "release.request"
    amending.amend("holds", "release", *waiting, "--key", kim, "--out", request)
    approved = run("approve", request, "--key", lee, "--yes", *site.source).out
    assert approved.count("replay verdict is verified") == len(waiting) == 2
    assert run("holds", "list", *site.source).out == "No hold is waiting.\n"


def test_a_copy_of_anything_else_is_refused(amending, site):
    game, void = Game(), ("void", "r1", "--case", "C")
    amending.play(played(game, "r1"))
    run(*amending.options())
    embedded, other = settled(site.folder, game.events), Keyed(site.folder, "other.example")
    assert "settled without Kafka" in amending.amend(*void, "--ledger", embedded, status=2).err
    run("archive", "--ledger", embedded, *other.sealing(elsewhere := site.folder / "elsewhere"))
    assert "another entry 1" in amending.amend(*void, *other.trusting(elsewhere), status=3).err
    untrusted = amending.amend(*void, *other.trusting(amending.location), status=3).err
    assert "not a key that --trust gives" in untrusted
    assert "needs --trust" in amending.amend(*void, "--volumes", amending.location, status=2).err

    second = "--kafka", site.cluster.kafka, "--prefix", f"{site.cluster.prefix}-second"
    run("topics", "create", *second)
    for copy, difference in (amending.ledger, "not the topic"), (amending.location, "lacks entry"):
        assert difference in run(*void, *second, "--ledger", copy, *APPROVED, status=3).err

    stale = shutil.copytree(amending.location, site.folder / "stale")
    amending.play(played(game, "r2"))
    run(*amending.options())
    amending.cut()
    assert "only up to offset" in amending.amend(*void, *amending.trusting(stale), status=3).err
    assert "does not say" in amending.amend(*void, *other.trusting(elsewhere), status=3).err
    assert len(run("export", "wallet", *site.source).lines) == 2
