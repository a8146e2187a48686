"""What a trim deletes, and all that stops it."""

import json
import shutil
from contextlib import closing, contextmanager
from unittest import mock

import pytest

from roundproof import Unfinished
from roundproof_client.connection.clients import partition_of
from roundproof_client.topics import find_topics
from roundproof_client.trimmed import records
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.records import NoteRecords
from roundproof_ledger.volumes.locations import Directory
from roundproof_services.trim.main import Trim
from tests.support.batches import raw_producer
from tests.support.cases import as_bytes, settled
from tests.support.commands import by_pit, run
from tests.support.play import Game
from tests.support.trimming import HOME, played
from tests.support.volumes import Keyed

UNTOUCHED = {0: 0, 1: 0, 2: 0}


def test_all_that_volumes_hold_goes_and_the_running_worker_carries_on(trimming, site):
    events = run("simulate", "--rounds", 30, "--late-bets", 0.1, "--voids", 0.1).raw.splitlines()
    site.send(b"no event", 1, key=None)
    site.send(b"\xff" * 70_000, 0)
    site.send(None, 2)
    site.verdict_of(site.send(as_bytes([Game().events[0] | {"pit": "far"}])[0], 0))
    for part in (events[:500], events[500:], events[:80]):
        trimming.play(part)
        trimming.seal()
        starts, count = trimming.starts("ledger"), len(trimming.records("ledger"))
        assert "younger than --keep" in trimming.trim(keep="1h").out
        tried = trimming.trim("--dry-run", "--json").json["cuts"]
        assert trimming.starts("ledger") == starts
        cuts = trimming.trim("--json").json["cuts"]
        assert cuts == tried
        assert sum(cut["records"] for cut in cuts if cut["topic"].endswith("ledger")) == count
        assert trimming.records("ledger") == trimming.records("events") == []
    assert trimming.trim().out.endswith("Records deleted: 0.\n")
    assert trimming.starts("wallet") == UNTOUCHED
    expected = by_pit(run("export", "wallet", "--ledger", settled(site.folder, events)).raw)
    assert by_pit(run("export", "wallet", *site.source).raw) == expected
    assert run("audit", "--ledger", trimming.location, "--json").json["verdict"] == "verified"
    assert "will be tried again" not in site.workers[0].log


def test_what_is_not_sealed_stays_even_if_it_is_archived(trimming, site):
    game = played(3)
    trimming.go_on(game)
    trimming.seal()
    sealed, sent = len(trimming.records("ledger")), len(game.events)
    trimming.go_on(played(2, game), played(1, pit="other"))
    run("archive", *site.source, "--ledger", site.folder / "plain.ledger")
    assert trimming.trim().out.count("not in volumes yet") >= 2
    left = [json.loads(each.value) for each in trimming.records("ledger") if each.key == b"main"]
    assert left[0]["seq"] == sealed + 1
    left = [each.value for each in trimming.records("events") if each.key == b"main"]
    assert left == as_bytes(game.events[sent:])


def test_volumes_whose_watermark_is_yet_to_come_are_no_fault(trimming):
    trimming.go_on(played(2))
    trimming.seal()
    shutil.rmtree(trimming.location / "watermarks")
    assert "not in volumes yet" in trimming.trim().out
    assert trimming.starts("ledger") == UNTOUCHED


def test_any_damaged_file_stops_its_partition_and_is_named(trimming, site):
    other = next(f"p{n}" for n in range(9) if partition_of(f"p{n}", 3) != HOME)
    trimming.go_on(played(35), played(1, pit=other))
    trimming.seal()
    files = sorted(trimming.location.glob("pits/main/*/*"))
    assert len(files) >= 12
    watermark = next(trimming.location.glob(f"watermarks/*/{HOME}/*/*"))
    for file in (*files[3:6], files[-1], watermark):
        sound = file.read_bytes()
        middle = len(sound) // 2
        edited = sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :]
        for damaged in (edited, sound[:-9], *[None] * (file != watermark)):
            file.unlink() if damaged is None else file.write_bytes(damaged)
            assert file.name in trimming.trim(status=3 if damaged is None else 1).err
        file.write_bytes(sound)
    assert trimming.starts("ledger")[HOME] == trimming.starts("events")[HOME] == 0
    assert {each.key for each in trimming.records("ledger")} == {b"main"}
    assert trimming.seal_and_trim() == {}


def test_only_this_topic_s_volumes_under_a_trusted_key_count(trimming, site):
    game = played(12)
    trimming.go_on(game)
    trimming.seal()
    command = "trim", *site.source, "--keep", "0s"
    stranger = Keyed(site.folder, "stranger.example")
    assert "not a key that" in run(*command, *stranger.trusting(trimming.location), status=3).err
    elsewhere = site.folder / "elsewhere"
    run("archive", "--ledger", settled(site.folder, game.events), *trimming.sealing(elsewhere))
    assert "has no watermark" in run(*command, *trimming.trusting(elsewhere), status=3).err
    shutil.copytree(trimming.location / "watermarks", elsewhere / "watermarks")
    assert "manifest.json" in run(*command, *trimming.trusting(elsewhere), status=1).err
    assert trimming.starts("ledger") == trimming.starts("events") == UNTOUCHED

    trimming.key, trimming.verifier = stranger.key, stranger.verifier  # The first is retired.
    trimming.ledger = site.folder / "second-archive.ledger"
    trimming.go_on(played(1, game))
    assert trimming.seal_and_trim() == {}


