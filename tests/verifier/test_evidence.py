"""`roundproof-verify evidence` says what `roundproof verify` says. EVIDENCE_SEEDS=N tries more."""

import copy
import gzip
import json
import os
from random import Random

import pytest

from tests.support.chaos import disorderly
from tests.support.controlled_chaos import under_changing_controls
from tests.support.controls import Controlled, key, reviewed
from tests.support.evidence import KEY, Holder, owner, signed_note
from tests.support.held import held_refund, two_held_wins
from tests.support.play import Game
from tests.support.real_parts import ROOT
from tests.support.signed import Signed, disputed
from tests.support.verifier import run_both, run_verifier
from tests.support.witnesses import Cosigner, cosigned

GOLDEN = ROOT / "tests" / "golden"
SEEDS = range(int(os.environ.get("EVIDENCE_SEEDS", "3")))
ANN = "acme", "ann"


def both(evidence, *flags, status=None):
    raw = evidence if isinstance(evidence, bytes) else json.dumps(evidence).encode()
    return run_both("evidence", "-", *(flags or ("--trust", KEY)), stdin=raw, status=status)


def crossed():
    """Each refusal and warning that ann's own file cannot explain."""
    game = Controlled(rules={"progressive__p1_bp": {"straight": 1000}})
    game.open()
    game.ante("bo", 1, id="taken")
    game.ante("ann", 1)
    game.ante("ann", 2, id="taken")
    game.again(game.events[-1])
    game.adjust(5, id="taken")
    game.again(game.events[-1] | {"signatures": game.events[-1]["signatures"][:1]})
    game.ante("ann", 2)
    for player in ("ann", "bo"):
        game.bet("progressive", 100, player)
    game.close_betting()
    game.deal(2, "8h Td")
    game.deal("flop", "2c 7d 9h")
    game.deal(1, "8s Td")
    for player in ("ann", "bo"):
        game.bet("flop", 2000, player)
    game.deal_board()
    game.deal("dealer", "Kc 3d")
    game.close()
    game.correct({1: "8s Th"})
    game.close()
    game.correct({"dealer": "8s 3d"})
    return game


def odd_ends():
    """Ties, folds of each kind, a wheel, a prize that is made up, and a round that never opens."""
    game = Game(no_funds_at_river="fold", progressive__p1_bp={"pair": 1})
    game.play("2d 3h", "Ac Kc Qc Jc Tc", "2h 3s", round="tie", progressive=100, bonus=100)
    game.play("Ah 2d", "3c 4d 5h 5s Kd", round="wheel", dealer="9c 9d", progressive=100)
    game.play("Ah Ad", "Ac As 5h 6s Kd", round="topped", dealer="9c 9d", progressive=100)
    game.play(round="timeout", folds=True, bonus=500, progressive=100)
    game.open("folds")
    for seat, player in enumerate(("ann", "bo", "cy"), 1):
        game.ante(player, seat, currency="JPY")
    game.close_betting()
    for seat, hole in enumerate(("Ah Ad", "Kh Kd", "Qh Qd"), 1):
        game.deal(seat, hole)
    game.decide("flop", "fold")
    game.decide("flop", "no_funds", "bo")
    game.bet("flop", 2000, "cy", currency="JPY")
    game.deal("flop", "2c 7d 9h")
    game.deal("turn", "Js")
    game.decide("river", "no_funds", "cy")
    game.close()
    game.adjust(-5, "dee", "EUR")
    game.round = "never"
    game.ante(currency="XXX")
    return game


GAMES = {
    "disputed": disputed,
    "crossed": crossed,
    "odd ends": odd_ends,
    "reviewed": reviewed,
    "two holds": lambda: two_held_wins()[0],
    "held refund": lambda: held_refund()[0],
}


@pytest.fixture(scope="module")
def holders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ledgers")
    return {name: Holder.of(folder, game().events, name) for name, game in GAMES.items()}


