import dataclasses
import json

import pytest

from roundproof_ledger import round_cache
from roundproof_ledger.engines import ENGINES
from roundproof_replay.audit import parallel
from roundproof_schemas.errors import BrokenInvariant
from tests.support.cases import settled, simulated
from tests.support.commands import run
from tests.support.forgery import as_export, execute, exported, resealed, sealed
from tests.support.play import Game

CARD = rb"\"Ah\", \"Ad\"", rb"\"5h\", \"6d\""
STAKE = rb"\"amount\": 2000", rb"\"amount\": 2001"
PAYOUT = b'"amount":5000', b'"amount":5001'
VERDICT = b'"verdict":"refused","code":"round_closed"', b'"verdict":"accepted","code":null'
CHECKS = [("audit",), ("replay", "r1")]


@pytest.fixture
def ledger(tmp_path):
    game = Game()
    game.play(progressive=100)
    game.bet("river", 1000)
    game.play("Kh Qd", round="r2", progressive=100)
    return settled(tmp_path, game.events)


def check(command, source, status=1):
    assert run(*command, "--ledger", source, status=status).out
    return run(*command, "--ledger", source, "--json", status=status).json


@pytest.mark.parametrize("command", CHECKS, ids=" ".join)
@pytest.mark.parametrize("edit", [CARD, STAKE, PAYOUT, VERDICT], ids=lambda edit: edit[1].decode())
def test_an_edit_is_tampered_and_an_edit_hashed_again_is_a_mismatch(
    edit, command, ledger, tmp_path
):
    lines = exported(ledger)
    assert check(command, as_export(tmp_path, resealed(lines, *edit)))["verdict"] == "mismatch"
    edited = as_export(tmp_path, [line.replace(*edit) for line in lines])
    assert check(command, edited)["verdict"] == "tampered"
    execute(ledger, "UPDATE entries SET entry = replace(entry, ?, ?)", *map(bytes.decode, edit))
    assert check(command, ledger)["verdict"] == "tampered"
    assert "not what was hashed" in run("export", "wallet", "--ledger", ledger, status=1).err


@pytest.mark.parametrize("command", CHECKS, ids=" ".join)
def test_a_difference_shows_its_place_and_both_values(command, ledger, tmp_path):
    forged = as_export(tmp_path, resealed(exported(ledger), *PAYOUT))
    (finding,) = check(command, forged)["findings"]
    assert (finding["pit"], finding["seq"], finding["field"]) == ("main", 16, "instruction.amount")
    assert (finding["recorded"], finding["recomputed"]) == (5001, 5000)
    assert "recorded 5001, recomputed 5000" in run(*command, "--ledger", forged, status=1).out


@pytest.mark.slow
def test_no_entry_can_be_removed_doubled_or_swapped(ledger, tmp_path):
    lines = exported(ledger)
    for at in range(len(lines) - 1):
        before, (this, following), after = lines[:at], lines[at : at + 2], lines[at + 2 :]
        for middle in ([following], [this, this, following], [following, this]):
            export = as_export(tmp_path, before + middle + after)
            assert run("audit", "--ledger", export, status=None).status in (1, 3)


@pytest.mark.parametrize("command", [("audit",), ("replay", "r2")], ids=" ".join)
def test_an_export_cut_inside_a_close_is_incomplete(command, ledger, tmp_path):
    lines = exported(ledger)
    assert check(command, as_export(tmp_path, lines[:-1]), 3)["verdict"] == "incomplete"
    (tmp_path / "cut").write_bytes(b"\n".join(lines)[:-9])
    assert check(command, tmp_path / "cut", 3)["verdict"] == "incomplete"


@pytest.mark.parametrize("command", CHECKS, ids=" ".join)
def test_an_unknown_engine_is_incomplete(command, ledger, tmp_path):
    newer = as_export(tmp_path, resealed(exported(ledger), b'"engine":1', b'"engine":3'))
    assert "upgrade" in check(command, newer, 3)["findings"][0]["problem"]