@pytest.mark.parametrize("keep", ["7", "-1d", "1.5h", "d", "7 days", ""])
def test_an_age_needs_a_unit(keep, tmp_path):
    command = "trim", "--kafka", "127.0.0.1:1", "--volumes", tmp_path, "--trust", "k"
    assert "such as 7d" in run(*command, f"--keep={keep}", status=2).err


@contextmanager
def publisher(site, name):
    with closing(raw_producer(site.cluster, transactional_id=f"{site.cluster.prefix}{name}")) as it:
        it.init_transactions()

        def send(event):
            return it.send(site.cluster.events, as_bytes([event])[0], b"main").get(30)

        it.publish = send
        yield it


def test_no_cut_falls_inside_a_publisher_s_transaction(trimming, site):
    events = played(2).events
    trimming.play(as_bytes(events[:2]))
    with publisher(site, "a") as first, publisher(site, "b") as second:
        first.begin_transaction()
        first.publish(events[-1])
        first.abort_transaction()
        first.begin_transaction()
        inside = first.publish(events[2])
        second.begin_transaction()
        second.publish(events[3])
        first.publish(events[4])
        first.commit_transaction()
        site.verdict_of(inside)
        assert trimming.seal_and_trim() == {"events": ["in a transaction"]}
        assert trimming.records("ledger") == []
        assert trimming.starts("events")[HOME] == 2
        last = second.publish(events[5])
        second.commit_transaction()
    site.verdict_of(last)
    assert trimming.seal_and_trim() == {}
    assert trimming.starts("events")[HOME] == last.offset + 1


def test_a_watermark_inside_a_worker_s_transaction_is_not_a_cut(trimming, site):
    game = played(1)
    trimming.go_on(game)
    edge = trimming.records("ledger")[-1].offset + 1
    site.workers[0].stop()
    site.publish(as_bytes(played(3, game).events[-30:]))
    site.start()
    site.wait_until_settled()
    trimming.seal()
    (watermark,) = trimming.watermarks()
    early = mock.Mock(wraps=watermark, offset=watermark.offset - 1, partition=HOME)
    early.pits = watermark.pits
    with mock.patch(
        "roundproof_ledger.volumes.trusted.TrustedVolumes.watermark",
        lambda _, __, partition: early if partition == HOME else None,
    ):
        trimming.trim()
    assert trimming.starts("ledger")[HOME] == edge


@pytest.mark.parametrize("step", ["note", "events", "ledger", "discarding"])
def test_a_trim_that_is_killed_loses_nothing_and_the_next_finishes(trimming, site, step):
    game = played(2)
    game.open("lasting")
    trimming.go_on(game)
    trimming.seal_and_trim()
    game.void()
    game.open("latest")
    game.ante()
    trimming.go_on(game)
    trimming.seal()
    delete, send = Trim._delete, NoteRecords._send

    def deleting(trim, topic, cut):
        if cut.records and topic.name.endswith(step):
            raise Unfinished("killed")
        delete(trim, topic, cut)

    def sending(notes, pairs):
        pairs = list(pairs)
        if pairs and step == ("discarding" if pairs[0][1] is None else pairs[0][0][:4]):
            send(notes, pairs[:1])
            raise Unfinished("killed")
        send(notes, pairs)

    with (
        mock.patch.object(Trim, "_delete", deleting),
        mock.patch.object(NoteRecords, "_send", sending),
        mock.patch.object(records, "PAGE_BYTES", 200),
    ):
        assert "killed" in trimming.trim(status=3).err
    for _ in range(2):
        with trimming.live() as pit:
            (view,) = pit.open_rounds()
            assert (view.round, len(view.players)) == ("latest", 1)
        trimming.trim()
        assert trimming.records("ledger") == trimming.records("events") == []


def test_a_trim_that_another_overtakes_harms_nothing(trimming, site):
    game = played(2)
    game.open("first")
    trimming.go_on(game)
    trimming.seal()
    write = NoteRecords.write

    def overtaken(*arguments):
        with mock.patch.object(NoteRecords, "write", write):
            game.void()
            game.publish()
            game.open("second")
            trimming.go_on(game)
            trimming.seal_and_trim()
        write(*arguments)

    with mock.patch.object(NoteRecords, "write", overtaken):
        trimming.trim()
    with trimming.live() as pit:
        assert [each.round for each in pit.open_rounds()] == ["second"]
    game.void()
    trimming.go_on(played(1, game))
    assert trimming.seal_and_trim() == {}
    notes = NoteRecords(site.cluster, *find_topics(site.cluster, site.cluster.ledger), HOME, None)
    note = notes.note_for(1, LedgerNote)
    assert note.cut == trimming.starts("ledger")[HOME]
    assert list(notes.entries) == [("main", note.pits["main"].rules)]


def test_records_that_were_deleted_by_hand_stop_it(trimming):
    trimming.go_on(played(2))
    trimming.seal()
    trimming.delete_by_hand("ledger", HOME, 3)
    assert "no trim has left a note" in trimming.trim(status=3).err
    assert trimming.starts("events") == UNTOUCHED


def test_its_reading_follows_what_it_trims(trimming, site):

    def bytes_read():
        trimming.go_on(played(10, game))
        trimming.seal()
        counts, read = [], Directory.read

        def counted(*arguments):
            counts.append(len(data := read(*arguments)))
            return data

        with mock.patch.object(Directory, "read", counted):
            trimming.trim("--wallet")
        return sum(counts)

    game = played(10)
    trimming.go_on(game, played(20, pit="idle"))
    trimming.seal_and_trim("--wallet")
    early = bytes_read()
    trimming.go_on(played(200, game))
    trimming.seal_and_trim("--wallet")
    assert bytes_read() < 2.5 * early
    assert trimming.records("wallet") == []