@pytest.mark.parametrize("whose", ["round", "player"])
def test_golden_files(whose):
    for folder in ("v1", "v2", "release-2/witnessed"):
        file, trust = GOLDEN / folder / f"evidence-{whose}.json", GOLDEN / folder / "verifier.pub"
        run_both("evidence", file, "--trust", trust, status=0)
        run_both("evidence", file, "--trust", key("stranger"), status=3)
        run_both("evidence", file, status=2)
    report = run_both("evidence", file, "--policy", file.with_name("policy"), status=0).json
    assert [each["name"] for each in report["witnessed_by"]] == ["north", "south"]


def test_the_files_that_roundproof_writes(tmp_path):
    signed = Signed(tmp_path, crossed().events)
    for options in (), ("--operator", "acme", "--player", "ann"):
        run_both("evidence", signed.evidence(*options), "--trust", signed.verifier, status=0)


@pytest.mark.parametrize("name", GAMES)
def test_every_round_and_player(holders, name):
    for subject in holders[name].subjects():
        both(holders[name].evidence(*subject), status=0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("night", [disorderly, under_changing_controls])
def test_rough_nights_whole_and_cut(tmp_path, night, seed):
    holder, random = Holder.of(tmp_path, night(seed)[0].events), Random(seed)
    for subject in holder.subjects():
        both(holder.evidence(*subject), status=0)
        seqs = holder.seqs(*subject)
        both(holder.evidence(*subject, seqs[: random.randint(1, len(seqs))]))


@pytest.mark.parametrize("name", ["crossed", "two holds"])
@pytest.mark.parametrize("player", [None, ANN])
def test_a_file_cut_at_every_entry_or_lacking_any(holders, name, player):
    holder, statuses = holders[name], set()
    seqs = holder.seqs("r1", player)
    for end, seq in enumerate(seqs, 1):
        statuses.add(both(holder.evidence("r1", player, seqs[:end])).status)
        both(holder.evidence("r1", player, [each for each in seqs if each != seq]))
        if player:
            shorter = [it for it in seqs if it <= seq or not owner(holder.entries[it - 1])]
            both(holder.evidence("r1", player, shorter))
    assert {0, 3} <= statuses


def _paths(value, path=()):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for name, member in members:
        yield (*path, name)
        if isinstance(member, dict | list):
            yield from _paths(member, (*path, name))


_CODES = ["id_conflict", "seat_taken", "too_early", "duplicate_card", "not_authorised"]
_WORDS = [*_CODES, "duplicate", "refused"]


def mutated(value, path, random):
    value = place = copy.deepcopy(value)
    *parents, name = path
    for parent in parents:
        place = place[parent]
    old, way = place[name], random.random()
    if way < 0.1:
        del place[name]
    elif way < 0.3 or old is None:
        place[name] = random.choice([None, True, 0, 2, 3, 1.0, 2**63, "", [], {}, *_WORDS])
    elif isinstance(old, int):
        place[name] = old + random.choice([-2, -1, 1, 1, 2])
    elif isinstance(old, str):
        at = random.randrange(len(old) or 1)
        other = "1" if old[at : at + 1].isdigit() else "A"
        place[name] = old[:at] + other + old[at + 1 :] if way < 0.85 else random.choice(_WORDS)
    elif isinstance(old, list):
        place[name] = random.choice([old[::-1], old[1:], old[:-1], old + old[-1:]])
    else:
        place[name] = random.choice([dict(reversed(old.items())), old | {"more": 1}])
    return value


def _one_of_each(paths, kind_of, random):
    kinds = {}
    for path in paths:
        kinds.setdefault(kind_of(path), []).append(path)
    return [random.choice(each) for each in kinds.values()]


def _names(path):
    return tuple(name for name in path if isinstance(name, str))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_field_of_the_file_mutated(holders, seed):
    random = Random(seed)
    for name, player in ("two holds", ANN), ("disputed", None):
        evidence = holders[name].evidence("r1", player)
        for path in _one_of_each(_paths(evidence), lambda it: (_names(it), len(it)), random):
            both(mutated(evidence, path, random))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("player", [None, ANN])
def test_every_field_of_an_entry_forged_and_signed_again(holders, player, seed):
    holder = holders[["crossed", "disputed", "two holds"][seed % 3]]
    random, honest, verdicts = Random(seed), holder.evidence("r1", player), set()
    items = honest["rules"] + honest.get("controls", []) + honest["entries"]
    entries = {item["seq"]: holder.entries[item["seq"] - 1] for item in items}
    paths = [(seq, *path) for seq, entry in entries.items() for path in _paths(entry)]
    for seq, *path in _one_of_each(paths, lambda it: (entries[it[0]]["kind"], _names(it)), random):
        forged = holder.rewritten(seq, mutated(entries[seq], path, random))
        verdicts.add(both(forged.evidence("r1", player)).json["verdict"])
    assert {"mismatch", "tampered"} <= verdicts


@pytest.mark.parametrize(
    "changes",
    [
        *({"verdict": "refused", "code": code} for code in _CODES),
        {"verdict": "duplicate", "code": "id_conflict"},
        {"verdict": "duplicate", "type": "round_closed"},
        {"verdict": "accepted", "code": None},
        {"rules": None},
    ],
    ids=str,
)
def test_what_one_players_file_takes_from_the_record_forged(holders, changes):
    holder = holders["crossed"]
    for seq in 2, *holder.seqs("r1", ANN):
        if (entry := holder.entries[seq - 1])["kind"] == "event":
            both(holder.rewritten(seq, entry | changes).evidence("r1", ANN))


def test_a_forged_payment_shows_both_amounts_and_no_money(holders):
    holder = holders["disputed"]
    entry = copy.deepcopy(holder.entries[holder.seqs("r1", ANN)[-1] - 1])
    entry["instruction"]["amount"] += 1
    report = both(holder.rewritten(entry["seq"], entry).evidence("r1", ANN), status=1).json
    (finding,) = report["findings"]
    assert (finding["field"], finding["recorded"] - finding["recomputed"]) == (
        "instruction.amount",
        1,
    )
    assert (report["view"], report["instructions"]) == (None, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"round":', ' "round":'),
        ('"r1"', '"\\u00721"'),
        ('"v":1,"pit":"main"', '"pit":"main","v":1'),
        ('"v":1,', '"v":1,"v":1,'),
        ('"text":', '"warning":null,"text":'),
        ('"engine":1', '"engine":3'),
    ],
)
def test_an_entry_spelt_otherwise(holders, old, new):
    holder = holders["disputed"]
    for seq in 2, holder.seqs("r1")[3]:
        text = holder.bodies[seq - 1].decode().replace(old, new, 1) + "}"
        both(holder.rewritten(seq, text).evidence("r1"))


