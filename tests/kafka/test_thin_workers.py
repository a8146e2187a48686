"""Workers with --volumes, on a real broker."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics
from roundproof_ledger.store.store import Store
from roundproof_sandbox.simulator.insecure_keys import ROOT, verifier
from roundproof_services.worker.directory import file_of, files_in
from tests.support import release_1
from tests.support.commands import run, wait_for
from tests.support.thin_workers import Leaning, bytes_in, check_indexes, entries_in, unsealed_in
from tests.support.volumes import Keyed, rough_night
from tests.support.workers import Site


@pytest.fixture
def leaning(site):
    return Leaning(site)


def test_old_rounds_are_fetched_when_events_name_them(leaning, site):
    worker, game = leaning.start(), leaning.main
    leaning.play(60)
    leaning.seal(worker)
    assert len(entries_in(worker, 0)) < 25
    game.again(game.events[2])
    game.round = "r2"
    game.void()
    game.round = "r3"
    game.correct({"dealer": "As Ac"})
    game.round = "r4"
    game.adjust(70)
    game.round = "r5"
    game.ante("bob")
    leaning.play()
    assert leaning.verdicts("main")[-5:] == ["duplicate", *["accepted"] * 3, "refused"]
    wait_for(lambda: not unsealed_in(worker.folder), "the worker to let go again")
    assert worker.stop() == 0
    game.again(game.events[2])  # Its round now lies in two volumes.
    game.round = "r3"
    game.void()
    worker = leaning.start()
    leaning.play(2)
    site.judge()
    assert not worker.alarms("volume.*") + worker.alarms("local_copy_damaged")
    for path in files_in(worker.folder):
        check_indexes(path)


def test_holds_and_open_rounds_outlive_their_volumes(leaning, site):
    events, options = rough_night(60), ("--root", verifier(ROOT), "--hold-alarm-after", 1)
    for name, part in zip("aab", (events[:570], events[570:1400], events[1400:]), strict=True):
        worker = leaning.start(name, *options)
        site.publish(list(part))
        site.wait_until_settled()
        leaning.seal(worker)
        assert worker.stop() == 0
        assert not worker.alarms("volume.*") + worker.alarms("local_copy_damaged")
    assert worker.alarms("hold_resolved")
    site.judge()


def test_a_round_that_was_named_before_it_opened_can_be_voided(leaning, site):
    worker, game = leaning.start(), leaning.main
    game.round = "late"
    game.deal("dealer", "Kc 3d")
    leaning.play(40)
    leaning.seal(worker)
    game.open("late")
    game.void()
    leaning.play()
    worker.wait_for_log("voided open round late, which had no cards")
    assert not worker.alarms("local_copy_damaged")


def test_a_file_of_release_1_shrinks(leaning, site, tmp_path):
    if not (environment := release_1.unpacked(tmp_path / "release-1")):
        pytest.skip("the repository's history is not here")
    old = site.start(env=environment)
    leaning.play(400, leaning.main)
    assert old.stop() == 0
    before = bytes_in(old.folder)
    leaning.archive("archive", *leaning.sealing(leaning.location, 2000))
    worker = leaning.started()
    wait_for(lambda: bytes_in(worker.folder) < before / 4, "a smaller directory")
    leaning.main.again(leaning.main.events[2])
    leaning.play(1)
    site.judge()
    assert worker.stop() == 0
    assert "give this worker --volumes and --trust" in site.start().refusal()
    assert "upgrade" in site.start(env=environment).refusal()


@pytest.mark.parametrize("harm", ["away", "damaged"])
def test_only_the_partition_that_needs_an_old_round_waits(leaning, site, harm):
    worker, game = leaning.start(), leaning.main
    leaning.play(40)
    leaning.seal(worker)
    assert worker.stop() == 0
    sound = shutil.copytree(leaning.location, site.folder / "sound")
    if harm == "away":
        shutil.rmtree(leaning.location)
    for path in leaning.location.glob("pits/main/*/*.zst"):
        path.write_bytes(path.read_bytes()[::-1])
    worker = leaning.start("a", "--stuck-after", 3)
    leaning.play(1)
    leaning.deal(1, game)
    before = game.events[-1]["id"]
    game.again(game.events[2])
    leaning.deal(1)
    leaning.publish()
    worker.wait_for_log("Partition 0 needs round r1 of pit main, and waits.")
    wait_for(lambda: "waits for volumes" in worker.get("/ready")[1], "/ready")
    wait_for(lambda: worker.metric('volume_wait_seconds{partition="0"}') > 4, "a long wait")
    assert worker.get("/live")[0] == 200
    assert json.loads(worker.get("/ready")[1])["problems"] == ["partition 0 waits for volumes"]
    for pit, last in (("main", before), ("west", leaning.west.events[-1]["id"])):
        entries = run("export", "entries", *site.source, "--pit", pit).lines
        assert [each["id"] for each in entries if each["kind"] == "event"][-1] == last
    shutil.copytree(sound, leaning.location, dirs_exist_ok=True)
    site.judge()
    wait_for(lambda: worker.get("/ready")[0] == 200, "readiness")
    assert not worker.alarms("local_copy_damaged")


def test_on_s3_a_new_worker_and_new_rounds_read_no_entries(site, bucket, relay):
    leaning = Leaning(site, bucket)
    first = site.start("first")
    leaning.play(100)
    assert first.stop() == 0
    leaning.archive("archive", *leaning.sealing(bucket, 1000))
    relay.forget()
    worker = leaning.started()
    leaning.play(3)
    assert not relay.fetched(".jsonl.zst")
    assert len(entries_in(worker, 0)) < 100

    relay.delay = 3
    leaning.main.again(leaning.main.events[2])
    leaning.publish()
    worker.wait_for_log("is slow to answer. Partition 0 needs round r1")
    relay.delay = 0
    site.wait_until_settled()
    assert len(relay.fetched(".jsonl.zst")) == 1

    relay.delay = 60
    leaning.main.round = "r90"
    leaning.main.void()
    leaning.publish()
    wait_for(lambda: worker.get("/ready")[0] == 503, "the wait")
    assert worker.stop() == 0
    relay.delay = 0
    leaning.start()
    site.judge()


def test_a_thin_file_without_checksums_is_checked_against_its_volumes(leaning, site):
    worker = leaning.start()
    leaning.play(20)
    leaning.seal(worker)
    assert worker.stop() == 0
    with Store.writing(file_of(worker.folder, 0), for_worker=True) as store:
        store.sql.executescript("DROP TABLE checksums")
    with Store.writing(file_of(worker.folder, 2), for_worker=True) as store:
        store.sql.executescript("DELETE FROM entries WHERE seq = 2")
    worker = leaning.start()
    for game in leaning.games:
        game.again(game.events[2])
    leaning.play(1)
    site.judge()
    (alarm,) = worker.alarms("local_copy_damaged")
    assert "partition-2" in alarm


def test_a_damaged_bookmark_is_not_blamed_on_the_volumes(leaning, site):
    worker = leaning.start()
    leaning.play(10)
    leaning.seal(worker)
    assert worker.stop() == 0
    with closing(sqlite3.connect(worker.folder / "partition-0.ledger")) as sql, sql:
        sql.execute("UPDATE volumes SET last = last | 1 << 20")
    worker = leaning.started()
    assert "index `volumes`" in str(worker.alarms("local_copy_damaged"))
    leaning.main.again(leaning.main.events[2])
    leaning.play(1)
    site.judge()


def test_volumes_under_another_key_are_not_used(leaning, site):
    first = site.start("first")
    leaning.play(10)
    assert first.stop() == 0
    leaning.seal()
    other = Keyed(site.folder, "other.example")
    worker = site.start("a", *other.trusting(leaning.location))
    worker.wait_for_log("which is not a key that --trust gives. Partition 0 goes on")
    leaning.play(1)
    assert worker.stop() == 0
    assert len(entries_in(worker, 0)) > 11 * 12
    worker = leaning.started("a", "--trust", other.verifier)
    leaning.seal(worker)


@pytest.mark.parametrize(("rounds", "words"), [(0, "has only 0"), (12, "holds other entries")])
def test_volumes_that_the_topic_lacks_stop_a_worker_before_it_pays(leaning, site, rounds, words):
    first = site.start("first")
    leaning.play(10)
    assert first.stop() == 0
    leaning.seal()
    cluster = Cluster.at(site.cluster.kafka, f"{site.cluster.prefix}-again")
    create_topics(cluster, partitions=3)
    (site.folder / "again").mkdir()
    with Site(cluster, site.folder / "again") as again:
        if rounds:
            other, worker = Leaning(again), again.start()
            other.play(rounds)
            assert worker.stop() == 0
        paid = run("export", "wallet", *again.source).raw
        again.publish(site.events)
        refusal = again.start("a", *leaning.trusting(leaning.location)).refusal()
        assert words in refusal
        assert "could pay twice" in refusal
        assert sorted(run("export", "wallet", *again.source).raw) == sorted(paid)


@pytest.mark.parametrize("flag", ["--volumes", "--trust"])
def test_volumes_and_trust_go_together(tmp_path, flag):
    ran = run("worker", "--kafka", "127.0.0.1:1", "--dir", tmp_path, flag, tmp_path, status=2)
    assert "or neither" in ran.err
