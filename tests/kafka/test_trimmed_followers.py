"""Workers and archivers on topics that have lost their oldest records."""

import asyncio
from contextlib import aclosing

import pytest
from kafka import TopicPartition

from roundproof_client.connection.clients import admin
from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import TopicReader
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.signed.keys import Verifier
from roundproof_services.worker.kafka.kafka_log import KafkaLog
from roundproof_services.worker.kafka.log import LogTrouble
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.safety import check_topics
from roundproof_services.worker.settler import Settler
from tests.support import release_1
from tests.support.cases import as_bytes
from tests.support.commands import by_pit, run, wait_for
from tests.support.restoring import play
from tests.support.thin_workers import Leaning, check_indexes
from tests.support.trimming import Trimming, played
from tests.support.volumes import Keyed
from tests.support.workers import Site


@pytest.fixture
def leaning(site):
    return Leaning(site)


def name_old_rounds(leaning):
    for game in leaning.games:
        game.again(game.events[2])
        game.round = "r7"
        game.adjust(10)
    leaning.play(1)


def test_workers_that_are_level_behind_or_new(leaning, site):
    worker = site.start("behind")
    leaning.play(5)
    assert worker.stop() == 0
    worker = site.start("level")
    leaning.play(20)
    assert worker.stop() == 0
    leaning.seal()
    leaning.cut()
    for name in ("behind", "new"):
        refusal = site.start(name).refusal()
        assert "no longer holds the entries before offset" in refusal
        assert "--volumes" in refusal
    stranger = Keyed(site.folder, "other.example").trusting(leaning.location)
    assert "not a key that --trust gives" in site.start("new", *stranger).refusal()
    for start, name in ((site.start, "level"), (leaning.start, "behind"), (leaning.start, "new")):
        worker = start(name)
        name_old_rounds(leaning)
        assert worker.stop() == 0
        assert not worker.alarms("volume.*") + worker.alarms("local_copy_damaged")
    site.judge()
    for name in ("behind", "new"):
        check_indexes(site.folder / name / "partition-0.ledger")


def test_a_new_worker_waits_for_volumes_that_it_cannot_do_without(leaning, site):
    worker = site.start("first")
    leaning.play(10)
    assert worker.stop() == 0
    leaning.seal()
    leaning.cut()
    away = leaning.location.replace(site.folder / "away")
    worker = leaning.start().wait_for_log("Partition 0 needs its pits' state, and waits.")
    wait_for(lambda: "partition 0 waits for volumes" in worker.get("/ready")[1], "/ready")
    away.replace(leaning.location)
    name_old_rounds(leaning)
    site.judge()


def test_records_deleted_beyond_the_volumes_stop_everyone(leaning, site):
    worker = site.start("first")
    leaning.play(5)
    leaning.seal()
    leaning.play(1)
    assert worker.stop() == 0
    with site.reader(site.cluster.ledger) as reader, admin(site.cluster) as client:
        client.delete_records({TopicPartition(site.cluster.ledger, 0): reader.ends()[0] - 3})
    assert "holds this partition only up to offset" in leaning.start().refusal()
    for name in ("archive", "new"):
        assert "only up to offset" in leaning.archive(name, status=3).err


def test_a_file_of_another_topic_is_not_taken_for_a_level_one(leaning, site):
    worker = site.start()
    leaning.play(5)
    assert worker.stop() == 0
    leaning.seal()
    leaning.cut()
    with Store.writing(worker.folder / "partition-0.ledger", for_worker=True) as store:
        store.rejoin("another", store.positions())
        store.commit()
    assert "is not the one that this copy was made from" in site.start().refusal()


def test_archivers_that_are_level_behind_or_new(leaning, site):
    site.start()
    leaning.play(5)
    leaning.archive("behind", "--key", leaning.key)
    leaning.archive("thin and behind")
    leaning.play(20)
    leaning.archive("level", "--key", leaning.key)
    leaning.seal()
    leaning.cut()
    for name in ("behind", "new"):
        ran = leaning.archive(name, "--key", leaning.key, status=3)
        assert "no longer holds the entries before offset" in ran.err
    heir = Keyed(site.folder, "heir.example").sealing(leaning.location)
    assert "not a key that --trust gives" in leaning.archive("heir", *heir, status=3).err
    name_old_rounds(leaning)
    leaning.archive("level", "--key", leaning.key)
    for name in ("new", "behind", "thin and behind", "archive"):
        leaning.archive(name)
    leaning.play(1)
    leaning.archive("level", "--key", leaning.key)
    leaning.archive("heir", *heir, "--trust", leaning.verifier)
    whole = by_pit(run("export", "entries", "--ledger", site.folder / "level.ledger").raw)
    assert by_pit(run("export", "entries", "--ledger", leaning.location).raw) == whole
    for name in ("new", "behind", "thin and behind"):
        leaning.archive(name)
        ledger = site.folder / f"{name}.ledger"
        assert by_pit(run("export", "entries", "--ledger", ledger).raw) == whole
        check_indexes(ledger)


