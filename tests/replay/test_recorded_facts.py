"""What an audit must take from the record, because no rule gives it, is checked all the same."""

import json
import shutil
import sqlite3
from base64 import b64encode
from contextlib import closing
from itertools import groupby

import pytest

from roundproof_schemas.rules import Rules
from tests.support.cases import as_bytes, settled, simulated
from tests.support.commands import run
from tests.support.forgery import as_export, execute, exported, sealed
from tests.support.play import Game
from tests.support.signed import APPROVED
from tests.support.topics import MAIN, Topics

HUGE = b'{"pit":"main","pad":"%b"}' % (b"x" * 70_000)
AS_MALFORMED = {"round": None, "rules": 2, "type": None, "id": None, "verdict": "refused"}
AS_MALFORMED |= {"code": "malformed", "caused": 0, "reason": "it is too large"}


@pytest.fixture
def topics():
    game = Game()
    game.open()
    game.ante()
    topics = Topics()
    topics.publish(*as_bytes(game.events))
    return topics


def forged(lines, pit, change, seq=-1):
    """Hashed again, after `change` has been given one entry without its hash."""
    entries = [json.loads(line) for line in lines]
    out = []
    for name, its in groupby(entries, lambda entry: entry["pit"]):
        own = [{key: entry[key] for key in entry if key != "hash"} for entry in its]
        if name == pit:
            at = seq - 1 if seq > 0 else seq
            own[at] = change(own[at])
        out += [sealed(entry, bytes.fromhex(own[0]["secret"])) for entry in own]
    return out


def audit(folder, lines, *options, status=0):
    export = as_export(folder, lines)
    return run("audit", "--ledger", export, "--json", *options, status=status).json


def as_malformed(**kept):
    def change(bet):
        start = {name: bet[name] for name in ("v", "pit", "seq", "kind", "engine")}
        origin = {name: bet[name] for name in ("partition", "offset", "arrived_ms")}
        return start | AS_MALFORMED | {"text": bet["text"]} | kept | origin

    return change


@pytest.mark.parametrize(
    "kept",
    [
        {},
        {"length": 70_000},
        {"length": 70_000, "sha256": "ab" * 32},
        {"base64": b64encode(b"\xff").decode()},
    ],
    ids=str,
)
def test_a_good_bet_cannot_be_recorded_as_malformed(kept, topics, tmp_path):
    lines = forged(topics.ledger(), "main", as_malformed(**kept))
    assert audit(tmp_path, lines, status=1)["verdict"] == "mismatch"


def test_every_kind_of_malformed_record_that_a_worker_keeps_verifies(topics, tmp_path):
    cut_in_a_letter = HUGE.replace(b"xx", "é".encode())
    topics.publish(None, b"", b"\xff", b"[]", HUGE, cut_in_a_letter, HUGE[:65_536], HUGE[:65_537])
    topics.publish(b'{"pit":"main"}', HUGE, key=b"\xffother")
    topics.publish(None, b"no pit", HUGE[1:], key=None)
    topics.publish(b'{"pit":"main"}', HUGE * 15, partition=1 - MAIN)
    report = audit(tmp_path, topics.ledger())
    assert (report["events"], report["notices"]) == (18, [])


@pytest.mark.parametrize(
    ("value", "change"),
    [
        (HUGE, {"length": 65_536}),
        (HUGE, {"length": "70000"}),
        (HUGE, {"sha256": "none"}),
        (HUGE, {"text": "{}"}),
        (b"{}", {"text": "x" * 70_000}),
        (b"{}", {"reason": 5}),
        (b"{}", {"reason": ""}),
        (b"{}", {"text": '{"pit":"other"}'}),
        (b"\xff", {"base64": b64encode(b"text").decode()}),
        (b"\xff", {"text": "something else"}),
    ],
    ids=lambda each: str(each)[:40],
)
def test_what_is_kept_of_a_malformed_record_must_be_what_a_worker_keeps(
    value, change, topics, tmp_path
):
    topics.publish(value)
    lines = forged(topics.ledger(), "main", lambda entry: entry | change)
    assert audit(tmp_path, lines, status=1)["verdict"] == "mismatch"


def test_a_pits_record_cannot_be_hidden_in_a_stray_ledger(topics, tmp_path):
    topics.publish(b"{}", key=None)
    change = {"text": '{"pit":"main","debit":"d9"}'}
    lines = forged(topics.ledger(), f"stray:{MAIN}", lambda entry: entry | change)
    assert "record of pit main" in audit(tmp_path, lines, status=1)["findings"][0]["problem"]


