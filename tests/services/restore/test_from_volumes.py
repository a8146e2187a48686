"""A restore from volumes alone, which may leave old history where it is."""

import json
import shutil
import threading
from collections import Counter

import pytest

from roundproof import LivePit, Unfinished, Unsafe, WalletConsumer
from roundproof_client.topics import find_topics
from roundproof_client.trimmed.formats import WalletNote
from roundproof_client.trimmed.notes import notes_of
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_ledger.volumes.watermarks import watermark_at
from roundproof_services.archiver import main as archiver
from roundproof_services.archiver.sealing import Sealing
from roundproof_services.worker.kafka.kafka_log import KafkaLog
from tests.services.delivery.conftest import wallets
from tests.support.cases import settled
from tests.support.commands import run, wait_for
from tests.support.deliveries import Deliverers
from tests.support.play import Game
from tests.support.restoring import exported, play, restore
from tests.support.trimming import HOME, Trimming, played
from tests.support.volumes import Shelved

__all__ = ["wallets"]


class Sealed(Trimming):
    """Two pits, played on Kafka and sealed. The first round of `main` is still open."""

    def __init__(self, site):
        super().__init__(site)
        self.game, self.other = Game(), played(1, pit="other")
        self.game.open("stuck", table="T9")
        self.game.ante()
        played(12, self.game)
        site.start()
        self.go_on(self.game, self.other)
        self.seal()
        self.trust = "--trust", self.verifier

    def move_to(self, site):
        """The old cluster is gone, with the archive."""
        self.site.workers[0].kill()
        self.ledger = site.folder / "archive.ledger"
        self.site, self.cluster = site, site.cluster
        self.where = {"kafka": site.cluster.kafka, "prefix": site.cluster.prefix}

    def restore(self, site, *options, status=0):
        return restore(site, self.location, *self.trust, *options, status=status)

    def check_money(self):
        expected = settled(self.site.folder, [*self.game.events, *self.other.events], "expected")
        self.seal()
        ours = exported("wallet", "--ledger", self.location)
        assert ours == exported("wallet", "--ledger", expected)
        assert run("audit", "--ledger", self.location, *self.trust, "--json").json["entries"]


@pytest.fixture
def sealed(site):
    return Sealed(site)


def value_of(record):
    return json.loads(record.value)


def instructions_of(sealed, positions):
    with WalletConsumer(**sealed.where, positions=positions) as wallet:
        return list(wallet.until_now())


def test_without_keep_all_is_copied_and_no_worker_needs_volumes(sealed, new_site):
    sealed.restore(new := new_site())
    assert exported("entries", *new.source) == exported("entries", *sealed.site.source)
    assert exported("wallet", *new.source) == exported("wallet", *sealed.site.source)
    new.start()
    assert play(new, sealed.game.events[5:6]) == ["duplicate"]


def test_old_history_stays_out_and_play_goes_on(sealed, new_site):
    game, new = sealed.game, new_site()
    reach = sealed.restore(new, "--keep", "0s", "--partitions", 2, "--json").json["pits"]
    left = {each["pit"]: each["left_in_volumes"] for each in reach}
    assert (left["main"] > 90, left["other"]) == (True, 0)
    sealed.move_to(new)
    assert len(sealed.records("ledger")) == sum(each["entries"] for each in reach) - left["main"]
    assert "Nothing was changed" in sealed.restore(new, "--keep", "0s").out

    assert str(sealed.location) in run("audit", *new.source, status=3).err
    assert str(sealed.location) in run("export", "wallet", *new.source, status=3).err
    assert f"--volumes {sealed.location}" in new.start("bare").refusal()
    with LivePit("main", **sealed.where) as live:
        assert live.view().open_rounds == ["stuck"]

    new.start("a", *sealed.trusting(sealed.location))
    assert play(new, game.events[4:6]) == ["duplicate"] * 2
    for old_round in ("stuck", game.events[4]["round"]):
        game.round = old_round
        game.void()
    sealed.go_on(played(2, game), played(1, sealed.other))
    sealed.check_money()

    sealed.seal_and_trim("--wallet")
    new.workers[-1].kill()
    new.start("b", *sealed.trusting(sealed.location))
    sealed.go_on(played(1, game))
    sealed.check_money()


