"""Which of a location's checkpoints a policy believes."""

import shutil

import pytest

from tests.support.cases import settled
from tests.support.commands import run
from tests.support.play import Game
from tests.support.real_parts import ROOT
from tests.support.rewritten_volumes import Rewriter
from tests.support.verifier_on_volumes import agreed
from tests.support.volumes import Keyed
from tests.support.witnesses import ORIGIN, Cosigner, cosigned, policy_file

GOLDEN = ROOT / "tests/golden/release-2"
NORTH, SOUTH = Cosigner("north"), Cosigner("south")


class Witnessed(Keyed):
    def __init__(self, folder):
        super().__init__(folder)
        game = Game()
        for name in ("r1", "r2"):
            game.play(round=name)
        self.location = self._sealed(folder, game, "true")
        self.notes = self._notes(self.location)
        self.forked = self._notes(self._sealed(folder, game, "forked"))
        game.play(round="r3")
        self.longer = self._notes(self._sealed(folder, game, "longer"))
        self.policy = policy_file(
            folder / "policy", self.verifier, [NORTH, SOUTH], "--quorum", "all"
        )

    def _sealed(self, folder, game, name):
        options = *self.sealing(folder / name, 10), "--origin", ORIGIN
        run("archive", "--ledger", settled(folder, game.events, name), *options)
        return folder / name

    def _notes(self, location):
        pit = Rewriter(location, None, "main")
        return [pit.manifest(number + 1)["checkpoint"] for number in range(pit.count)]


@pytest.fixture(scope="module")
def witnessed(tmp_path_factory):
    return Witnessed(tmp_path_factory.mktemp("witnessed"))


def seen(note):
    return cosigned(note, NORTH, SOUTH)


CASES = {
    "none": (lambda _: [], "incomplete"),
    "the newest": (lambda it: [seen(it.notes[0]), seen(it.notes[-1])], "verified"),
    "an older one": (lambda it: [seen(it.notes[1]), cosigned(it.notes[-1], NORTH)], "verified"),
    "no quorum": (lambda it: [cosigned(it.notes[-1], SOUTH)], "incomplete"),
    "the 64th": (lambda it: [seen(it.notes[0]), *[it.notes[1]] * 63], "verified"),
    "the 65th": (lambda it: [seen(it.notes[0]), *[it.notes[1]] * 64], "incomplete"),
    "junk above": (lambda it: [seen(it.notes[0]), "junk"], "tampered"),
    "junk below": (lambda it: ["junk", seen(it.notes[0])], "verified"),
    "mailed": (lambda it: [seen(it.notes[0]).replace("\n", "\r\n")], "tampered"),
    "another pit's": (lambda it: [seen(it.notes[0]).replace("/main", "/west")], "tampered"),
    "a forged cosignature": (lambda it: [it.notes[0] + NORTH.line(it.notes[1])], "tampered"),
    "a fork": (lambda it: [seen(it.forked[1])], "tampered"),
    "a longer ledger": (lambda it: [seen(it.notes[0]), seen(it.longer[-1])], "incomplete"),
}


@pytest.mark.parametrize("case", CASES)
def test_notes_beside_the_volumes(witnessed, tmp_path, case):
    notes, verdict = CASES[case]
    (location := tmp_path / "volumes").mkdir()
    (location / "pits").symlink_to(witnessed.location / "pits")
    for number, note in enumerate(notes(witnessed), 70):
        path = location / f"cosigned/main/{number // 100:06}/{number:08}.note"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(note.encode())
    agreed(location, "--policy", witnessed.policy, verdict=verdict)
    agreed(location, "--trust", witnessed.verifier, verdict="verified")
    (given := tmp_path / "note").write_bytes(seen(witnessed.notes[1]).encode())
    agreed(location, "--policy", witnessed.policy, "--checkpoint", given, verdict="verified")


def test_a_cosigned_note_misses_a_volume_that_has_gone_without_trace(tmp_path):
    location = shutil.copytree(GOLDEN / "volumes", tmp_path / "volumes")
    shutil.rmtree(location / "watermarks")
    for path in list(location.glob("pits/main/*/00000005.*")):
        path.unlink()
    agreed(location, "--trust", GOLDEN / "witnessed/verifier.pub", verdict="verified")
    agreed(location, "--policy", GOLDEN / "witnessed/policy", verdict="incomplete")


def test_a_policy_with_no_quorum_believes_the_newest_manifest(witnessed, tmp_path):
    (policy := tmp_path / "policy").write_text("quorum none\n")
    agreed(
        witnessed.location, "--policy", policy, "--trust", witnessed.verifier, verdict="verified"
    )
