"""The archiver with --volumes, on a real broker."""

import json

import pytest

from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_ledger.volumes.watermarks import catch_up
from tests.support.archiving import Archiving
from tests.support.cases import as_bytes
from tests.support.commands import by_pit, run, wait_for
from tests.support.trimming import played
from tests.support.volumes import SIMULATORS_ROOT, rough_night


@pytest.fixture
def archiving(site):
    site.start()
    return Archiving(site, site.folder / "volumes")


@pytest.fixture
def controlled(site):
    site.start("a", *SIMULATORS_ROOT)
    return Archiving(site, site.folder / "volumes")


def test_each_run_seals_all_and_the_archive_lets_go(controlled, site):
    events = rough_night(60)
    site.send(b"no event", 1, key=None)
    for part in (events[:700], events[700:], events[:100]):  # The last names old rounds.
        controlled.play(part)
        assert "New volumes in" in run(*controlled.options()).out
        assert controlled.holds_all(controlled.location)
        assert controlled.holds_all(controlled.ledger)
    assert run(*controlled.options()).out.endswith(": 0.\n")
    assert '"settlement"' in run("export", "wallet", "--ledger", controlled.location).out
    with Store.reading(controlled.ledger) as store:
        (kept,) = store.sql.execute("SELECT count(*) FROM entries").fetchone()
        assert kept < sum(store.sizes().values()) / 10
        assert {each.partition: each.offset for each in controlled.watermarks()} == {
            partition: position.offset for partition, position in store.positions().items()
        }


def test_a_new_file_starts_at_a_watermark_inside_a_volume(controlled, site):
    events = rough_night(60)
    controlled.play(events[:500])
    archiver = controlled.follow()
    try:
        wait_for(lambda: "following" in controlled.log.read_text(), "the archiver")
        controlled.play(events[500:])
        watermarks = wait_for(controlled.watermarks, "a watermark")
    finally:
        archiver.kill()
        archiver.wait()
    exported = by_pit(run("export", "entries", *site.source).raw)
    for watermark in watermarks:
        assert any(each.size < each.held_by.last for each in watermark.pits.values())
        with Store.writing(site.folder / f"new-{watermark.partition}.ledger") as store:
            list(catch_up(store, Volumes.at(controlled.location), watermark))
            for pit, marked in watermark.pits.items():
                assert list(store.checked_data(pit)) == exported[pit][: marked.size]


def test_a_store_that_is_away_delays_only_the_volumes(site, bucket, relay):
    site.start("a", *SIMULATORS_ROOT)
    archiving, events = Archiving(site, bucket), rough_night(30)
    relay.is_away = True
    archiving.play(events[:600])
    archiver = archiving.follow("--volume-seconds", 1)
    try:
        wait_for(lambda: "ALARM sealing_failed" in archiving.log.read_text(), "the alarm")
        archiving.play(events[600:])
        wait_for(lambda: archiving.holds_all(archiving.ledger), "the archive")
        relay.is_away = False
        wait_for(lambda: archiving.holds_all(bucket), "the volumes")
    finally:
        archiver.kill()
        archiver.wait()


def test_volumes_may_move_but_not_be_left_behind(controlled, site, monkeypatch):
    controlled.play(rough_night(16))
    run(*controlled.options())
    old, controlled.location = controlled.location, site.folder / "moved"
    controlled.location.joinpath("pits").mkdir(parents=True)
    assert f"let go of entries that are in {old}" in run(*controlled.options(), status=2).err
    controlled.location.joinpath("pits").rmdir()
    old.replace(controlled.location)
    reading = "export", "entries", "--ledger", controlled.ledger
    assert f"no directory of volumes at {old}" in run(*reading, status=3).err
    with monkeypatch.context() as patch:
        patch.setenv("ROUNDPROOF_VOLUMES", str(controlled.location))
        assert controlled.holds_all(controlled.ledger)
    run(*controlled.options())
    assert controlled.holds_all(controlled.ledger)


def test_an_archive_is_written_out_with_its_watermarks(controlled, site):
    controlled.play(rough_night(16))
    run("archive", *site.source, "--ledger", controlled.ledger)
    before = controlled.ledger.read_bytes()
    run("archive", "--ledger", controlled.ledger, *controlled.sealing(controlled.location))
    assert controlled.ledger.read_bytes() == before
    sizes = {pit: its.size for each in controlled.watermarks() for pit, its in each.pits.items()}
    exported = run("export", "entries", *site.source).raw.splitlines()
    assert sizes == {entry["pit"]: entry["seq"] for entry in map(json.loads, exported)}


def test_a_location_that_has_vanished_is_not_made_again(archiving, site):
    """It may be on a disk that is not mounted, which would later hide what was sealed meanwhile."""
    archiving.play(as_bytes(played(1).events))
    run(*archiving.options())
    away = archiving.location.replace(site.folder / "away")
    archiving.location.mkdir()
    archiving.play(as_bytes(played(1, pit="new").events))
    assert "no directory of volumes" in run(*archiving.options(), status=3).err
    assert not any(archiving.location.iterdir())
    away.replace(archiving.location)
    run(*archiving.options())
    assert archiving.holds_all(archiving.location)


def test_an_archiver_that_has_lost_its_flag_says_so_and_loses_nothing(archiving, site):
    game = played(3)
    archiving.play(as_bytes(game.events))
    run(*archiving.options())
    archiving.play(as_bytes(game.events[2:4]))
    bare = run("archive", *site.source, "--ledger", archiving.ledger, "--key", archiving.key)
    assert f"--volumes {archiving.location}" in bare.err
    assert archiving.holds_all(archiving.ledger)
    run(*archiving.options())
    assert archiving.holds_all(archiving.location)
