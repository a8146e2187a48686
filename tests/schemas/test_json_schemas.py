import json
import subprocess

import pytest
from jsonschema import Draft202012Validator
from pydantic import TypeAdapter

from roundproof import MalformedEvent
from roundproof.models import EventEntry, parse_event
from roundproof_schemas.entry_models import Entry
from roundproof_schemas.json_schemas import schema_files
from roundproof_schemas.wallet import Instruction
from tests.support.cases import CASES, CONTROLS_CASES, events_of
from tests.support.chaos import disorderly
from tests.support.commands import run
from tests.support.controls import Controlled, controls, key, officers, reviewed, sign
from tests.support.ledger_play import LedgerGame
from tests.support.real_parts import ROOT
from tests.support.release_1 import COMMIT

FOLDER = ROOT / "schemas" / "json"
ANNOTATIONS = {"description", "title", "discriminator"}


def validator(name):
    return Draft202012Validator(json.loads((FOLDER / f"{name}.schema.json").read_text()))


def test_the_committed_schemas_are_current():
    committed = {path.name: path.read_text() for path in FOLDER.glob("*.schema.json")}
    assert committed == schema_files(), "run `make schemas`"


def test_what_goes_in_and_comes_out_fits_the_schemas_and_has_no_field_that_they_lack():
    game = LedgerGame.of(disorderly(3, steps=120)[0].events)
    events, entries, models = validator("event"), validator("entry"), TypeAdapter(Entry)
    for event in game.events:
        events.validate(event)
    for _, data in game.store.entries("main"):
        entries.validate(json.loads(data))
        entry = models.validate_json(data)
        assert entry.model_extra == {}
        if entry.kind == "instruction":
            assert entry.instruction.model_dump_json().encode() in data
    validator("meter").validate(game.store.meter(game.store.head("main")))


def test_a_wallet_can_read_new_kinds_and_fields():
    _, results = disorderly(3)
    known = next(each for result in results for each in result.paid)
    assert Instruction.model_validate(known | {"kind": "gift", "note": 1}).kind == "gift"


@pytest.mark.parametrize("case", CASES + CONTROLS_CASES)
@pytest.mark.slow
def test_an_acceptance_case_fits_the_schemas(case, tmp_path):
    events, entries, instructions = map(validator, ("event", "entry", "instruction"))
    for event in map(json.loads, events_of(case).read_text().splitlines()):
        events.validate(event)
        if "controls" in event:
            validator("controls").validate(event["controls"])
    run("settle", events_of(case), "--ledger", tmp_path / "ledger")
    for entry in run("export", "entries", "--ledger", tmp_path / "ledger").lines:
        entries.validate(entry)
        assert TypeAdapter(Entry).validate_python(entry).model_extra == {}
        if "instruction" in entry:
            instructions.validate(entry["instruction"])


def test_the_public_models_give_back_what_either_engine_wrote():
    game, engines = LedgerGame.of(reviewed().events), set()
    for _, data in game.store.entries("main"):
        written = json.loads(data)
        engines.add((written["kind"], written["engine"]))
        if written["kind"] == "instruction":
            instruction = Instruction.model_validate(written["instruction"])
            assert instruction.model_extra == {}
            assert instruction.model_dump_json().encode() in data
            assert Instruction(**instruction.model_dump()).model_dump_json().encode() in data
            assert instruction.withheld == written["instruction"].get("withheld", 0)
        elif written["kind"] == "event":
            entry = EventEntry.model_validate_json(data)
            assert json.loads(entry.model_dump_json(exclude_unset=True)) == written
            assert ("controls" in entry.model_dump()) == ("controls" in written)
    assert engines >= {(kind, number) for kind in ("event", "instruction") for number in (1, 2)}
    assert "withheld" in Instruction.model_json_schema(mode="serialization")["properties"]


