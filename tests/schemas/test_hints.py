import json

import pytest

from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.parsing import parse_event, parse_unsigned_event
from roundproof_schemas.validation_errors import without_hint
from tests.support.commands import run
from tests.support.real_parts import ROOT

BASE = {"v": 1, "id": "e1", "pit": "main", "at": "2026-03-01T20:00:03Z", "round": "r1"}
BET = BASE | {"type": "bet_placed", "operator": "acme", "player": "ann", "bet": "ante"}
BET |= {"amount": 1000, "currency": "USD", "debit": "d1"}
DEAL = BASE | {"type": "cards_dealt", "to": "turn"}
TEXT = json.dumps(BET)


def error_for(event):
    text = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
    with pytest.raises(MalformedEvent) as caught:
        parse_event(text.encode())
    return caught.value


@pytest.mark.parametrize(
    ("at", "ending"),
    [
        ("2026-03-01T20:01Z", "; the seconds are missing"),
        ("2026-03-01T20:01:00+0800", "; the offset needs a colon: write +08:00"),
        ("2026-03-01 20:01:00.123-0530", "; the offset needs a colon: write -05:30"),
        ("2026-03-01 20:01:00+08", "; the offset is too short: write +08:00"),
        ("2026-03-01 20:01:00 +08:00", "; the offset has a space before it: write +08:00"),
        ("2026-03-01T20:01:00+08:00[Asia/Macau]", "; the zone's name in brackets must be left off"),
        ("2026-03-01T20:01Z[UTC]", "missing, and the zone's name in brackets must be left off"),
        ("2026-03-01T20:01:00", "; the offset is missing, such as Z for UTC or +08:00"),
        ("2026-03-01 20:01:00 UTC", "with no zone's name"),
        ("2026-03-01T20:01:00,123Z", "; a fraction of a second follows a dot"),
        ("2026-03-01T8:01:00Z", "; the hour needs two digits"),
        ("2026-03-01", "; it is a date with no time"),
        ("2026-02-30T20:01:00Z", "; there is no such day or time"),
        ("1970-01-01T00:00:00Z", "; the year is out of range"),
        (1772395200000, "such as a Unix time, and not a date with a time"),
        ("2026-03-01\u202f20:01:00Z", "an invisible character, U+202F NARROW NO-BREAK SPACE"),
        ("2026-03-01T20:01:00\u221205:00", "the character U+2212 MINUS SIGN"),
    ],
)
def test_a_wrong_time_is_told_what_is_wrong_with_it(at, ending):
    error = error_for(BET | {"at": at})
    assert (error.field, str(error)[-len(ending) :]) == ("at", ending)


@pytest.mark.parametrize(
    ("event", "ending"),
    [
        (BET | {"amount": "1000"}, 'is "1000"; it is in quotes, which make it text'),
        (BET | {"v": "1"}, "it is in quotes, which make it text"),
        (BET | {"bet": "ante\u200b"}, "an invisible character, U+200B ZERO WIDTH SPACE"),
        (BET | {"bet": "ante "}, "it starts or ends with a space"),
        (BET | {"type": "bet_placed\xa0"}, "an invisible character, U+00A0 NO-BREAK SPACE"),
        (BET | {"pit": "main\u3164"}, "an invisible character, U+3164 HANGUL FILLER"),
        (BET | {"player": "a\xa0n\tn"}, "an invisible character, U+0009 TAB"),
        (DEAL | {"cards": ["10\xa0♥"]}, "an invisible character, U+00A0 NO-BREAK SPACE"),
        (DEAL | {"cards": ["\u0410s"]}, "the character U+0410 CYRILLIC CAPITAL LETTER A"),
        (TEXT.replace("amount", "amount\u2060"), "an invisible character, U+2060 WORD JOINER"),
        (TEXT.replace("type", "\u200etype"), "an invisible character, U+200E LEFT-TO-RIGHT MARK"),
        (TEXT.replace("ann", "安娜").replace(" 1000", "\xa01000"), "U+00A0 NO-BREAK SPACE"),
        (json.dumps(BET, indent=1).replace(' "debit', '\u3000"debit'), "U+3000 IDEOGRAPHIC SPACE"),
        (TEXT.replace("1000,", "1000，"), "there it has the character U+FF0C FULLWIDTH COMMA"),
        (TEXT.replace('"USD"', "“USD”"), "U+201C LEFT DOUBLE QUOTATION MARK"),
        (TEXT.replace("ann", "a\tnn"), "U+0009 TAB"),
        ("\ufeff" + TEXT, "U+FEFF ZERO WIDTH NO-BREAK SPACE"),
        (str(BET), "JSON takes double quotes, not single ones"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)  # fmt: skip
def test_a_mistake_that_is_hard_to_see_is_named(event, ending):
    assert str(error_for(event)).endswith(ending)


@pytest.mark.parametrize(
    "event",
    [
        BET | {"amount": "ten"},
        BET | {"bet": "底注"},
        BET | {"player": "\xa0" + "p" * 200},
        DEAL | {"cards": ["1♥\ufe0f"]},
        TEXT[:-1],
    ],
)
def test_no_hint_is_given_where_it_would_mislead(event):
    error = error_for(event)
    assert without_hint(error) == str(error)


def test_reasons_that_were_recorded_without_hints_raise_no_notice():
    folder = ROOT / "tests" / "vectors" / "malformed"
    ledger = folder / "an-event-that-breaks-its-schema-is-kept-and-counts-for-nothing.entries.jsonl"
    entries = [json.loads(line) for line in ledger.read_bytes().splitlines()]
    recorded = {}
    for entry in (entry for entry in entries if "reason" in entry):
        with pytest.raises(MalformedEvent) as raised:
            parse_unsigned_event(entry["text"].encode())
        recorded[entry["reason"]] = raised.value
    assert any(error.hint for error in recorded.values())
    assert [without_hint(error) for error in recorded.values()] == list(recorded)
    assert run("audit", "--ledger", ledger, "--json").json["notices"] == []
