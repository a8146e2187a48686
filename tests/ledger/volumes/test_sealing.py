"""No file of a location is ever replaced, whoever writes to it and wherever they are stopped."""

import shutil

import pytest

from roundproof_ledger.errors import StoreAway
from roundproof_ledger.volumes import blocks, names
from roundproof_ledger.volumes.locations import Directory, location_at
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.play import Game
from tests.support.volumes import Keyed, Shelved, rough_night


def contents_of(shelved):
    return {path: path.read_bytes() for path in shelved.files()}


def exported(place):
    return run("export", "entries", "--ledger", place).raw


@pytest.fixture
def shelved(tmp_path):
    return Shelved(tmp_path, rough_night(16))


@pytest.fixture(params=["directory", "bucket"])
def location(request, tmp_path):
    place = request.getfixturevalue("bucket") if request.param == "bucket" else tmp_path / "v"
    location = location_at(place)
    location.prepare()
    return location


def test_a_file_is_made_once(location):
    name = names.file_of("stray:0", 1, names.INDEX)
    assert location.size_of(name) is None
    assert location.create(name, b"first")
    assert not location.create(name, b"second")
    assert (location.read(name), location.size_of(name)) == (b"first", 5)
    assert [location.read(name, at, 3) for at in (1, 4, 5, 9)] == [b"irs", b"t", b"", b""]
    assert [names.pit_named(each) for each in location.names_in(names.PITS)] == ["stray:0"]


@pytest.mark.parametrize("pit", [".", "..", ".a", "a.", "A-b_c.d"])
def test_any_pit_has_a_folder_of_its_own(tmp_path, pit):
    game = Game(pit)
    game.play()
    shelved = Shelved(tmp_path, game.events)
    assert len(shelved.files()) == 3
    assert exported(shelved.location) == exported(shelved.ledger)


def test_writing_out_again_changes_nothing(shelved):
    before = contents_of(shelved)
    shelved.entries = 37
    shelved.write_out()
    assert contents_of(shelved) == before


@pytest.mark.parametrize("files", range(1, 7))
def test_another_archiver_finishes_what_one_began(shelved, tmp_path, monkeypatch, files):
    """With another key, another size of volume, and a zstd that packs otherwise."""
    shutil.rmtree(shelved.location)
    create = Directory.create

    def until_stopped(self, name, content):
        if len(shelved.files()) == files:
            raise StoreAway("It has gone.")
        return create(self, name, content)

    with monkeypatch.context() as patch:
        patch.setattr(Directory, "create", until_stopped)
        assert "It has gone." in shelved.write_out(status=3).err
    begun = contents_of(shelved)
    monkeypatch.setattr(blocks, "_ZSTD_LEVEL", 9)
    other = Keyed(tmp_path, "second.example")
    run("archive", "--ledger", shelved.ledger, *other.sealing(shelved.location, 70))
    assert contents_of(shelved).items() > begun.items()
    assert exported(shelved.location) == exported(shelved.ledger)


def test_a_longer_ledger_goes_on_from_the_last_volume(tmp_path):
    events = rough_night(16)
    shelved = Shelved(tmp_path, events[:300])
    before = contents_of(shelved)
    settled(tmp_path, events[300:])
    shelved.write_out()
    assert contents_of(shelved).items() > before.items()
    assert exported(shelved.location) == exported(shelved.ledger)


def test_another_history_is_refused(shelved, tmp_path):
    before = contents_of(shelved)
    shelved.ledger = settled(tmp_path, rough_night(16), "again")
    refusal = shelved.write_out(status=1).err
    assert "00000001.jsonl.zst holds other entries than this ledger" in refusal
    assert contents_of(shelved) == before


@pytest.mark.parametrize("ending", [names.ENTRIES, names.INDEX, names.MANIFEST])
def test_a_wrong_file_in_the_way_is_named_and_left(shelved, ending):
    first, second, *_ = shelved.files(ending)
    second.write_bytes(first.read_bytes())
    before = contents_of(shelved)
    assert str(second) in shelved.write_out(status=1).err
    assert contents_of(shelved) == before


def test_one_event_with_more_results_than_a_volume_holds(tmp_path):
    game = Game()
    game.play()
    shelved = Shelved(tmp_path, game.events, entries=1)
    assert len(shelved.files(names.ENTRIES)) == len(game.events) + 1
    assert exported(shelved.location) == exported(shelved.ledger)


def test_only_audited_entries_are_written_out(shelved):
    shutil.rmtree(shelved.location)
    shelved.ledger.write_bytes(shelved.ledger.read_bytes().replace(b'"ante"', b'"antE"'))
    assert "none was written" in shelved.write_out(status=1).err
    assert not shelved.location.exists()


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("gs://bucket/x", "is no location"),
        ("s3://", "not of the form s3://bucket/prefix"),
        ("s3://bucket/../x", "not of the form s3://bucket/prefix"),
        (__file__, "is a file"),
    ],
)
def test_what_is_no_location(shelved, place, cause):
    shelved.location = place
    assert cause in shelved.write_out(status=2).err


def test_a_store_that_cannot_be_used_says_why(bucket, relay, monkeypatch):
    def refusal(place, status=3):
        return run("export", "entries", "--ledger", place, status=status).err

    assert f"There are no volumes at {bucket}." in refusal(bucket, status=2)
    with monkeypatch.context() as patch:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        assert "refused access" in refusal(bucket)
    relay.is_away = True
    assert f"{bucket} cannot be reached" in refusal(bucket)
