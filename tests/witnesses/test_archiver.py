"""An archiver on a real broker, with real witnesses."""

import socket

import pytest

from roundproof_sandbox.processes import stop
from tests.support.archiving import Archiving
from tests.support.cases import as_bytes
from tests.support.commands import run, wait_for
from tests.support.signed import disputed
from tests.support.witnesses import ORIGIN, Cosigner, policy_file

PITS = "main", "west"


class Witnessed(Archiving):
    def __init__(self, site, witnesses, *options, others=()):
        super().__init__(site, site.folder / "volumes")
        listed = [*witnesses, *others]
        self.policy = policy_file(
            site.folder / "policy", self.verifier, listed, *options, pits=PITS
        )
        self.games = list(map(disputed, PITS))
        for witness in witnesses:
            witness.learn(self.policy)
        site.start()

    def options(self):
        return *super().options(), "--origin", ORIGIN, "--policy", self.policy

    def play_round(self, round_id):
        for game in self.games:
            game.play(round=round_id)
            self.play(as_bytes(game.events))

    def is_witnessed(self, round_id, place=None):
        asked = "--ledger", place or self.ledger, "--policy", self.policy
        return not any(
            run("replay", round_id, "--pit", pit, *asked, status=None).status for pit in PITS
        )

    def wait_for_log(self, words):
        wait_for(lambda: words in self.log.read_text(), words)


@pytest.fixture
def witness(start_witness):
    return start_witness("north")


def test_one_run_leaves_the_archive_and_the_volumes_cosigned(site, witness):
    archiving = Witnessed(site, [witness])
    site.send(b"no event", 1, key=None)
    archiving.play_round("a")
    assert "cosigned" not in run(*Archiving.options(archiving)).err  # As before witnesses.
    for round_id in ("a", "b"):
        assert "has its quorum: 2 of 2." in run(*archiving.options()).out
        for place in (archiving.ledger, archiving.location):
            report = run("audit", "--ledger", place, "--policy", archiving.policy, "--json").json
            assert [pit["pit"] for pit in report["pits"] if pit["not_covered"]] == ["stray:1"]
            assert archiving.is_witnessed(round_id, place)
        assert witness.name in run("checkpoint", "--ledger", archiving.ledger, "--pit", "main").out
        archiving.play_round("b" if round_id == "a" else "c")
    run(*archiving.options())
    notes = sorted(archiving.location.glob("cosigned/*/*/*"))
    witness.stop()
    assert "ALARM" not in run(*archiving.options()).err
    assert sorted(archiving.location.glob("cosigned/*/*/*")) == notes
    assert "Nothing more is cosigned" in run(*Archiving.options(archiving)).err


def test_a_new_key_goes_on_from_the_old_ones_cosignatures(site, witness):
    archiving = Witnessed(site, [witness])
    archiving.play_round("a")
    run(*archiving.options())
    old, archiving.key = archiving.verifier, site.folder / "new.key"
    new = run("keygen", "--name", "audit.example", "--out", archiving.key).out.strip()
    witness.learn(policy_file(archiving.policy, new, [witness], pits=PITS))
    assert "2 of 2" in run(*archiving.options(), "--trust", old).out
    assert archiving.is_witnessed("a")


def test_a_lost_quorum_raises_an_alarm_and_holds_up_nothing(site, witness):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        never_answers = f"{Cosigner('south')} http://127.0.0.1:{silent.getsockname()[1]}"
        archiving = Witnessed(site, [witness], "--quorum", "any", others=[never_answers])
        archiver = archiving.follow("--volume-seconds", 0)
        try:
            archiving.play_round("a")
            wait_for(lambda: archiving.is_witnessed("a", archiving.location), "cosigned volumes")
            witness.stop()
            archiving.play_round("b")
            wait_for(lambda: archiving.holds_all(archiving.location), "the next volumes")
            archiving.wait_for_log("ALARM quorum_lost")
            assert archiving.is_witnessed("a")
            assert not archiving.is_witnessed("b")
            witness.start()
            archiving.wait_for_log("has its quorum of witnesses again")
            for place in (archiving.ledger, archiving.location):
                wait_for(lambda place=place: archiving.is_witnessed("b", place), "cosignatures")
        finally:
            stop(archiver)
    assert "witness_saw_fork" not in archiving.log.read_text()
    site.judge()


def test_a_fork_raises_an_alarm_and_the_archiver_goes_on(site, witness, tmp_path):
    archiving = Witnessed(site, [witness])
    other = tmp_path / "other.ledger"
    run("settle", "-", "--ledger", other, stdin=b"\n".join(as_bytes(disputed().events[:9])))
    signing = "--key", archiving.key, "--origin", ORIGIN, "--policy", archiving.policy
    run("checkpoint", "--ledger", other, "--pit", "main", *signing)
    archiver = archiving.follow("--volume-seconds", 0)
    try:
        archiving.play_round("a")
        archiving.wait_for_log("ALARM witness_saw_fork")
        archiving.play_round("b")
        wait_for(lambda: archiving.holds_all(archiving.location), "the volumes")
        auditing = "audit", "--ledger", archiving.ledger, "--policy", archiving.policy
        wait_for(lambda: not run(*auditing, "--pit", "west", status=None).status, "the other pit")
        run(*auditing, "--pit", "main", status=3)
    finally:
        stop(archiver)