def test_files_that_are_damaged_or_encoded_otherwise(holders):
    text = json.dumps(holders["held refund"].evidence("r1"), ensure_ascii=False)
    raw, dash = text.encode(), text.encode().index("\u2014".encode())
    for encoding in "utf-8-sig", "utf-16", "utf-16-be", "utf-32":
        both(text.encode(encoding), status=0)
        both(text.encode(encoding)[:-301])
    for end in [*range(0, 125, 4), *range(dash, dash + 4), len(raw) - 1]:
        both(raw[:end])
    for old, new in [
        (b'"v": 2', b'"v": 3, "more": 1'),
        (b'"v": 2', b'"v": 1'),
        (b'"v": 2', b'"v": 2, "v": 2'),
        (b'"v": 2', b'"v": 2.0'),
        (b'"r1"', b'"\xff"'),
        (b'"r1"', b'"\\ud800"'),
        (b'"player": null', b'"player": ["acme", "ann"]'),
        (b'"player": null', b'"player": ' + b"[" * 100_000),
        (raw, raw + b"{}"),
        (raw, b"[" + raw + b"]"),
    ]:
        both(raw.replace(old, new, 1))
    evidence = holders["disputed"].evidence("r1")
    for changes in {"v": 2}, {"v": 2, "controls": []}, {"controls": []}, {"controls": None}:
        both(evidence | changes)