def test_a_wallet_that_is_caught_up_carries_on_and_one_far_behind_is_told(sealed, new_site):
    positions = [position for _, position in instructions_of(sealed, [])]
    latest = list({(each.pit, each.operator): each for each in positions}.values())
    sealed.restore(new := new_site(), "--keep", "0s")
    sealed.move_to(new)
    new.start("a", *sealed.trusting(sealed.location))
    sealed.go_on(played(1, sealed.game))
    assert [each.round for each, _ in instructions_of(sealed, latest)] == [sealed.game.round]
    with pytest.raises(Unsafe, match="export wallet"):
        instructions_of(sealed, [next(each for each in positions if each.pit == "main")])


def test_the_old_archive_and_directory_go_on(sealed, new_site):
    old, archive, new = sealed.site, sealed.ledger, new_site()
    sealed.move_to(new)
    restore(new, archive, old.folder / "a", *sealed.trust, "--keep", "0s")
    shutil.copytree(old.folder / "a", new.folder / "a")
    sealed.ledger = archive
    new.start("a", *sealed.trusting(sealed.location))
    sealed.go_on(played(1, sealed.game))
    sealed.check_money()


def test_an_archive_that_is_ahead_in_one_pit_writes_no_false_watermark(
    sealed, new_site, monkeypatch
):
    """The directory has more of `main`, whose copies come before those of `other`."""
    sealed.go_on(played(1, sealed.game))
    old, archive, new = sealed.site, sealed.ledger, new_site()
    assert old.workers[0].stop() == 0
    restore(new, archive, old.folder / "a", *sealed.trust, "--partitions", 1)
    sealed.move_to(new)
    sealed.ledger, has_looked = archive, threading.Event()
    look, catch_up = Sealing.seal_what_is_due, archiver.catch_up

    def noted_look(*arguments, **options):
        yield from look(*arguments, **options)
        has_looked.set()

    monkeypatch.setattr(Sealing, "seal_what_is_due", noted_look)
    monkeypatch.setattr(archiver, "catch_up", lambda *it: has_looked.wait(60) and catch_up(*it))
    sealed.seal()
    (ledger,) = find_topics(new.cluster, new.cluster.ledger)
    first = watermark_at(Volumes.at(sealed.location), ledger.id, 0, 1)
    keys = [each.key.decode() for each in sealed.records("ledger") if each.offset <= first.offset]
    assert {pit: each.size for pit, each in first.pits.items()} == Counter(keys)


def test_delivery_waits_for_a_person_and_then_sends_what_was_copied(
    sealed, new_site, wallets, tmp_path
):
    def taken():
        return {(each["pit"], each["seq"]) for each in wallets.taken.get("acme", ())}

    sealed.go_on(played(12, pit="west"))
    sealed.seal()
    paid = [(each.pit, each.seq) for each, _ in instructions_of(sealed, [])]
    sealed.restore(new := new_site(), "--keep", "0s", "--partitions", 3)
    sealed.move_to(new)
    copied = {(each["pit"], each["seq"]) for each in map(value_of, sealed.records("wallet"))}
    assert set() < copied < set(paid)
    with Deliverers(new.cluster, tmp_path) as deliverers:
        deliverer = deliverers.start(wallets.settings("acme"))
        for pit in ("main", "west"):
            wait_for(lambda pit=pit: f"of pit {pit}," in str(deliverers.parked()), "it to park")
            assert not wallets.taken
            run("redeliver", *new.source, "--operator=acme", "--accept-gap")
        wait_for(lambda: taken() == copied, "the copies")
        deliverer.kill()
        new.start("a", *sealed.trusting(sealed.location))
        sealed.go_on(played(1, sealed.game))
        deliverers.start(wallets.settings("acme"))
        due = copied | {("main", 1 + max(seq for pit, seq in paid if pit == "main"))}
        wait_for(lambda: taken() == due, "the next")


