"""The second verifier on sound locations. `volumes/` has damaged and forged ones."""

import json
import shutil

import pytest

from roundproof_ledger.entry_builder import KeptRecord
from roundproof_ledger.store.store import Store
from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas.entries import Origin, SourcePartition
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.days import record, rough_days
from tests.support.forged_volumes import volumes_of
from tests.support.held import held_refund, two_held_wins
from tests.support.play import Game
from tests.support.real_parts import ROOT
from tests.support.verifier import run_both, run_verifier
from tests.support.volumes import SIMULATORS_ROOT, Keyed, rough_night

GOLDEN = ROOT / "tests/golden/release-2"


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    return Keyed(tmp_path_factory.mktemp("key"))


def verified(ledger, keyed, entries, *flags):
    location = volumes_of(ledger, keyed.key, ledger.with_name(f"volumes-{entries}"), entries)
    run_both("audit", location, "--trust", keyed.verifier, *flags, status=0)
    return location


@pytest.mark.parametrize("only", [(), ("--pit", "west"), ("--pit", "stray:1"), ("--pit", "none")])
@pytest.mark.parametrize("flag", [None, "--trust", "--policy"])
def test_the_golden_location(flag, only):
    file = GOLDEN / "witnessed" / ("policy" if flag == "--policy" else "verifier.pub")
    flags = (flag, file) if flag else ()
    run_both("audit", GOLDEN / "volumes", *flags, *only, status=2 if "none" in only else 0)


@pytest.mark.parametrize("entries", [35, 100_000])
def test_a_rough_night_under_controls(tmp_path, keyed, entries):
    verified(settled(tmp_path, rough_night(40)), keyed, entries, *SIMULATORS_ROOT)


def test_a_rough_night_without_controls(tmp_path, keyed):
    mishaps = "--retries", "--late-bets", "--mis-scans", "--voids", "--adjustments"
    chances = [word for mishap in mishaps for word in (mishap, 0.08)]
    events = run("simulate", "--rounds", 100, "--pits", 1, *chances).raw.splitlines()
    location = verified(settled(tmp_path, events[:-9]), keyed, 300)
    run_both("audit", location, *SIMULATORS_ROOT, status=0)


@pytest.mark.parametrize(("seed", "entries"), list(enumerate([30, 14, 200, 60])))
def test_days_of_disorder_through_kafka(tmp_path, keyed, seed, entries):
    record(tmp_path / "ledger", rough_days(seed, controls=seed % 2))
    verified(tmp_path / "ledger", keyed, entries)


def test_runs_that_cover_64_and_256_volumes(tmp_path, keyed):
    game = Game()
    for number in range(30):
        game.play(round=f"r{number}")
        game.adjust(5, round=f"r{number // 2}")
    location = verified(settled(tmp_path, game.events[:260]), keyed, 1)
    assert (location / "pits/main/000002/00000257.index").exists()


def test_holds_that_change_across_volumes(tmp_path, keyed):
    game, _, _ = two_held_wins()
    game.correct({2: "2c 7d"})
    game.void()
    for name, each in (("wins", game), ("refund", held_refund()[0])):
        (tmp_path / name).mkdir()
        verified(settled(tmp_path / name, each.events), keyed, 1)


def test_rounds_that_are_amended_long_after_they_went_to_disk(tmp_path, keyed):
    game = Game()
    game.ante(round="late", debit="early")
    for number in range(170):
        game.play(round=f"r{number}")
    game.void(round="r1", id="case:1")
    game.adjust(5, round="r2")
    game.open("late")
    verified(settled(tmp_path, game.events), keyed, 700)


def test_what_is_read_of_malformed_records(tmp_path, keyed):
    numbers = ["-0", "-0.0", "1.50", "1E2", "1e16", "1e15", "0.0001", "0.000015", "1e999", "5e-324"]
    long = ["9" * 128, "9" * 129, json.dumps("é" * 128), json.dumps("é" * 129)]
    values = [*numbers, *long, '""', '"a\\u0000"', '"\\ud800"', "null", "true", "[]", "NaN"]
    texts = [
        f'{{"{name}":{value},"operator":"o"}}' for value in values for name in ("player", "debit")
    ]
    texts += [f'{{"player":"p","operator":{value}}}' for value in values]
    times = ["2026-03-01t20:00:00+01:00", "1999-12-31T23:59:59Z", "2026-06-30T23:59:60Z", 5, "x"]
    texts += [json.dumps({"debit": 1, "at": at}) for at in times]
    texts += [json.dumps({"debit": 1, "at": f"2026-03-01T20:00:00.{'1' * 130}Z"})]
    texts += [f'{{"player":"p","x":{"[" * depth}1{"]" * depth}}}' for depth in range(198, 202)]
    texts += [f'{{"player":"p","x":{"[" * depth}{"]" * depth}}}' for depth in range(199, 203)]
    texts += [f'{{"player":"p","x":{"1" * digits}}}' for digits in (4300, 4301)]
    texts += ['{"player":"p","player":"q"}', '{"player":"p","x":{"a":1,"a":1}}', "[]", ""]
    texts += [' {"player":"p"}\n', '{"player":"p"}' + " " * 70_000, '\ufeff{"player":"p"}']
    with Store.writing(tmp_path / "ledger") as store:
        writer = LedgerWriter(store, SourcePartition(0, 1, {"ledger": "l"}))
        for offset, text in enumerate(texts):
            kept = KeptRecord.of(text.encode())
            writer.record_malformed("main", "v: is wrong", kept, Origin(0, offset % 50, 10**12))
        store.commit()
    verified(tmp_path / "ledger", keyed, 20)


def test_what_is_no_location(tmp_path):
    run_both("audit", tmp_path, status=2)
    (tmp_path / "pits").mkdir()
    run_both("audit", tmp_path, status=2)
    assert "to a directory" in run_verifier("audit", "s3://bucket/volumes", status=2).err


def test_files_that_are_not_ours_do_no_harm(tmp_path):
    location = shutil.copytree(GOLDEN / "volumes", tmp_path / "volumes")
    names = "README.txt", "00000009.index.bak", "0000009.index", "00000100.index", "00000000.json"
    for folder in [location, *(each for each in location.rglob("*") if each.is_dir())]:
        (folder / "lost+found").mkdir()
        for name in names:
            (folder / name).write_text("?")
    (location / "pits/empty").mkdir()
    shutil.copytree(location / "pits/west", location / "pits/~77est")
    run_both("audit", location, "--policy", GOLDEN / "witnessed/policy", status=0)


def test_a_location_whose_folders_were_emptied_is_not_verified(tmp_path):
    (tmp_path / "pits/main/000000").mkdir(parents=True)
    assert "no volumes" in run_both("audit", tmp_path, status=2).err
