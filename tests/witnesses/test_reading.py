"""Origins, and what `--policy` makes each reader believe. The cosignatures are made here."""

import json
from base64 import b64encode

import pytest

from roundproof_ledger.store.cosigned import replace_cosigned
from roundproof_ledger.store.store import Store
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.signed import Signed, disputed
from tests.support.witnesses import ORIGIN, SEEN_AT, Cosigner, cosigned, policy_file

NORTH, SOUTH, EAST, STRANGER = map(Cosigner, ("north", "south", "east", "stranger"))
SEEN = [
    {"name": each.name, "key": each.name, "at": "2026-03-01T20:15:07.000000Z"}
    for each in (NORTH, SOUTH)
]


class Night(Signed):
    def __init__(self, folder, events):
        super().__init__(folder, events)
        self.policy = policy_file(folder / "policy", self.verifier, (NORTH, SOUTH, EAST))
        self.plain = self.sign()

    def sign(self, origin=ORIGIN):
        return run(
            "checkpoint", *self.source, "--pit", "main", "--key", self.key, "--origin", origin
        ).out

    def checks(self, note, *believing):
        """What each reader makes of it."""
        self.note.write_text(note)
        options = *(believing or ("--policy", self.policy)), "--json"
        given = *self.source, "--checkpoint", self.note, *options
        commands = (
            ("audit", *given),
            ("replay", "r1", *given),
            ("verify", self.evidence(), *options),
        )
        return [run(*command, status=None) for command in commands]

    def verdicts(self, note, *believing):
        (verdict,) = {(each.json["verdict"], each.status) for each in self.checks(note, *believing)}
        return verdict

    def keep(self, *notes):
        with Store.writing(self.ledger) as store:
            replace_cosigned(store.sql, "main", {int(each.split()[1]): each for each in notes})
            store.commit()


@pytest.fixture
def night(tmp_path):
    return Night(tmp_path, disputed().events)


def test_an_origin_names_the_checkpoint_and_its_signature(night):
    origin, _, _, _, signature = night.plain.splitlines()
    assert origin == signature.split()[1] == f"{ORIGIN}/main"
    assert night.note.read_text().startswith("roundproof/main\n")
    audit, replay, verify = (
        each.json for each in night.checks(night.plain, "--trust", night.verifier)
    )
    assert (
        audit["pits"][0]["signed_by"]
        == replay["signed_by"]
        == verify["signed_by"]
        == "audit.example"
    )


@pytest.mark.parametrize(
    "origin", ["roundproof", "a b", "a+b", "", "a/", "https://a.example", "a\n"]
)
def test_a_wrong_origin_is_refused(night, origin):
    signing = "checkpoint", *night.source, "--pit", "main", "--key", night.key
    assert "--origin" in run(*signing, "--origin", origin, status=2).err


def test_with_its_quorum_each_reader_says_who_saw_it_and_when(night):
    audit, replay, verify = (
        each.json for each in night.checks(cosigned(night.plain, SOUTH, NORTH))
    )
    assert (
        audit["pits"][0]["witnessed_by"] == replay["witnessed_by"] == verify["witnessed_by"] == SEEN
    )
    for report in (audit, replay, verify):
        assert report["verdict"] == "verified"
        assert (
            f"The witness {NORTH.name} saw that checkpoint at 2026-03-01 20:15:07 UTC."
            in report["scope"]
        )


@pytest.mark.parametrize("cosigners", [(), (NORTH,), (NORTH, NORTH), (NORTH, STRANGER)])
def test_without_its_quorum_it_is_incomplete(night, cosigners):
    note = cosigned(night.plain, *cosigners)
    assert night.verdicts(note) == ("incomplete", 3)
    assert night.verdicts(note, "--trust", night.verifier) == ("verified", 0)
    proving = "evidence", "r1", *night.source, "--checkpoint", night.note, "--out", "-"
    assert "lacks the policy's quorum" in run(*proving, "--policy", night.policy, status=3).err


def test_other_kinds_of_cosignature_are_ignored(night):
    large = f"\u2014 pq.example {b64encode(bytes(2432)).decode()}\n"
    same_name = f"\u2014 {EAST.name} {b64encode(bytes(76)).decode()}\n"
    assert night.verdicts(cosigned(night.plain + large + same_name, NORTH, SOUTH)) == (
        "verified",
        0,
    )


def test_a_cosignature_of_another_checkpoint_is_tampering(night):
    moved = EAST.line(night.sign("other.example"))
    assert night.verdicts(cosigned(night.plain, NORTH, SOUTH) + moved) == ("tampered", 1)