def test_an_old_round_is_amended_before_any_archiver_has_followed(sealed, new_site):
    sealed.restore(new := new_site(), "--keep", "0s")
    sealed.move_to(new)
    new.start("a", *sealed.trusting(sealed.location))
    approval = "--reason=Video", "--requested-by=kim", "--approved-by=lee", "--yes"
    void = "void", sealed.game.events[4]["round"], "--pit=main", "--case=C", *approval, *new.source
    assert str(sealed.location) in run(*void, status=3).err
    assert "accepted, as entry" in run(*void, *sealed.trusting(sealed.location)).out


@pytest.mark.parametrize("sends", [0, 1, 2])
def test_one_that_is_killed_goes_on_only_with_the_same_keep(sealed, new_site, monkeypatch, sends):
    new, send, left = new_site(), KafkaLog.send, iter(range(sends))

    async def dying_send(log, transaction):
        offsets = await send(log, transaction)
        if next(left, None) is None:
            raise Unfinished("Killed.")
        return offsets

    with monkeypatch.context() as patch:
        patch.setattr(KafkaLog, "send", dying_send)
        sealed.restore(new, "--keep", "0s", "--partitions", 3, status=3)
    assert "--keep" in sealed.restore(new, status=3).err
    sealed.restore(new, "--keep", "0s")
    sealed.move_to(new)
    new.start("a", *sealed.trusting(sealed.location))
    sealed.go_on(played(1, sealed.game), played(1, sealed.other))
    sealed.check_money()


def test_a_second_restore_knows_of_the_first_from_the_volumes(sealed, new_site):
    sealed.restore(second := new_site(), "--keep", "0s")
    sealed.move_to(second)
    second.start("a", *sealed.trusting(sealed.location))
    sealed.go_on(played(14, sealed.game))
    sealed.seal()
    sealed.restore(third := new_site(), "--keep", "0s", "--partitions", 3)
    (wallet,) = find_topics(third.cluster, third.cluster.wallet)
    last = notes_of(third.cluster, wallet, WalletNote)[HOME].lasts["main"]["acme"]
    assert last.copies == {"early-copy": 12, "later-copy": last.seq}
    assert last.seq > 12


@pytest.mark.parametrize("keep", [(), ("--keep", "0s")])
def test_a_volume_that_the_archiver_did_not_finish_is_restored_too(sealed, new_site, keep):
    whole = exported("entries", "--ledger", sealed.location)
    for ending in ("manifest.json", "index"):
        max(sealed.location.glob(f"pits/main/*/*.{ending}")).unlink()
    shutil.rmtree(sealed.location / "watermarks")
    reach = sealed.restore(new := new_site(), *keep, "--json").json["pits"][0]
    assert (reach["entries"], reach["not_covered"] > 0) == (len(whole["main"]), True)
    sealed.move_to(new)
    new.start("a", *sealed.trusting(sealed.location))
    sealed.go_on(played(1, sealed.game))
    sealed.check_money()


def test_a_source_that_is_behind_its_volumes_is_refused(sealed, new_site, tmp_path):
    stale = shutil.copy(sealed.ledger, tmp_path / "stale.ledger")
    sealed.go_on(played(1, sealed.game))
    sealed.seal()
    refusal = restore(new := new_site(), stale, *sealed.trust, status=3).err
    assert f"{sealed.location} holds" in refusal
    restore(new, stale, sealed.location, *sealed.trust, "--keep", "0s")


def test_keep_counts_back_from_the_last_entry_and_needs_a_trusted_key(new_site, tmp_path):
    game = played(12)
    for number, event in enumerate(game.events):
        event["at"] = f"2026-03-{1 + number // 10:02}T20:00:00Z"
    shelved, new = Shelved(tmp_path, game.events, entries=20), new_site()
    assert "needs --trust" in restore(new, shelved.location, "--keep", "2d", status=2).err
    stranger = run("keygen", "--name", "other", "--out", tmp_path / "other.key").out.strip()
    options = "--keep", "2d", "--trust"
    assert "not a key" in restore(new, shelved.location, *options, stranger, status=3).err
    restore(new, shelved.location, *options, shelved.verifier)
    with new.reader(new.cluster.ledger) as reader:
        entries = [json.loads(each.value) for records in reader.until_now() for each in records]
    days = {int(json.loads(each["text"])["at"][8:10]) for each in entries if "text" in each}
    assert 2 <= max(days) - min(days) <= 4 < max(days)