def test_a_file_of_another_kind_is_called_what_it_is():
    export, evidence = GOLDEN / "v2" / "entries.jsonl", GOLDEN / "v2" / "evidence-round.json"
    for raw, words in [
        (export.read_bytes(), "an export of a ledger"),
        (b"<!doctype html>", "a web page"),
        (gzip.compress(evidence.read_bytes()), "Unpack it"),
        (b"\r\n", "it is empty"),
        (b"```json\n" + evidence.read_bytes(), "not valid JSON"),
    ]:
        assert words in both(raw, status=2).err
    assert "`roundproof-verify evidence`" in run_verifier("audit", evidence, status=2).err


def test_a_checkpoint_cannot_be_so_long_that_checking_it_hangs(holders):
    holder = holders["disputed"]
    text = holder.note.partition("\n\n")[0] + "\n"
    room = 64 * 1024 - len(holder.note.encode()) - 1
    for length, status in (room, 0), (room + 1, 1):
        note = signed_note(f"{text}{'x' * length}\n")
        both(holder.evidence("r1") | {"checkpoint": note}, status=status)


def test_checkpoints_from_elsewhere(holders, tmp_path):
    holder, north = holders["disputed"], Cosigner("north")
    (tmp_path / "policy").write_text(f"witness north {north}\nquorum north\n")
    stdin = json.dumps(holder.evidence("r1")).encode()

    def check(*notes, status):
        flags = ["--trust", KEY, "--policy", tmp_path / "policy", "--json"]
        for number, note in enumerate(notes):
            (tmp_path / f"{number}.note").write_text(note, "utf-8")
            flags += ["--checkpoint", tmp_path / f"{number}.note"]
        return run_verifier("evidence", "-", *flags, stdin=stdin, status=status).json

    later, text = cosigned(holder.note, north), holder.note.partition("\n\n")[0] + "\n"
    other_size = holders["crossed"].note
    fork = holder.rewritten(3, holder.entries[2] | {"cause": 9}).note
    check(status=3)
    assert check(later, status=0)["witnessed_by"][0]["name"] == "north"
    check(f"{text}\n{north.line(holder.note)}", status=0)
    check(cosigned(signed_note(text + "more\n"), north), status=0)
    check(holder.note + north.line(fork), status=1)
    assert check(later, fork, status=1)["findings"][0]["field"] == "root"
    check(later, signed_note(fork.partition("\n\n")[0] + "\n", "stranger"), status=3)
    check(cosigned(other_size, north), status=3)
    assert check(later, other_size, status=3)["view"] is None
    (notice,) = check(later, cosigned(other_size, north), status=0)["notices"]
    assert "could not be used" in notice["notice"]


def test_the_text_tells_the_cards_and_the_money_and_warns_first(holders):
    def printed(evidence, trust=KEY, status=0):
        stdin = json.dumps(evidence).encode()
        return run_verifier("evidence", "-", "--trust", trust, stdin=stdin, status=status).out

    holder = holders["two holds"]
    whole = printed(holder.evidence("r1"))
    for words in "Ah Ad", "staked USD 35.00", "USD 170.00, released", "Verdict: verified":
        assert words in whole
    assert "ends early" not in whole
    assert printed(holder.evidence("r1", None, holder.seqs("r1")[:5])).startswith("This file ends")
    assert "USD" not in printed(holder.evidence("r1"), key("stranger"), status=3)
    assert "1,000 minor units of XXX" in printed(holders["odd ends"].evidence("never"))


def test_the_text_tells_what_a_correction_asked_for_and_whose_signatures_count(tmp_path):
    game = Controlled()
    game.play()
    game.correct({1: "Ah As"}, by=["stranger"])
    stdin = json.dumps(Holder.of(tmp_path, game.events).evidence("r1")).encode()
    printed = run_verifier("evidence", "-", "--trust", KEY, stdin=stdin).out
    assert "seat 1 to Ah As, REFUSED (not_authorised), with no signature that counts" in printed
