import json
import re
import subprocess
import sys

import pytest

from roundproof_ledger.files import text as text_files
from tests.support.cases import events_of
from tests.support.commands import COMMAND, run
from tests.support.real_parts import ROOT

CLEAN = events_of("main-game").read_text()
EVENTS = [json.loads(line) for line in CLEAN.splitlines()]
BET = next(event for event in EVENTS if event["type"] == "bet_placed")


def lines(events, **options):
    return "".join(json.dumps(event, ensure_ascii=False, **options) + "\n" for event in events)


def respelt(event):
    event = dict(reversed(event.items())) | {"meta": {"note": 'a "}" and a \\', "": [{}]}}
    suits = str.maketrans({"s": " ♠", "h": "♥", "d": "D", "T": "10", "K": "k"})
    if "cards" in event:
        event["cards"] = [card.translate(suits) for card in event["cards"]]
    if "currency" in event:
        event["currency"] = event["currency"].lower()
    return event | {"at": event["at"].replace("T20", "T15").replace("Z", "-05:00")}


ORDINARY = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 big-endian with no mark": CLEAN.encode("utf-16-be"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "blank lines": ("\n \n" + CLEAN.replace("\n", "\n\n")).encode(),
    "no last newline": CLEAN.rstrip().encode(),
    "one array": json.dumps(EVENTS).encode(),
    "a pretty array in UTF-16": json.dumps(EVENTS, indent=2).encode("utf-16"),
    "pretty objects": lines(EVENTS, indent=4).encode(),
    "joined files with marks": "".join("\ufeff" + line for line in CLEAN.splitlines(True)).encode(),
    "other spellings": lines(map(respelt, EVENTS)).encode(),
}


def wallet_from(data, ledger):
    run("settle", "-", "--ledger", ledger, stdin=data)
    return run("export", "wallet", "--ledger", ledger).raw


@pytest.mark.parametrize("chunk", [61, 1 << 20])
@pytest.mark.parametrize("form", ORDINARY)
@pytest.mark.slow
def test_an_ordinary_file_gives_the_same_bytes_as_a_clean_one(form, chunk, tmp_path, monkeypatch):
    clean = wallet_from(CLEAN.encode(), tmp_path / "clean.ledger")
    monkeypatch.setattr(text_files, "CHUNK_BYTES", chunk)
    assert wallet_from(ORDINARY[form], tmp_path / "other.ledger") == clean != b""


BAD = {
    "amount: should be a whole number of minor units .* is 10.5": json.dumps(
        BET | {"amount": 10.5}
    ),
    'ammount: is not a known field; did you mean "amount"': json.dumps(BET).replace("amo", "ammo"),
    "amount: this key is given twice": json.dumps(BET)[:-1] + ', "amount": 5}',
    "at: should be an RFC 3339 time": json.dumps(BET | {"at": "0001-01-01T00:00:00+01:00"}),
    "it is nested more than 16 levels": '{"meta":' + "[" * 5000 + "]" * 5000 + "}",
    "it is not a JSON object": "[]",
    "it is not valid JSON: expected `,` or `}`": json.dumps(BET)[:-1],
    "it is not valid JSON: control character": '{"id": "open',
    "it is larger than the 64 KiB": json.dumps(BET | {"meta": {"a": "é" * 20_000}}),
    r"it is not UTF-8 text \(byte 0xe9": '{"id": "caf\udce9"}',
    r"x\\x1b\[2J: is not a known field": json.dumps(BET | {"x\x1b[2J": 1}),
}


@pytest.mark.parametrize("complaint", BAD)
def test_a_bad_line_is_named_and_nothing_is_lost(complaint, tmp_path):
    good = CLEAN.splitlines(True)
    text = "".join([*good[:20], "\n", BAD[complaint], "\n", *good[20:]])
    ledger = tmp_path / "night.ledger"
    ran = run(
        "settle", "-", "--ledger", ledger, stdin=text.encode(errors="surrogateescape"), status=2
    )
    assert re.match(f"Standard input, line 22: {complaint}.* 20 events were taken", ran.err)
    assert run("audit", "--ledger", ledger, "--json").json["events"] == 20
    clean = wallet_from(CLEAN.encode(), tmp_path / "clean.ledger")
    assert wallet_from(CLEAN.encode(), ledger) == clean


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (json.dumps(EVENTS).encode()[:-1], "ends before its array"),
        (json.dumps(EVENTS).encode() * 2, "more after the end"),
        (CLEAN.encode()[:-30], "EOF while parsing"),
        (CLEAN.encode("utf-16")[:-1], "not a JSON object"),
        (b"\x1f\x8b\x08\x00", "gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_cut_or_of_another_kind_says_so(data, complaint, tmp_path):
    assert complaint in run("settle", "-", "--ledger", tmp_path / "l", stdin=data, status=2).err


def test_a_missing_file_makes_no_ledger(tmp_path):
    assert (
        "No such file" in run("settle", tmp_path / "no", "--ledger", tmp_path / "l", status=2).err
    )
    assert not list(tmp_path.iterdir())


def test_a_400_megabyte_line_is_refused_without_being_read(tmp_path):
    command = [*COMMAND, "settle", "-", "--ledger", tmp_path / "l"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as settle:
        written = 0
        try:
            settle.stdin.write(b'{"id":"')
            while written < 400_000_000:
                written += settle.stdin.write(b"x" * 1_000_000)
        except BrokenPipeError:
            pass
        assert b"line 1: it is larger than" in settle.stderr.read()
    assert settle.returncode == 2
    assert written < 5_000_000


def test_reading_a_file_imports_no_kafka_client(tmp_path):
    run("settle", events_of("main-game"), "--ledger", tmp_path / "l")
    command = [
        sys.executable,
        "-X",
        "importtime",
        *COMMAND[1:],
        "replay",
        "r1",
        "--ledger",
        tmp_path / "l",
    ]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert "roundproof_replay" in imports
    assert not re.search(r"\| +(faust|aiokafka|kafka)\b", imports)


def test_lines_are_counted_in_pretty_files_and_with_any_line_end(tmp_path):
    events = [EVENTS[1], BET | {"amount": 0}]
    for text, place in (
        (lines(events, indent=1), "line 10 (the field is on line 20): amount"),
        (lines(events).replace("\n", "\r"), "line 2: amount"),
    ):
        ran = run("settle", "-", "--ledger", tmp_path / "l", stdin=text.encode(), status=2)
        assert place in ran.err


def test_a_time_on_the_minute_is_malformed_for_its_missing_seconds(tmp_path):
    file = ROOT / "tests" / "ordinary-files" / "no-seconds.jsonl"
    err = run("settle", file, "--ledger", tmp_path / "l", status=2).err
    assert re.search("line 12: at: .*; the seconds are missing. 11 events were taken", err)
