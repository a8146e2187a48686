"""A pit passes to engine 2 at its first controls, and an entry is judged by the one it names."""

import json
import sqlite3
from contextlib import closing

import pytest

import roundproof
from roundproof_ledger import round_cache, writer
from tests.support.cases import as_bytes, settled, write_events
from tests.support.commands import run
from tests.support.controlled_chaos import under_changing_controls
from tests.support.controls import ORIGIN, Controlled, controls, key, officers, reviewed, sign
from tests.support.forgery import as_export, execute, exported, sealed
from tests.support.play import APPROVAL, Game
from tests.support.signed import Signed


def verdict_of(*command):
    return run(*command, "--json", status=None).json["verdict"]


def test_entries_name_engine_2_and_their_controls_from_the_first_controls_on(tmp_path):
    game = Controlled(at_once=False)
    game.open()
    for _ in range(2):
        game.control()
        game.ante()
    entries = list(map(json.loads, exported(settled(tmp_path, game.events))))
    assert [(each["engine"], each.get("controls")) for each in entries] == [
        *[(1, None)] * 4,
        *[(2, None), (2, 5), (2, 5), (2, 7), (2, None)],
    ]


def first_controls(**fields):
    return Controlled(publish=False, at_once=False).draft(
        "controls_published",
        **{"controls": controls(), "by": ["kim", "lee"], "id": "c"} | APPROVAL | fields,
    )


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (first_controls(by=["kim"]), "lack the signature of lee"),
        (first_controls(by=["kim", "lee#other"]), "lack the signature of lee"),
        (first_controls(under=1), "`under` should be 0"),
        (first_controls(approved_by="kim"), "needs_second_person"),
        (first_controls(approved_by="kim", by=["kim"]), "a second of their officers"),
        (first_controls(id="e1"), "id_conflict"),
        (first_controls(controls=controls(officers=officers("kim"))), "2 to 100 officers"),
        (Controlled().draft("round_closed", by=["kim"]), "v: is 2, and pit main has no controls"),
    ],
)
def test_settle_stops_at_a_signed_event_that_a_pit_without_controls_cannot_take(
    event, words, tmp_path
):
    game, ledger = Game(), tmp_path / "night.ledger"
    game.open()
    events = [*game.events, event, first_controls(id="good")]
    error = run(
        "settle", write_events(tmp_path / "e", as_bytes(events)), "--ledger", ledger, status=2
    ).err
    assert all(each in error for each in (words, "line 3", "2 events were taken"))
    assert [json.loads(line)["engine"] for line in exported(ledger)] == [1] * 4
    with pytest.raises(roundproof.BadInput, match=r"Event 3: .* 2 events were taken"):
        roundproof.settle(events, tmp_path / "other.ledger")


def test_first_controls_that_are_not_taken_start_no_pit(tmp_path):
    events = write_events(tmp_path / "e", as_bytes([first_controls(by=["kim"])]))
    run("settle", events, "--ledger", tmp_path / "night.ledger", status=2)
    assert exported(tmp_path / "night.ledger") == []


@pytest.mark.parametrize("seed", range(6))
def test_holds_and_controls_come_back_from_the_ledger_and_the_spill(seed, tmp_path, monkeypatch):
    game, results = under_changing_controls(seed)
    for name in ("MAX_OPEN_ROUNDS", "MAX_FINISHED_ROUNDS", "MAX_RELOADED_BYTES"):
        monkeypatch.setattr(round_cache, name, 1)
    monkeypatch.setattr(writer, "MAX_PITS_IN_MEMORY", 1)
    for start in range(0, len(game.events), 60):
        source = "--ledger", settled(tmp_path, game.events[start : start + 60])
    assert run("export", "wallet", *source).lines == [
        paid for each in results for paid in each.paid
    ]
    assert verdict_of("audit", *source) == "verified"
    for _, round_id in game.rounds:
        assert verdict_of("replay", round_id, *source) == "verified"


