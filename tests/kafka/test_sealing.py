"""The archiver with --volumes, on a real broker."""

import json

import pytest

from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_ledger.volumes.watermarks import catch_up
from tests.support.archiving import Archiving
from tests.support.commands import by_pit, run, wait_for
from tests.support.volumes import rough_night


@pytest.fixture
def archiving(site):
    site.start()
    return Archiving(site, site.folder / "volumes")


def test_each_run_seals_all_and_the_archive_lets_go(archiving, site):
    events = rough_night(60)
    site.send(b"no event", 1, key=None)
    for part in (events[:700], events[700:], events[:100]):  # The last names old rounds.
        archiving.play(part)
        assert "New volumes in" in run(*archiving.options()).out
        assert archiving.holds_all(archiving.location)
        assert archiving.holds_all(archiving.ledger)
    assert run(*archiving.options()).out.endswith(": 0.\n")
    with Store.reading(archiving.ledger) as store:
        (kept,) = store.sql.execute("SELECT count(*) FROM entries").fetchone()
        assert kept < sum(store.sizes().values()) / 10
        assert {each.partition: each.offset for each in archiving.watermarks()} == {
            partition: position.offset for partition, position in store.positions().items()
        }


def test_a_new_file_starts_at_a_watermark_inside_a_volume(archiving, site):
    events = rough_night(60)
    archiving.play(events[:500])
    archiver = archiving.follow()
    try:
        wait_for(lambda: "following" in archiving.log.read_text(), "the archiver")
        archiving.play(events[500:])
        watermarks = wait_for(archiving.watermarks, "a watermark")
    finally:
        archiver.kill()
        archiver.wait()
    exported = by_pit(run("export", "entries", *site.source).raw)
    for watermark in watermarks:
        assert any(each.size < each.held_by.last for each in watermark.pits.values())
        with Store.writing(site.folder / f"new-{watermark.partition}.ledger") as store:
            list(catch_up(store, Volumes.at(archiving.location), watermark))
            for pit, marked in watermark.pits.items():
                assert list(store.checked_data(pit)) == exported[pit][: marked.size]


def test_a_store_that_is_away_delays_only_the_volumes(site, bucket, relay):
    site.start()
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


def test_volumes_may_move_but_not_be_left_behind(archiving, site, monkeypatch):
    archiving.play(rough_night(16))
    run(*archiving.options())
    old, archiving.location = archiving.location, site.folder / "moved"
    archiving.location.joinpath("pits").mkdir(parents=True)
    assert f"let go of entries that are in {old}" in run(*archiving.options(), status=2).err
    archiving.location.joinpath("pits").rmdir()
    old.replace(archiving.location)
    reading = "export", "entries", "--ledger", archiving.ledger
    assert f"no directory of volumes at {old}" in run(*reading, status=3).err
    with monkeypatch.context() as patch:
        patch.setenv("ROUNDPROOF_VOLUMES", str(archiving.location))
        assert archiving.holds_all(archiving.ledger)
    run(*archiving.options())
    assert archiving.holds_all(archiving.ledger)


def test_an_archive_is_written_out_with_its_watermarks(archiving, site):
    archiving.play(rough_night(16))
    run("archive", *site.source, "--ledger", archiving.ledger)
    before = archiving.ledger.read_bytes()
    run("archive", "--ledger", archiving.ledger, *archiving.sealing(archiving.location))
    assert archiving.ledger.read_bytes() == before
    sizes = {pit: its.size for each in archiving.watermarks() for pit, its in each.pits.items()}
    exported = run("export", "entries", *site.source).raw.splitlines()
    assert sizes == {entry["pit"]: entry["seq"] for entry in map(json.loads, exported)}
