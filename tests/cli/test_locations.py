"""Commands that read give the same from volumes, and from a file that has let go of entries."""

import json
import signal
import time
from collections import deque

import pytest

import roundproof
from roundproof_ledger.store.letting_go import Handover, let_go
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.following import Following
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_sandbox.processes import spawn
from tests.support.cases import as_bytes, settled, write_events
from tests.support.commands import COMMAND, run, wait_for
from tests.support.controls import key_file, reviewed
from tests.support.play import Game, rules
from tests.support.volumes import Shelved

APPROVED = "--reason", "Why", "--requested-by", "kim", "--approved-by", "lee", "--yes"


def outputs(folder, place):
    (file := folder / "rules.json").write_text(json.dumps(rules()))
    (controls := folder / "controls.toml").write_bytes(
        run("controls", "show", "--ledger", place).raw
    )
    request = "--key", key_file(folder, "kim"), "--out", folder / "void.request", *APPROVED
    for command in (
        ["export", "entries"],
        ["export", "wallet", "--pit", "main"],
        ["export", "statement", "--operator", "acme"],
        ["rules", "show"],
        ["rules", "diff", file],
        ["controls", "show"],
        ["controls", "diff", controls],
        ["report", "holds", "--from", "2026-03-01"],
        ["watch", "--to", "2026-03-01 20:00:30"],
    ):
        ran = run(*command, "--ledger", place, status=None)
        assert ran.status in (0, 1), ran.err
        yield ran
    holds = run("holds", "list", "--all", "--json", "--ledger", place).lines
    yield [each | {"age_seconds": 0} for each in holds]
    preview = run("void", "r2", "--case", "C", *request, "--ledger", place).out
    assert "forfeited a meter share" in preview
    yield [line for line in preview.splitlines() if str(time.gmtime().tm_year) not in line]
    yield roundproof.replay("r1", str(place)).instructions


def assert_only_read(folder, place):
    events = write_events(folder / "more.jsonl", as_bytes(Game("other").events))
    (file := folder / "rules.json").write_text(json.dumps(rules()))
    for command in (
        ["settle", events],
        ["void", "r0", "--case", "C", *APPROVED],
        ["rules", "publish", file, *APPROVED],
    ):
        assert "can only be read" in run(*command, "--ledger", place, status=2).err
    with pytest.raises(roundproof.BadInput, match="can only be read"):
        roundproof.settle(events, place)


def test_a_directory_and_a_thin_file(tmp_path):
    shelved = Shelved(tmp_path, reviewed().events, entries=12)
    expected = list(outputs(tmp_path, shelved.ledger))
    for place in shelved.location, shelved.thin(0), shelved.thin(2):
        assert list(outputs(tmp_path, place)) == expected
    assert_only_read(tmp_path, shelved.location)


def test_a_lost_manifest_never_shrinks_a_figure_unsaid(tmp_path):
    shelved = Shelved(tmp_path, reviewed().events, entries=12)
    *_, before, last = shelved.files(".manifest.json")
    commands = ["report", "revenue"], ["export", "wallet"], ["jackpot"]
    for manifest, status in (last, 0), (before, 3):  # The last may just be unfinished.
        manifest.unlink()
        for command in commands:
            assert str(manifest) in run(*command, "--ledger", shelved.location, status=status).err
    assert Following(Volumes.at(shelved.location)).snapshot.faults["main"].url == str(before)


def test_a_directory_that_is_no_location(tmp_path):
    assert "directory with no volumes" in run("audit", "--ledger", tmp_path, status=2).err


def test_a_bucket(tmp_path, bucket):
    shelved = Shelved(tmp_path, reviewed().events, bucket, entries=30)
    assert list(outputs(tmp_path, bucket)) == list(outputs(tmp_path, shelved.ledger))
    assert_only_read(tmp_path, bucket)


@pytest.mark.parametrize("form", ["location", "thinning file"])
def test_watch_follows_entries_into_volumes(tmp_path, form):
    game = Game()
    game.open("r1")
    game.ante(debit="twice")
    game.void()
    shelved, log = Shelved(tmp_path, game.events, entries=5), tmp_path / "watch.log"
    place = shelved.location if form == "location" else shelved.ledger
    watcher = spawn([*COMMAND, "watch", "--follow", "--json", "--ledger", str(place)], log)
    try:
        wait_for(lambda: "following" in log.read_text(), "the watch")
        away = shelved.location.rename(tmp_path / "away")
        if form == "location":
            wait_for(lambda: "The watch waits" in log.read_text(), "the warning")
        away.rename(shelved.location)
        watcher.send_signal(signal.SIGSTOP)
        game.open("r2")
        game.ante(debit="twice")
        game.void()
        settled(tmp_path, game.events)
        shelved.write_out()
        older = PitVolumes(
            volumes := Volumes.at(shelved.location), "main", volumes.latest("main").bookmark
        )
        with Store.writing(shelved.ledger) as store:
            deque(let_go(store, Handover.of(older)), maxlen=0)
            store.commit()
        watcher.send_signal(signal.SIGCONT)
        wait_for(lambda: '"debit_reused"' in log.read_text(), "the anomaly")
    finally:
        watcher.kill()
        watcher.wait()


def test_watch_follows_from_a_time(tmp_path):
    game = Game()
    for round in "r1", "r2", "r3":
        game.open(round)
        game.ante(debit="again")
        game.void()
    shelved, log = Shelved(tmp_path, game.events, entries=5), tmp_path / "watch.log"
    since = "--from", game.events[-3]["at"], "--ledger", str(shelved.location)
    assert "no end" in run("watch", "--follow", "--to", "2027-01-01", *since, status=2).err
    watcher = spawn([*COMMAND, "watch", "--follow", "--json", *since], log)
    try:
        wait_for(lambda: "following" in log.read_text(), "the watch")
    finally:
        watcher.kill()
        watcher.wait()
    found = [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]
    assert [(each["alarm"], each["rounds"]) for each in found] == [("debit_reused", ["r3"])]
