"""Whatever Roundproof records, the second verifier decides in the same way."""

import lzma
from collections import Counter
from random import Random

import pytest

from tests.support.controls import ORIGIN, key, reviewed
from tests.support.forgery import exported
from tests.support.real_parts import ROOT
from tests.support.verifier import run_both
from tests.verifier.agreement.cases import audit_both
from tests.verifier.agreement.mutations import joined
from tests.verifier.agreement.nights import NIGHTS, everything, reached_by
from tests.verifier.agreement.odd_records import each_odd_value
from tests.verifier.agreement.recording import by_settle, by_worker

VECTORS, GOLDEN = ROOT / "tests" / "vectors", ROOT / "tests" / "golden"
(FULL_ROUND,) = VECTORS.glob("*/*.events.jsonl.xz")


def _name(path):
    return path.name.partition(".")[0]


@pytest.mark.parametrize("vector", sorted(VECTORS.glob("*/*.entries.jsonl")), ids=_name)
def test_a_vector(vector):
    only_its_end = _name(vector) == _name(FULL_ROUND)
    run_both("audit", vector, status=3 if only_its_end else 0)


def test_the_vector_of_a_full_round(tmp_path):
    lines = by_settle(Random(1), lzma.decompress(FULL_ROUND.read_bytes()).splitlines())
    assert reached_by(lines[-6:])["code round_full"]
    audit_both(tmp_path, joined(lines), status=0)


@pytest.mark.parametrize("engine", ["v1", "v2"])
def test_a_golden_export(engine):
    folder = GOLDEN / engine
    trust = "--checkpoint", folder / "checkpoint.note", "--trust", folder / "verifier.pub"
    run_both("audit", folder / "entries.jsonl", *trust, "--root", key(ORIGIN), status=0)


@pytest.mark.parametrize(
    "ledger",
    [*sorted(GOLDEN.glob("v*/*.sqlite")), GOLDEN / "release-2" / "embedded" / "ledger.sqlite.xz"],
    ids=lambda path: str(path.relative_to(GOLDEN)),
)
def test_the_export_of_a_golden_ledger_file(ledger, tmp_path):
    unpack = lzma.decompress if ledger.suffix == ".xz" else bytes
    (tmp_path / "ledger").write_bytes(unpack(ledger.read_bytes()))
    audit_both(tmp_path, joined(exported(tmp_path / "ledger")), status=0)


def test_the_golden_volumes_exported_under_their_policy(tmp_path):
    witnessed = GOLDEN / "release-2" / "witnessed"
    export = joined(exported(GOLDEN / "release-2" / "volumes"))
    audit_both(tmp_path, export, status=0)
    trust = "--checkpoint", witnessed / "checkpoint.note", "--policy", witnessed / "policy"
    (pit,) = audit_both(tmp_path, export, *trust, "--pit", "main", status=0).json["pits"]
    assert [each["name"] for each in pit["witnessed_by"]] == ["north", "south"]


def test_rough_nights_that_reach_every_code_warning_instruction_and_prize(tmp_path):
    random, reached = Random(1), Counter()
    for night in NIGHTS:
        lines = night(random, 9000)
        audit_both(tmp_path, joined(lines), status=0)
        reached += reached_by(lines)
    assert everything() - set(reached) == set()


def test_each_odd_value_in_the_fields_of_each_type_of_event(tmp_path):
    random, game = Random(1), reviewed()
    game.decide("flop", "fold")
    game.correct({1: "As Ks"})
    game.adjust_jackpot()
    game.void()
    controls = next(each for each in game.events if each["type"] == "controls_published")
    examples = {(each["type"], each["v"]): each for each in game.events}.values()
    values = each_odd_value(random, [controls], share=0) + each_odd_value(random, examples, 0.5)
    lines = by_worker(random, [(b"main", value) for value in values], roots=[key(ORIGIN)])
    audit_both(tmp_path, joined(lines), status=0)
    assert 0.5 < reached_by(lines)["code malformed"] / len(values) < 0.9