def test_an_id_that_was_not_authorised_may_then_be_another_player_s(tmp_path):
    game = Controlled()
    game.open()
    game.adjust(5, "bo", id="x", by=[])
    game.ante(id="x")
    game.again(game.events[-1])
    game.void()
    settled(tmp_path, game.events[:-1])
    source = "--ledger", settled(tmp_path, game.events[-1:])
    assert verdict_of("audit", *source) == verdict_of("replay", "r1", *source) == "verified"


@pytest.mark.parametrize("claims", ["engine 2", "engine 1", "older controls"])
def test_a_keeper_who_accepts_an_unsigned_adjustment_and_hashes_it_is_found(claims, tmp_path):
    """The forged entries are those of an honest ledger that is alike up to there."""
    game, lenient = Controlled(at_once=False), Controlled(at_once=False)
    for each in game, lenient:
        each.play()
        each.control()
    game.control(officers=officers("kim", "ana"), by=["kim", "lee", "ana"])
    lenient.control()
    lenient.adjust(50_000_000)
    lines = exported(settled(tmp_path, game.events))
    event, paid = map(json.loads, exported(settled(tmp_path, lenient.events, "lenient"))[-2:])
    unsigned = json.dumps(
        {
            name: value
            for name, value in lenient.events[-1].items()
            if name not in ("origin", "under", "signatures")
        }
        | {"v": 1}
    )
    if claims == "older controls":
        event |= {"controls": event["controls"] - 1}
        event["text"] = json.dumps(sign(lenient.events[-1] | {"under": 1}, "kim", "lee"))
    else:
        event["text"] = unsigned
    if claims == "engine 1":
        event["engine"] = paid["engine"] = 1
        del event["controls"], paid["instruction"]["withheld"], paid["instruction"]["hold"]
    secret = bytes.fromhex(json.loads(lines[0])["secret"])
    source = "--ledger", as_export(tmp_path, [*lines, sealed(event, secret), sealed(paid, secret)])
    assert verdict_of("audit", *source) == verdict_of("replay", "r1", *source) == "mismatch"


def test_an_audit_checks_the_root_of_the_first_controls_only(tmp_path):
    game = reviewed()
    game.control()
    source = "--ledger", settled(tmp_path, game.events + Game("old").events)
    report = run("audit", *source, "--root", key("x"), "--root", key(ORIGIN), "--json").json
    assert [each["rooted_in"] for each in report["pits"]] == [ORIGIN, None]
    assert [each["pit"] for each in report["notices"]] == ["old"]
    for root in key("kim"), key(f"{ORIGIN}#other"):
        assert verdict_of("audit", *source, "--root", root) == "mismatch"


@pytest.mark.parametrize(
    "change",
    ["UPDATE holds SET status = 'released'", "DELETE FROM holds", "UPDATE holds SET pit = 'x'"],
)
def test_an_audit_checks_the_index_of_holds_and_reindex_makes_it_again(change, tmp_path):
    ledger = settled(tmp_path, reviewed().events)
    listed = run("holds", "list", "--ledger", ledger).out
    execute(ledger, change)
    assert verdict_of("audit", "--ledger", ledger) == "tampered"
    run("reindex", "--ledger", ledger, "--out", tmp_path / "new")
    assert run("holds", "list", "--ledger", tmp_path / "new").out == listed
    with closing(sqlite3.connect(tmp_path / "new")) as sql:
        sql.execute("DROP TABLE holds")
    assert verdict_of("audit", "--ledger", tmp_path / "new") == "tampered"


@pytest.mark.parametrize("only", [(), ("--operator", "acme", "--player", "ann")])
def test_evidence_is_of_version_2_where_it_names_controls_and_must_then_hold_them(only, tmp_path):
    signed = Signed(tmp_path, reviewed().events)
    for round_id, version in ("r0", 1), ("r4", 2), ("r2", 2), ("r1", 2):
        file = signed.evidence(*only, round=round_id)
        assert json.loads(file.read_bytes())["v"] == version
        assert signed.verify(file, "--json").json["verdict"] == "verified"
    whole = json.loads(file.read_bytes())
    for change, status in ({"controls": []}, 3), ({"controls": whole["rules"]}, 3), ({"v": 1}, 2):
        file.write_text(json.dumps(whole | change))
        signed.verify(file, status=status)