@pytest.mark.parametrize("origin", [{}, {"partition": 0, "offset": 0, "arrived_ms": 0}], ids=str)
def test_an_embedded_ledger_holds_a_malformed_record_only_from_a_restore_on(origin, tmp_path):
    game = Game()
    game.open()
    start = ("v", "pit", "seq", "kind", "engine")
    lines = forged(
        exported(settled(tmp_path, game.events)),
        "main",
        lambda entry: {name: entry[name] for name in start} | AS_MALFORMED | {"text": "{"} | origin,
    )
    report = audit(tmp_path, lines, status=0 if origin else 1)
    assert {each["seq"] for each in report["notices" if origin else "findings"]} == {4}


@pytest.mark.parametrize("command", [("audit",), ("replay", "r1")], ids=" ".join)
@pytest.mark.parametrize(
    "change",
    [
        {"arrived_ms": "before the deal"},
        {"arrived_ms": 1.5},
        {"offset": -1},
        {"partition": None},
        {"forwarded": "yes"},
        {"forwarded": {"partition": 0, "offset": 1, "arrived_ms": 2, "paid": True}},
    ],
    ids=str,
)
def test_an_arrival_is_three_integers(change, command, topics, tmp_path):
    export = as_export(tmp_path, forged(topics.ledger(), "main", lambda entry: entry | change))
    run(*command, "--ledger", export, status=1)


@pytest.mark.parametrize(
    "source", ["kafka", {}, {"partition": 2, "partitions": 2, "topic_ids": {}}], ids=str
)
def test_a_pits_source_is_a_partition(source, topics, tmp_path):
    lines = forged(topics.ledger(), "main", lambda entry: entry | {"source": source}, seq=1)
    assert audit(tmp_path, lines, status=1)["verdict"] == "mismatch"


@pytest.mark.parametrize(
    "change", [{"to_partition": 1 - MAIN}, {"to_pit": "no pit"}, {"partition": 7}], ids=str
)
def test_a_forward_goes_to_a_pit_on_another_partition(change, topics, tmp_path):
    topics.publish(b'{"pit":"main"}', partition=1 - MAIN)
    lines = forged(topics.ledger(), f"stray:{1 - MAIN}", lambda entry: entry | change)
    assert audit(tmp_path, lines, status=1)["verdict"] == "mismatch"


def test_a_forward_to_another_partition_than_at_the_start_is_a_notice(topics, tmp_path):
    topics.publish(b'{"pit":"main"}', partition=1 - MAIN)
    lines = forged(topics.ledger(), f"stray:{1 - MAIN}", lambda entry: entry | {"to_partition": 5})
    (notice,) = audit(tmp_path, lines)["notices"]
    assert "unless a restore changed that" in notice["notice"]


@pytest.mark.parametrize(
    ("change", "words"),
    [({"reason": "the player cheated"}, "another reason"), ({"offset": 0}, "later offset")],
)
def test_what_only_kafka_or_a_library_could_contradict_is_a_notice(change, words, topics, tmp_path):
    topics.publish(b"{}")
    lines = forged(topics.ledger(), "main", lambda entry: entry | change)
    (notice,) = audit(tmp_path, lines)["notices"]
    assert (notice["pit"], notice["seq"], words in notice["notice"]) == ("main", 6, True)


def test_a_forward_that_no_stray_entry_sent_is_a_notice_and_no_verdict(topics, tmp_path):
    topics.publish(b'{"pit":"main"}', partition=1 - MAIN)
    assert audit(tmp_path, topics.ledger())["notices"] == []
    real = topics.records[MAIN][-1].headers
    made_up = [("roundproof-origin", b"%d:99:1000" % (1 - MAIN))]
    for headers in real, made_up:
        topics.publish(b"{}", headers=headers)
    report = audit(tmp_path, topics.ledger())
    assert (report["verdict"], [each["seq"] for each in report["notices"]]) == ("verified", [7, 8])
    assert "Notice: Entry 8 of pit main" in run("audit", "--ledger", tmp_path / "export.jsonl").out
    assert audit(tmp_path, topics.ledger(), "--pit", "main")["notices"] == []


def script(ledger, statements):
    with closing(sqlite3.connect(ledger)) as sql:
        sql.executescript(statements)