def test_the_schema_refuses_the_malformed_cases_that_need_no_cryptography_or_counting():
    lines = (ROOT / "tests/acceptance/controls/malformed.jsonl").read_text().splitlines()
    events = validator("event")
    assert {each["id"] for each in map(json.loads, lines) if not events.is_valid(each)} == {
        "no-signatures",
        "fraction-in-meta",
        "integer-too-large-in-meta",
        "version-2-of-a-type-that-has-none",
    }


def people(count):
    return [f"p{number}" for number in range(count)]


def with_controls(**settings):
    return {"controls": controls(**settings)}


@pytest.mark.parametrize(
    ("change", "signers", "is_well_formed"),
    [
        *(({}, count, 1 <= count <= 8) for count in (0, 1, 8, 9)),
        *((with_controls(officers=officers(*people(n))), 2, 1 < n < 101) for n in (1, 2, 100, 101)),
        *(
            (with_controls(table_keys={"T1": [*map(key, people(n))]}), 2, 1 <= n <= 4)
            for n in (0, 1, 4, 5)
        ),
        (with_controls(officers=officers("kim", "lee", "kim")), 2, False),
        (with_controls(table_keys={"T1": [key("t"), key("t")]}), 2, False),
        (with_controls(table_keys={"": [key("t")]}), 2, False),
        (with_controls(table_keys={}, tables=[], operators=["a", "a", 7], hold_from={}), 2, True),
        (with_controls(hold_from={"USD": 2**53 - 1, "人民币": 1}), 2, True),
        (with_controls(hold_from={"usd": 1}), 2, False),
        (with_controls(hold_from={"": 1}), 2, False),
        (with_controls(hold_from={"USD": 0}), 2, False),
        ({"meta": {"a": [{"b": [1 - 2**53, None, True, "1.5"]}]}}, 2, True),
        ({"meta": {"a": [{"b": [0.5]}]}}, 2, False),
        ({"origin": "my casino"}, 2, False),
        ({"under": None}, 2, False),
        ({"deals": []}, 2, False),
        ({"v": 1}, 2, False),
    ],
)
def test_the_schema_draws_each_line_where_the_parser_does(change, signers, is_well_formed):
    event = sign(Controlled().events[-1] | change, *people(signers))
    try:
        is_parsed = bool(parse_event(json.dumps(event).encode()))
    except MalformedEvent:
        is_parsed = False
    assert (validator("event").is_valid(event), is_parsed) == (is_well_formed, is_well_formed)
    if "controls" in change:
        assert validator("controls").is_valid(event["controls"]) == is_well_formed


def narrowings(old, new, path=""):
    """Every difference, other than one more definition, optional field or alternative."""
    name = path.rpartition("/")[2]
    if name in ("enum", "oneOf"):
        yield from (f"{path} lost {each}" for each in old if each not in new)
    elif isinstance(old, dict) and isinstance(new, dict):
        names = old.keys() if name in ("$defs", "properties") else (old | new).keys() - ANNOTATIONS
        for each in names:
            yield from narrowings(old.get(each), new.get(each), f"{path}/{each}")
    elif name == "anyOf" and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from narrowings(*pair, f"{path}/{number}")
    elif old != new:
        yield path


@pytest.mark.parametrize("name", ["event", "entry", "instruction", "meter", "rules"])
def test_release_1_s_schemas_have_only_grown(name):
    show = ["git", "show", f"{COMMIT}:schemas/json/{name}.schema.json"]
    released = subprocess.run(show, cwd=ROOT, capture_output=True)
    if released.returncode:
        pytest.skip(f"commit {COMMIT} is not here: clone the repository with its history")
    old, new = json.loads(released.stdout), validator(name).schema
    assert list(narrowings(old, new)) == []
    assert list(narrowings(old, new | {"required": ["more"]})) == ["/required"]
    # A document that fitted one of release 1's alternatives must not fit a new one as well.
    for added in (each for each in new.get("oneOf", ()) if each not in old["oneOf"]):
        assert new["$defs"][added["$ref"].rpartition("/")[2]]["properties"]["v"]["minimum"] == 2