def test_a_witness_counts_at_its_earliest_time_that_a_calendar_has(night):
    lines = [NORTH.line(night.plain, at) for at in (2**64 - 1, SEEN_AT + 60, SEEN_AT)]
    note = cosigned(night.plain, SOUTH) + "".join(lines)
    assert night.checks(note)[2].json["witnessed_by"] == SEEN
    assert night.verdicts(cosigned(night.plain, SOUTH) + lines[0]) == ("incomplete", 3)


def test_the_same_key_and_witnesses_under_another_origin_will_not_do(night):
    believing = "--policy", night.policy, "--trust", night.verifier
    for note in (night.sign("other.example"), night.checkpoint().read_text()):
        assert night.verdicts(cosigned(note, NORTH, SOUTH), *believing) == ("incomplete", 3)


def test_witnesses_do_not_stand_in_for_the_key(night, tmp_path):
    night.key = tmp_path / "other.key"
    run("keygen", "--name", "audit.example", "--out", night.key)
    assert night.verdicts(cosigned(night.sign(), NORTH, SOUTH)) == ("incomplete", 3)


def test_a_policy_without_logs_takes_the_key_from_trust(night):
    night.policy.write_text(f"witness north {NORTH}\nquorum north\n")
    note = cosigned(night.plain, NORTH)
    assert (
        night.verdicts(note, "--policy", night.policy, "--trust", night.verifier)[0] == "verified"
    )
    assert all("--trust" in each.err and each.status == 2 for each in night.checks(note))


def test_the_newest_stored_checkpoint_with_its_quorum_is_used(tmp_path):
    game = disputed()
    night = Night(tmp_path, game.events)
    under_policy = *night.source, "--policy", night.policy
    assert "No checkpoint of pit main meets the policy" in run("audit", *under_policy, status=3).err
    game.play(round="later")
    settled(tmp_path, game.events)
    night.keep(cosigned(night.plain, NORTH, SOUTH), cosigned(night.sign(), EAST))

    (pit,) = run("audit", *under_policy, "--json").json["pits"]
    assert pit["covered"] == int(night.plain.split()[1]) == pit["entries"] - pit["not_covered"]
    assert pit["not_covered"] > 0
    assert run("replay", "r1", *under_policy, "--json").json["witnessed_by"] == SEEN
    evidence = json.loads(run("evidence", "r1", *under_policy, "--out", "-").raw)
    assert evidence["checkpoint"] == run("checkpoint", *under_policy, "--pit", "main").out
    assert "that has the policy's quorum" in run("replay", "later", *under_policy, status=3).err
    run("evidence", "later", *under_policy, "--out", "-", status=3)

    theirs = policy_file(tmp_path / "theirs", night.verifier, [EAST])
    run("replay", "later", *night.source, "--policy", theirs)
    run("reindex", *night.source, "--out", tmp_path / "again.ledger")
    run("replay", "later", "--ledger", tmp_path / "again.ledger", "--policy", theirs)


def test_a_second_pit_needs_its_own_quorum(tmp_path):
    night = Night(tmp_path, disputed().events + disputed("west").events)
    night.keep(cosigned(night.plain, NORTH, SOUTH))
    report = run("audit", *night.source, "--policy", night.policy, "--json", status=3).json
    assert [each["verdict"] for each in report["pits"]] == ["verified", "incomplete"]


def test_a_round_is_not_verified_by_a_checkpoint_of_its_beginning(tmp_path):
    """The key's holder could have written all that follows it again."""
    game = disputed()
    game.open("r3")
    game.ante("ann", 1)
    night = Night(tmp_path, game.events)
    night.keep(cosigned(night.plain, NORTH, SOUTH))
    replaying = "replay", "r3", *night.source, "--policy", night.policy
    settled(tmp_path, game.events[-1:])
    assert run(*replaying, "--json").json["not_covered"] == 1  # A retry changes nothing.
    game.close_betting()
    settled(tmp_path, game.events[-1:])
    night.note.write_text(cosigned(night.plain, NORTH, SOUTH))
    for given in ((), ("--checkpoint", night.note)):
        report = run(*replaying, *given, "--json", status=3).json
        assert (report["verdict"], report["view"]) == ("incomplete", None)
        assert "goes on after the checkpoint" in report["findings"][0]["problem"]
    assert run("replay", "r3", *night.source, *night.trust, "--json").json["not_covered"] == 2


def test_an_audit_says_which_pit_of_the_policy_the_ledger_lacks(night):
    policy_file(night.policy, night.verifier, [NORTH], pits=("main", "west"))
    night.keep(cosigned(night.plain, NORTH))
    auditing = "audit", *night.source, "--policy", night.policy
    assert "lists pit west, and this ledger has nothing of it" in run(*auditing).out
    assert "west" not in run(*auditing, "--pit", "main").out
