"""Manifests that were changed by somebody who has a key."""

import pytest

from roundproof_ledger.volumes.documents import Manifest
from tests.support.cases import as_bytes, settled
from tests.support.commands import run
from tests.support.forged_volumes import sign_again
from tests.support.play import Game
from tests.support.rewritten_volumes import ENTRIES, MANIFEST, sign
from tests.support.verifier_on_volumes import agreed
from tests.support.volumes import Keyed, Shelved

LIES = {
    "format": lambda _: {"format": "1"},
    "unknown field": lambda _: {"more": None},
    "pit": lambda _: {"pit": "pit-2"},
    "volume": lambda its: {"volume": its["volume"] + 1},
    "float": lambda its: {"last": float(its["last"])},
    "first": lambda its: {"first": its["first"] + 1},
    "backwards": lambda its: {"first": its["last"] + 1},
    "last": lambda its: {"last": its["last"] - 1},
    "previous": lambda _: {"previous": "0" * 64},
    "no checkpoint": lambda _: {"checkpoint": ""},
    "unsigned checkpoint": lambda its: {"checkpoint": its["checkpoint"].replace("— a", "— b")},
    "bytes": lambda its: {"entries": its["entries"] | {"bytes": its["entries"]["bytes"] - 1}},
    "array": lambda its: {"index": list(its["index"].values())},
    "state": lambda its: {"state": its["runs"][-1]["root"]},
    "far state": lambda its: {"state": its["state"] | {"offset": 2**40}},
    "short state": lambda its: {"state": its["state"] | {"length": 9}},
    "no runs": lambda _: {"runs": []},
    "runs twice": lambda its: {"runs": its["runs"] * 2},
    "run": lambda its: {"runs": [*its["runs"][:-1], its["runs"][-1] | {"first": 2}]},
    "root": lambda its: {"runs": [*its["runs"][:-1], its["runs"][-1] | {"root": its["state"]}]},
}


@pytest.mark.parametrize(
    ("lie", "volume"), [*((lie, -1) for lie in LIES), ("first", 1), ("previous", 1), ("run", 4)]
)
def test_a_signed_manifest_that_lies(shelved, pit, lie, volume):
    pit.change_manifest(volume, **LIES[lie](pit.manifest(volume)))
    agreed(pit.location, "--trust", shelved.verifier, verdict="tampered", in_detail=lie != "last")


def test_a_frame_that_runs_past_the_end_of_its_file_ends_there(pit):
    pit.change_manifest(-1, state=pit.manifest(-1)["state"] | {"length": 2**30})
    agreed(pit.location, verdict="verified")


def test_a_frame_that_starts_beyond_any_file(pit):
    pit.change_manifest(-1, state=pit.manifest(-1)["state"] | {"offset": 2**63 - 1})
    agreed(pit.location, verdict="tampered", in_detail=False)


def test_an_older_run_must_be_the_one_that_was_audited(pit):
    older, *others = pit.manifest(-1)["runs"]
    pit.change_manifest(-1, runs=[older | {"root": pit.manifest(1)["runs"][0]["root"]}, *others])
    agreed(pit.location, verdict="tampered", naming=[pit.path(-1, MANIFEST)])


def test_the_order_of_fields_is_free(shelved, pit):
    sign(pit.path(-1, MANIFEST), shelved.key, dict(reversed(pit.manifest(-1).items())))
    agreed(pit.location, "--trust", shelved.verifier, verdict="verified")


@pytest.mark.parametrize("volume", [1, 3, 4, -1])
def test_a_manifest_of_a_newer_format(shelved, pit, volume):
    pit.change_manifest(volume, format=2)
    agreed(pit.location, "--trust", shelved.verifier, verdict="incomplete")
    pit.path(volume, ENTRIES).write_bytes(b"of another format")
    agreed(pit.location, verdict="incomplete", naming=[pit.path(volume, MANIFEST)])


@pytest.mark.parametrize("volume", [1, 3, -1])
def test_a_manifest_that_another_key_signed_again(shelved, pit, tmp_path, volume):
    sign_again(path := pit.path(volume, MANIFEST), Manifest, Keyed(tmp_path, "stranger").key)
    agreed(pit.location, "--trust", shelved.verifier, verdict="tampered", naming=[path])


def test_the_wrong_key_proves_nothing_and_a_new_key_vouches_for_the_old(tmp_path):
    game, new = Game(), Keyed(tmp_path, "new.example")
    game.play()
    shelved = Shelved(tmp_path, game.events)
    agreed(shelved.location, "--trust", new.verifier, verdict="incomplete")
    game.play(round="r2")
    settled(tmp_path, as_bytes(game.events))
    run("archive", "--ledger", shelved.ledger, *new.sealing(shelved.location))
    agreed(shelved.location, "--trust", new.verifier, verdict="verified")
    agreed(shelved.location, "--trust", shelved.verifier, verdict="tampered")
