"""The console under a policy."""

import json

from roundproof_ledger.store.cosigned import replace_cosigned
from roundproof_ledger.store.store import Store
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.signed import Signed, disputed
from tests.support.witnesses import ORIGIN, Cosigner, cosigned, policy_file

NORTH = Cosigner("north")
SEEN = f"The witness {NORTH.name} saw that checkpoint at 2026-03-01 20:15:07 UTC."


def test_only_what_witnesses_have_seen_is_verified(tmp_path, serve):
    game = disputed()
    night = Signed(tmp_path, game.events)
    policy = policy_file(tmp_path / "policy", night.verifier, [NORTH])
    signing = "checkpoint", *night.source, "--pit", "main", "--key", night.key, "--origin", ORIGIN
    note = cosigned(run(*signing, "--store").out, NORTH)
    console = serve("console", *night.source, "--policy", policy)
    assert "No checkpoint has its quorum" in console.get("/").text
    assert "verdict incomplete" in console.get("/round?round=r1").text

    game.events.clear()
    game.play(round="later")
    settled(tmp_path, game.events)
    run(*signing, "--store")
    with Store.writing(night.ledger) as store:
        replace_cosigned(store.sql, "main", {int(note.split()[1]): note})
        store.commit()
    assert SEEN in console.get("/").text
    assert SEEN in console.get("/round?round=r1").text
    assert NORTH.name in console.get("/round?round=r1&lang=zh").text
    assert json.loads(console.get("/evidence?round=r1").text)["checkpoint"] == note
    later = console.get("/round?round=later").text
    assert "verdict incomplete" in later
    assert "The witnesses have not yet seen all of this round." in later
    assert "quorum of witnesses covers" in console.get("/evidence?round=later").text
