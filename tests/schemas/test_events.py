import json
from random import Random

import pytest

from roundproof_schemas import parsing
from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.fields import utc_text
from roundproof_schemas.parsing import event_bytes, parse_event
from roundproof_schemas.rules import Rules
from tests.support.cases import simulated
from tests.support.play import APPROVAL, rules
from tests.support.real_parts import ROOT

BASE = {"v": 1, "id": "e", "pit": "main", "at": "2026-03-01T20:00:00Z"}
DEAL = BASE | {"type": "cards_dealt", "round": "r", "to": "turn", "cards": ["Th"]}
BET = BASE | {"type": "bet_placed", "round": "r", "operator": "o", "player": "p", "bet": "ante"}
BET |= {"amount": 100, "currency": "USD", "debit": "d"}


def parse(fields):
    return parse_event(json.dumps(fields).encode())


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


@pytest.mark.parametrize("card", ["Th", "th", "TH", "10h", "10 ♥", "T♥", "t ♥\ufe0f"])
def test_every_spelling_of_a_card_is_one_card(card):
    assert parse(DEAL | {"cards": [card]}).cards == ("Th",)


def test_an_integer_id_is_its_text_and_null_is_absent():
    event = parse(BET | {"round": 7, "seat": None, "meta": {"kept": None}})
    assert (event.round, event.seat, event.meta) == ("7", None, {"kept": None})


def test_times_are_written_in_utc():
    event = parse(BET | {"at": "2026-03-02t04:00:00.5+08:00"})
    assert utc_text(event.at) == "2026-03-01T20:00:00.500000Z"


def test_sixteen_levels_are_allowed():
    assert parse(BET | {"meta": nested(15)}).meta


def test_a_model_goes_to_the_wire_and_back():
    event = parse(BASE | APPROVAL | {"type": "rules_published", "rules": rules()})
    assert parse_event(event_bytes(event)) == event


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        *((BET | {"amount": amount}, "amount") for amount in (0, 10**12 + 1, 1.0, "100", True)),
        *((BET | {"v": version}, "v") for version in (2, True, "1")),
        *((BET | {"player": name}, "player") for name in ("", "a\n", "x" * 129, "\x85", 1.5, True)),
        *((BET | {"pit": pit}, "pit") for pit in ("a b", "a:1", "main\n", "x" * 65)),
        *(
            (BET | {"at": at}, "at")
            for at in (
                "2026-03-01T20:00:00",
                "0001-01-01T00:00:00+14:00",
                "2200-01-01T00:00:00Z",
                5,
            )
        ),
        (BET | {"meta": nested(16)}, "meta"),
        (BET | {"meta": []}, "meta"),
        (BET | {"type": ["bet_placed"]}, "type"),
        (BET | {"debit": None}, "debit"),
        (DEAL | {"seat": 1}, "seat"),
        (DEAL | {"to": "seat", "cards": ["2c", "3c"]}, "seat"),
        (DEAL | {"cards": ["2c", "3c"]}, "cards"),
        (DEAL | {"cards": ["1c"]}, "cards.0"),
    ],
)
def test_a_malformed_event_names_its_field(fields, field):
    with pytest.raises(MalformedEvent) as caught:
        parse(fields)
    assert caught.value.field == field


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"progressive__p1_bp": {"flush": 500, "royal_flush": 500}}, "must pay more"),
        ({"progressive__meter_bp": 9900}, "more than 10000"),
        ({"progressive__ceiling": 5}, "under the seed"),
        ({"bonus__pays": {"aa": 5001}}, "5000"),
        ({"limits__ante_min": 10**6}, "over ante_max"),
        ({"currencies__JPY__multiplier": "0.1"}, "converts to 0 in JPY"),
        ({"currencies__USD__multiplier": "2"}, "multiplier of 1"),
        ({"currencies__EUR__multiplier": 0.9}, "in quotes"),
        ({"seats": 10}, "9"),
        ({"tie": None}, "missing"),
    ],
)
def test_rules_that_do_not_hold_together_are_malformed(changes, cause):
    with pytest.raises(MalformedEvent, match=cause):
        parse(BASE | APPROVAL | {"type": "rules_published", "rules": rules(**changes)})


def test_the_default_rules_are_those_of_the_acceptance_cases():
    assert Rules.default().model_dump() == json.loads(
        (ROOT / "tests/acceptance/rules.json").read_text()
    )


def test_the_quick_parser_accepts_only_what_the_careful_one_does():
    random, quick = Random(1), 0
    pieces = [
        b'"v":1,',
        b'"amount" :5,',
        b'"seat":null,',
        b'"meta":{},',
        b'"meta":{"a":NaN},',
        b":",
    ]
    pieces += [b".0", b"e2", b"\\u003a", b"\xff", b"-", b" ", b'"', b"0", b"true", b""]
    for text in simulated(6) * 60:
        at = random.choice([1, random.randrange(len(text))])
        changed = text[:at] + random.choice(pieces) + text[at + random.randrange(2) :]
        if event := parsing._parse_plain(changed):
            quick += 1
            assert event.__dict__ == parsing._parse_any_version(changed).__dict__
    assert quick > 1000