@pytest.mark.parametrize(
    "statements",
    [
        *(
            f"UPDATE lookups SET {column} = CAST({column} AS BLOB)"
            for column in ("pit", "field", "value", "at", "seq")
        ),
        "UPDATE lookups SET value = CAST(value AS BLOB) WHERE field = 'case'",
        "INSERT INTO wallets VALUES ('next', 'acme', 7)",
        "INSERT INTO lookups VALUES ('next', 'case', 'case:C-2', '', 2)",
        "CREATE TRIGGER forget AFTER INSERT ON lookups BEGIN DELETE FROM lookups; END",
        "PRAGMA writable_schema = ON; UPDATE sqlite_schema "
        "SET sql = replace(sql, 'round TEXT', 'round TEXT COLLATE NOCASE')",
        "CREATE INDEX mine ON lookups (value) WHERE field != 'case'; PRAGMA writable_schema = ON;"
        "UPDATE sqlite_schema SET sql = 'CREATE INDEX mine ON lookups (value)' WHERE name = 'mine'",
        "CREATE INDEX mine ON lookups (value) WHERE field != 'case'; PRAGMA writable_schema = ON;"
        "UPDATE sqlite_schema SET tbl_name = 'LOOKUPS', "
        "sql = 'CREATE INDEX mine ON lookups (value)' WHERE name = 'mine'",
        "CREATE TRIGGER pits BEFORE INSERT ON entries BEGIN SELECT RAISE(IGNORE); END;"
        "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET type = upper(type) "
        "WHERE type = 'trigger'",
        "UPDATE checksums SET content = x'00' WHERE node > 256",
    ],
)
def test_a_forged_index_does_not_pass_a_signed_audit(statements, signed):
    who = "--operator", "acme", "--player", "ann", "--amount", "5", "--currency", "USD"
    run("adjust", "r1", *who, "--case", "C-1", *APPROVED, "--yes", *signed.source)
    run("audit", *signed.source, *signed.trust)
    script(signed.ledger, statements)
    ran = run("audit", *signed.source, *signed.trust, "--json", status=1)
    assert ran.json["verdict"] == "tampered"


def test_a_table_in_the_file_cannot_send_the_audit_to_another_file(tmp_path, monkeypatch):
    sound = settled(tmp_path, simulated(6, pits=2))
    forged_file = shutil.copy(sound, tmp_path / "forged.ledger")
    script(forged_file, "CREATE TABLE pragma_database_list (file)")
    execute(forged_file, "INSERT INTO pragma_database_list VALUES (?)", str(sound))
    execute(forged_file, """UPDATE entries SET entry = replace(entry, '"amount":', '"amount":9')""")
    monkeypatch.setattr("roundproof_replay.audit.parallel.WORTH_A_PROCESS", 1)
    monkeypatch.setattr("roundproof_replay.audit.parallel.cores", lambda: 2)
    assert run("audit", "--ledger", forged_file, "--json", status=1).json["verdict"] == "tampered"


def test_a_search_row_that_is_out_of_its_place_does_not_pass(signed):
    data = bytearray(signed.ledger.read_bytes())
    with closing(sqlite3.connect(signed.ledger)) as sql:
        (page,) = sql.execute(
            "SELECT rootpage FROM sqlite_schema WHERE name = 'lookups'"
        ).fetchone()
    at = (page - 1) * 16_384 + 12  # The pointers to its third and fourth rows.
    data[at : at + 4] = data[at + 2 : at + 4] + data[at : at + 2]
    signed.ledger.write_bytes(data)
    assert "search index" in run("audit", *signed.source, status=1).out


def test_a_users_own_index_and_table_do_no_harm(signed):
    script(signed.ledger, "CREATE INDEX mine ON lookups (value); CREATE TABLE notes (a); ANALYZE")
    run("audit", *signed.source, *signed.trust)
    run("settle", signed.ledger.with_suffix(".jsonl"), *signed.source)
    execute(signed.ledger, "INSERT INTO notes VALUES (1)")
    run("audit", *signed.source, *signed.trust)


def test_other_rules_are_tried_on_an_export_that_comes_through_a_pipe(signed):
    other = Rules.default().model_copy(update={"ante_pays_from": "pair"})
    (signed.folder / "other.json").write_text(other.model_dump_json())
    options = "--rules", signed.folder / "other.json", "--json"
    piped = run("audit", "--ledger", "-", *options, stdin=b"\n".join(exported(signed.ledger)))
    assert piped.json == run("audit", *signed.source, *options).json
    assert "r0" in piped.out
