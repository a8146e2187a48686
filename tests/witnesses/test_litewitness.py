"""Against a witness that others wrote."""

import shutil

import pytest

from roundproof_ledger.volumes.volumes import Volumes
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.signed import disputed
from tests.support.volumes import Keyed
from tests.support.witnesses import ORIGIN, policy_file

PITS = "main", "west"


class Studio(Keyed):
    def __init__(self, folder, witnesses, *options):
        super().__init__(folder)
        self.folder, self.games = folder, list(map(disputed, PITS))
        self.policy = policy_file(folder / "policy", self.verifier, witnesses, *options, pits=PITS)
        self.witnessed = "--origin", ORIGIN, "--policy", self.policy
        self.ledger, self.location = self.settle(), folder / "volumes"
        for witness in witnesses:
            witness.learn(self.policy)

    def settle(self, name="night"):
        return settled(self.folder, [event for game in self.games for event in game.events], name)

    def play(self, round_id):
        for game in self.games:
            game.play(round=round_id)
        self.settle()

    def archive(self, ledger=None, location=None, status=0):
        sealing = self.sealing(location or self.location, 20)
        return run(
            "archive", "--ledger", ledger or self.ledger, *sealing, *self.witnessed, status=status
        )

    def checkpoint(self, *options, ledger=None, status=0):
        signing = "--pit", "main", "--key", self.key, *self.witnessed, *options
        return run("checkpoint", "--ledger", ledger or self.ledger, *signing, status=status)

    def audit(self, *options, place=None, status=0):
        believing = "--policy", self.policy, "--json", *options
        return run("audit", "--ledger", place or self.location, *believing, status=status).json


@pytest.fixture
def witness(start_witness):
    return start_witness("north")


@pytest.fixture
def studio(tmp_path, witness):
    return Studio(tmp_path, [witness])


def test_volumes_keep_cosignatures_as_the_ledger_grows(studio, witness, tmp_path):
    for round_id in ("a", "b", "c"):
        studio.play(round_id)
        assert "has its quorum: 2 of 2." in studio.archive().out
        for pit in studio.audit()["pits"]:
            assert pit["not_covered"] == 0
            assert [each["key"] for each in pit["witnessed_by"]] == [witness.name]
    under_policy = "--pit", "west", "--ledger", studio.location, "--policy", studio.policy
    assert witness.name in run("replay", "r1", *under_policy).out
    run("evidence", "c", *under_policy, "--out", tmp_path / "c.json")
    assert witness.name in run("verify", tmp_path / "c.json", "--policy", studio.policy).out
    run("audit", "--ledger", studio.location, "--trust", studio.verifier)
    run("reindex", "--ledger", studio.location, "--out", tmp_path / "copy")
    studio.audit(place=tmp_path / "copy")


def test_a_ledger_written_again_under_the_real_key_is_not_cosigned(studio, tmp_path):
    studio.archive()
    seen = tmp_path / "seen.note"
    seen.write_bytes(
        run(
            "checkpoint", "--ledger", studio.location, "--pit", "main", "--policy", studio.policy
        ).raw
    )
    for name in ("as-long", "longer"):
        forged, location = studio.settle(name), tmp_path / name
        refused = studio.archive(forged, location, status=1)
        assert "ALARM witness_saw_fork" in refused.err
        assert "has its quorum: 0 of 2." in refused.out
        assert not (location / "cosigned").exists()
        assert "Two histories" in studio.checkpoint(ledger=forged, status=1).err
        run("audit", "--ledger", location, "--trust", studio.verifier)
        assert studio.audit(place=location, status=3)["verdict"] == "incomplete"
        assert studio.audit("--checkpoint", seen, place=location, status=1)["verdict"] == "tampered"
        shutil.copytree(studio.location / "cosigned", location / "cosigned")
        assert studio.audit(place=location, status=1)["verdict"] == "tampered"
        studio.play(f"after-{name}")
    assert "ALARM" not in studio.archive().err


def test_a_witness_that_is_ahead_is_no_fork(studio, tmp_path):
    older = shutil.copy(studio.ledger, tmp_path / "older.ledger")
    studio.play("a")
    studio.archive()
    behind = studio.archive(older, tmp_path / "behind")
    assert "ALARM quorum_lost" in behind.err
    assert "another archiver is ahead, or entries were lost" in behind.err
    assert "witness_saw_fork" not in behind.err
    assert "ALARM" not in studio.archive(location=tmp_path / "behind").err


def test_a_witness_that_is_away_holds_up_no_volume(studio, witness):
    studio.archive()
    witness.stop()
    studio.play("a")
    assert "is away: it could not be reached" in studio.archive().err
    assert all(pit["not_covered"] for pit in studio.audit()["pits"])
    assert "lacks its quorum" in studio.checkpoint("--store", status=3).err
    witness.start()
    studio.archive()
    assert not any(pit["not_covered"] for pit in studio.audit()["pits"])


def test_a_quorum_does_without_a_witness_that_does_not_know_the_log(tmp_path, start_witness):
    north, south = start_witness("north"), start_witness("south")
    studio = Studio(tmp_path, [north])
    policy_file(studio.policy, studio.verifier, [south, north], "--quorum", "any", pits=PITS)
    archived = studio.archive()
    assert "ALARM" not in archived.err
    assert "south does not know this log" in archived.err
    south.learn(studio.policy)
    assert len(studio.checkpoint("--store").out.split("\u2014")) == 4
    assert len(studio.audit("--pit", "main", place=studio.ledger)["pits"][0]["witnessed_by"]) == 2


def test_a_new_pit_is_added_without_spoiling_the_others(studio, witness):
    policy_file(studio.policy, studio.verifier, [witness], pits=(*PITS, "east"))
    witness.learn(studio.policy)
    studio.games.append(disputed("east"))
    studio.settle()
    assert "has its quorum: 3 of 3." in studio.archive().out


def test_volumes_from_before_the_origin_go_on_under_it(studio):
    run("archive", "--ledger", studio.ledger, *studio.sealing(studio.location, 20))
    assert studio.audit(status=3)["verdict"] == "incomplete"
    studio.archive()
    assert studio.audit()["verdict"] == "verified"


def test_a_daily_audit_goes_from_one_cosigned_checkpoint_to_the_next(studio, tmp_path):
    notes = []
    for day in ("monday", "tuesday"):
        studio.play(day)
        studio.archive()
        notes.append(tmp_path / day)
        asked = "--ledger", studio.location, "--pit", "main", "--policy", studio.policy
        notes[-1].write_bytes(run("checkpoint", *asked).raw)
    (pit,) = studio.audit("--pit", "main", "--since", notes[0], "--checkpoint", notes[1])["pits"]
    assert pit["covered"] == pit["entries"] > 0
    assert pit["witnessed_by"]


def test_a_cosigned_checkpoint_shows_that_volumes_were_removed(studio):
    studio.archive()
    newest = Volumes.at(studio.location).highest("main")
    for path in studio.location.glob(f"pits/main/*/{newest:08}.*"):
        path.unlink()
    (finding,) = studio.audit(status=3)["findings"]
    assert "its end is cut off" in finding["problem"]


def test_a_damaged_note_is_named_and_the_next_run_mends_it(studio):
    studio.archive()
    (note,) = studio.location.glob("cosigned/main/*/*.note")
    note.write_bytes(note.read_bytes()[:40])
    assert str(note) in studio.audit(status=1)["findings"][0]["problem"]
    studio.archive()
    studio.audit()