@pytest.mark.parametrize("command", CHECKS, ids=" ".join)
@pytest.mark.parametrize("field", ["text", "rules", "before", "prev", "caused", "lines", "verdict"])
def test_a_sealed_entry_that_lacks_a_field_is_a_finding(field, command, ledger, tmp_path):
    forged = resealed(exported(ledger), b'"%b":' % field.encode(), b'"other":')
    assert run(*command, "--ledger", as_export(tmp_path, forged), status=None).status in (1, 2)
    for seq, line in enumerate(forged, 1):
        execute(ledger, "UPDATE entries SET entry = ? WHERE seq = ?", line.decode(), seq)
    assert check(command, ledger)["verdict"] in ("tampered", "mismatch")


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM entries WHERE seq = 5",
        "DELETE FROM entries WHERE seq > 18",
        "DELETE FROM entries",
        "INSERT INTO entries SELECT pit, 0, entry FROM entries WHERE seq = 16",
        "DELETE FROM pits",
        "UPDATE pits SET figures = 3",
        "UPDATE pits SET edge = zeroblob(32)",
        "UPDATE rounds SET last = 16 WHERE round = 'r1'",
        "UPDATE rounds SET status = 'open' WHERE round = 'r1'",
        "DELETE FROM rounds WHERE round = 'r2'",
        "UPDATE nodes SET hash = zeroblob(32)",
        "UPDATE wallets SET seq = 1",
    ],
)
def test_audit_checks_the_indexes_and_cached_state_too(statement, ledger):
    execute(ledger, statement)
    assert check(["audit"], ledger)["verdict"] == "tampered"


def test_only_audit_proves_the_jackpot_that_a_round_started_from(ledger, tmp_path):
    lines = exported(ledger)
    last = next(at for at, line in enumerate(lines) if b'"before":{"meter":"1000022' in line)
    inflated = resealed(
        resealed(lines, b'"meter":"1000', b'"meter":"2000'), b'"house":"1000', b'"house":"2000'
    )
    export = as_export(tmp_path, lines[:last] + inflated[last:])
    assert check(["replay", "r2"], export, 0)["verdict"] == "verified"
    assert check(["audit"], export)["findings"][0]["field"] == "before.meter"


def test_an_export_does_not_launder_a_cut_ledger(ledger, tmp_path):
    lines = exported(ledger)
    execute(ledger, "DELETE FROM entries WHERE seq > 18")
    assert run("export", "entries", "--ledger", ledger, status=1).raw.splitlines() == lines[:18]
    for command in (["export", "wallet"], ["jackpot"]):
        ran = run(*command, "--ledger", as_export(tmp_path, lines[:-1]), status=3)
        assert "before all the results" in ran.err


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE pits SET edge = 5",
        "UPDATE pits SET size = 'x'",
        "UPDATE pits SET figures = 4",
        "UPDATE rounds SET last = 'x'",
        "INSERT INTO entries SELECT '', seq, entry FROM entries",
    ],
)
def test_a_damaged_index_is_a_finding_or_a_sentence(statement, ledger):
    execute(ledger, statement)
    assert check(["audit"], ledger)["verdict"] == "tampered"
    for command in (["replay", "r1"], ["jackpot"], ["settle", ledger.with_suffix(".jsonl")]):
        assert run(*command, "--ledger", ledger, status=None).status in (0, 1)


def test_pits_audited_side_by_side_give_the_same_report(tmp_path, monkeypatch):
    ledger = settled(tmp_path, simulated(12, pits=3))
    execute(ledger, "DELETE FROM entries WHERE pit = 'pit-2' AND seq = 9")
    one_by_one = check(["audit"], ledger)
    monkeypatch.setattr(parallel, "WORTH_A_PROCESS", 1)
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    assert run("audit", "--ledger", ledger, "--json", status=1).json == one_by_one


def test_a_wrong_entry_is_found_first_though_a_later_event_loads_its_round(tmp_path):
    game = Game()
    for number in range(round_cache.MAX_FINISHED_ROUNDS + 3):
        game.play(round=f"r{number}")
    game.correct({1: "Ks Kd"}, round="r0")
    lines = exported(settled(tmp_path, game.events))
    secret = bytes.fromhex(json.loads(lines[0])["secret"])
    lines[3] = sealed(json.loads(lines[3]) | {"verdict": "duplicate"}, secret)
    (finding,) = check(["audit"], as_export(tmp_path, lines))["findings"]
    assert (finding["seq"], finding["field"]) == (4, "verdict")


def test_a_broken_invariant_after_the_last_entry_is_not_verified(ledger, monkeypatch):
    def apply(pit, round, event, *others):
        if (event.type, getattr(event, "round", None)) == ("round_closed", "r2"):
            raise BrokenInvariant("It does not add up.")
        sound.apply(pit, round, event, *others)

    sound = ENGINES[1]
    monkeypatch.setitem(ENGINES, 1, dataclasses.replace(sound, apply=apply))
    assert "does not add up" in run("audit", "--ledger", ledger, status=3).err