def test_a_trim_overtakes_an_archiver_as_it_starts_to_read(leaning, site, monkeypatch):
    site.start()
    leaning.play(10)
    leaning.seal()
    catch_up = TopicReader.catch_up

    def trim_first(reader):
        monkeypatch.undo()
        leaning.cut()
        reader.seek(0, 1)  # It may have fetched ahead.
        return catch_up(reader)

    monkeypatch.setattr(TopicReader, "catch_up", trim_first)
    assert "trimmed while it was being read" in leaning.archive("second").err
    second, sealed = site.folder / "second.ledger", leaning.location
    assert by_pit(run("export", "entries", "--ledger", second).raw) == by_pit(
        run("export", "entries", "--ledger", sealed).raw
    )


def test_a_new_key_takes_the_word_of_one_that_it_trusts(leaning, site):
    site.start()
    leaning.play(10)
    leaning.seal()
    for path in leaning.location.glob("pits/*/*/00000001.jsonl.zst"):
        path.unlink()  # So that an audit of the history could not pass.
    leaning.play(1)
    heir = Keyed(site.folder, "heir.example").sealing(leaning.location)
    assert leaning.archive("archive", *heir, status=None).status != 0
    leaning.archive("archive", *heir, "--trust", leaning.verifier)


def test_a_trim_overtakes_a_worker_as_it_starts_to_read(leaning, site, tmp_path):
    class TrimmedMeanwhile(KafkaLog):
        async def start(self):
            start = await super().start()
            leaning.cut()
            return start

    async def recover(kind):
        with Store.writing(tmp_path / "file", for_worker=True) as store:
            async with aclosing(kind(site.cluster, 0, 10)) as log:
                settler = Settler(store, log, source, Policy(trusted=trusted))
                await settler.recover(asyncio.Lock(), may_skip=False)
                return settler.next_event

    worker = site.start()
    leaning.play(10)
    assert worker.stop() == 0
    leaning.seal()
    source = check_topics(site.cluster).source(0)
    trusted = TrustedVolumes(Volumes.at(leaning.location), [Verifier.parse(leaning.verifier)])
    with pytest.raises(LogTrouble, match="trimmed"):
        asyncio.run(recover(TrimmedMeanwhile))
    assert asyncio.run(recover(KafkaLog)) == len(leaning.main.events)


def test_a_restored_topic_is_trimmed_and_followed(leaning, site):
    """The offsets in its copied entries are those of the first cluster."""
    worker = site.start()
    leaning.play(10)
    assert worker.stop() == 0
    leaning.archive("whole", "--key", leaning.key)
    folder = site.folder / "again"
    folder.mkdir()
    with Site(Cluster.at(site.cluster.kafka, f"{site.cluster.prefix}-again"), folder) as again:
        run("restore", site.folder / "whole.ledger", *again.source, "--partitions", 3)
        restored, worker = Leaning(again), again.start("level")
        assert play(again, leaning.main.events[:3]) == ["duplicate"] * 3
        assert worker.stop() == 0
        restored.seal()
        run("trim", *again.source, *restored.trusting(restored.location), "--keep", "0s")
        with again.reader(again.cluster.ledger) as reader:
            assert reader.starts()[0] > 0
        for start, name in ((again.start, "level"), (restored.start, "new")):
            worker = start(name)
            events = leaning.main.events[2:4] + leaning.west.events[2:4]
            assert play(again, events) == ["duplicate"] * 4
            assert worker.stop() == 0


def test_a_stolen_key_is_left_behind_with_its_location(leaning, site):
    worker = leaning.start()
    leaning.play(10)
    leaning.seal(worker)
    leaning.cut()
    assert worker.stop() == 0
    heir, leaning.location = Keyed(site.folder, "heir.example"), site.folder / "anew"
    leaning.key, leaning.verifier = heir.key, heir.verifier
    old = (site.folder / "archive.ledger").replace(site.folder / "old.ledger")
    run("archive", "--ledger", old, *leaning.sealing(leaning.location, 70))
    leaning.start("new")
    name_old_rounds(leaning)
    site.judge()


def test_an_archiver_that_is_behind_does_not_hide_how_far_volumes_go(leaning, site):
    second, worker = Keyed(site.folder, "second.example"), site.start("first")
    leaning.play(8)
    leaning.archive("behind", "--key", second.key)
    leaning.seal()
    leaning.play(2)
    assert worker.stop() == 0
    leaning.seal()
    leaning.cut()
    run("archive", "--ledger", site.folder / "behind.ledger", *second.sealing(leaning.location))
    leaning.started("new", "--trust", second.verifier)
    name_old_rounds(leaning)
    site.judge()


def test_release_1_starts_no_second_ledger_on_emptied_topics(site, tmp_path):
    if not (environment := release_1.unpacked(tmp_path / "release-1")):
        pytest.skip("the repository's history is not here")
    trimming, game, worker = Trimming(site), played(2), site.start()
    trimming.go_on(game)
    assert worker.stop() == 0
    trimming.seal_and_trim("--wallet")
    site.publish(as_bytes(game.events))
    site.start("old", env=environment).refusal()
    assert trimming.records("ledger") == []
