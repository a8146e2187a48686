"""Entries that were changed by somebody who has the key."""

import json
from random import Random

import pytest

from tests.support.cases import settled
from tests.support.commands import run
from tests.support.forged_volumes import changed, file_of, lines_of, overpaid, volumes_of
from tests.support.forgery import sealed
from tests.support.play import Game
from tests.support.rewritten_volumes import ENTRIES, INDEX, MANIFEST, Rewriter, bomb, frame
from tests.support.verifier import run_verifier, without_sentences
from tests.support.verifier_on_volumes import agreed
from tests.support.volumes import Keyed


def text(lines):
    return b"".join(line + b"\n" for line in lines)


def sealed_properly(lines, shelved, folder):
    location = volumes_of(file_of(lines, folder / "forged"), shelved.key, folder / "v", 80)
    return Rewriter(location, shelved.key)


def change_line(pit, volume, /, **changes):
    """Its fifth entry is changed and hashed again, and nothing else is."""
    lines, secret = pit.lines(volume), bytes.fromhex(json.loads(pit.lines(1)[0])["secret"])
    lines[4] = sealed(json.loads(lines[4]) | changes, secret)
    pit.replace_lines(volume, lines)


@pytest.fixture
def forged(shelved, tmp_path):
    """With too large a payment in volume 2."""
    return sealed_properly(overpaid(lines_of(shelved.ledger), after=85)[0], shelved, tmp_path)


def test_a_wrong_payment_that_was_sealed_properly(shelved, forged):
    flags = "--trust", shelved.verifier
    report = agreed(forged.location, *flags, verdict="mismatch", naming=[forged.path(2, ENTRIES)])
    assert report["findings"][0]["field"] == "instruction.amount"


@pytest.mark.parametrize(
    ("volume", "ending"), [(1, INDEX), (1, MANIFEST), (2, MANIFEST), (4, ENTRIES)]
)
def test_a_wrong_payment_is_found_beside_a_lost_file(forged, volume, ending):
    forged.path(volume, ending).unlink()
    assert "instruction.amount" in str(agreed(forged.location, verdict="tampered"))


def test_a_wrong_payment_is_found_behind_a_newer_manifest(forged):
    for volume in (3, 2, 1):
        forged.change_manifest(volume, format=2)
        agreed(forged.location, verdict="mismatch", in_detail=volume == 3)


def test_hashes_are_still_checked_after_a_wrong_payment(forged):
    lines = forged.lines(4)
    forged.replace_lines(4, [lines[0].replace(b'"seq"', b' "seq"'), *lines[1:]])
    agreed(forged.location, verdict="tampered", naming=[forged.path(4, ENTRIES)])


@pytest.mark.parametrize("seed", range(6))
def test_any_field_that_was_changed_and_sealed_properly(shelved, tmp_path, seed):
    random, lines = Random(seed), lines_of(shelved.ledger)

    def change(entry):
        its = entry.get("instruction", entry)
        names = {"staked", "rules", "controls", "players", "seed", "prev_table", "round_rules"}
        its[random.choice(sorted(name for name in names if its.get(name)))] += 1

    forged = sealed_properly(
        changed(lines, random.randrange(9, len(lines)), change), shelved, tmp_path
    )
    first = run("audit", "--ledger", forged.location, "--json", status=1).json
    second = run_verifier("audit", forged.location, "--json", status=1).json
    # Roundproof goes on from the wrong entry, and may find more.
    assert second["verdict"] == "mismatch"
    assert without_sentences(second["findings"][0]) == without_sentences(first["findings"][0])


def test_a_round_that_is_played_again_as_if_new(shelved, tmp_path):
    game = Game()
    for name in ("r1", "r2", "r3", "r4"):
        game.play(round=name)
    game.open("r5")
    *lines, last = lines_of(settled(tmp_path, game.events), "main")
    again = sealed(
        json.loads(last.replace(b"r5", b"r1")), bytes.fromhex(json.loads(lines[0])["secret"])
    )
    forged = volumes_of(file_of([*lines, again], tmp_path / "f"), shelved.key, tmp_path / "v", 10)
    agreed(forged, verdict="mismatch")


@pytest.mark.parametrize("volume", [1, -1])
@pytest.mark.parametrize(
    ("changes", "verdict"),
    [({"engine": 3}, "incomplete"), ({"more": 1}, "mismatch"), ({"pit": "other"}, "tampered")],
)
def test_an_entry_that_was_hashed_again(pit, volume, changes, verdict):
    change_line(pit, volume, **changes)
    agreed(pit.location, verdict=verdict, naming=[pit.path(volume, ENTRIES)])


FILES = {
    "edited": lambda lines: frame(text(lines).replace(b'"accepted"', b'"refused"', 1)),
    "out of order": lambda lines: frame(text([lines[1], lines[0], *lines[2:]])),
    "a line too few": lambda lines: frame(text(lines[:-1])),
    "a line too many": lambda lines: frame(text([*lines, lines[-1]])),
    "no entry": lambda lines: frame(text([*lines[:-1], b""])),
    "CRLF": lambda lines: frame(text(lines).replace(b"\n", b"\r\n")),
    "no last line feed": lambda lines: frame(text(lines)[:-1]),
    "a line in two frames": lambda lines: frame(text(lines)[:9]) + frame(text(lines)[9:]),
    "an empty frame": lambda lines: frame(b"") + frame(text(lines)),
    "a skippable frame": lambda lines: frame(text(lines)) + b"\x50\x2a\x4d\x18\0\0\0\0",
    "no stated size": lambda lines: frame(text(lines), states_size=False),
    "more after": lambda lines: frame(text(lines)) + b"\0",
    "cut": lambda lines: frame(text(lines))[:-1],
    "empty": lambda _: b"",
    "not packed": text,
    "other blocks than the index has": lambda lines: frame(text(lines)),
    "a bomb": lambda _: bomb(100_000),
}


@pytest.mark.parametrize("file", FILES)
def test_a_signed_entries_file_that_is_wrong(pit, file):
    pit.replace(2, ENTRIES, FILES[file](pit.lines(2)))
    agreed(pit.location, verdict="tampered", naming=[pit.path(2, "")])


def test_a_checkpoint_of_other_entries(shelved, pit, forged):
    pit.change_manifest(-1, checkpoint=forged.manifest(-1)["checkpoint"])
    agreed(pit.location, verdict="tampered")


def test_a_history_that_was_written_again_does_not_fit_an_older_checkpoint(shelved, tmp_path):
    game, note = Game(), tmp_path / "note"
    game.play()
    one, other = (settled(tmp_path, game.events, name) for name in ("one", "other"))
    note.write_bytes(run("checkpoint", "--ledger", one, "--pit", "main", "--key", shelved.key).raw)
    location = volumes_of(other, shelved.key, tmp_path / "v", 5)
    agreed(location, "--trust", shelved.verifier, "--checkpoint", note, verdict="tampered")


def test_controls_that_the_root_did_not_sign(pit, tmp_path):
    agreed(pit.location, "--root", Keyed(tmp_path, "root.example").verifier, verdict="mismatch")
