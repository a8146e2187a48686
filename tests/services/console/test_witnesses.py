"""The console under a policy."""

import json

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.store.cosigned import replace_cosigned
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.cosigned import write_cosigned
from roundproof_ledger.volumes.volumes import Volumes
from tests.support.cases import settled
from tests.support.commands import run, wait_for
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
    assert "until an audit" not in later
    assert "quorum of witnesses covers" in console.get("/evidence?round=later").text


def test_volumes_show_their_cosignatures_as_they_come(tmp_path, serve):
    night, location = Signed(tmp_path, disputed().events), tmp_path / "volumes"
    policy = policy_file(tmp_path / "policy", night.verifier, [NORTH])
    signing = *night.source, "--key", night.key, "--origin", ORIGIN
    run("archive", *signing, "--volumes", location, "--volume-entries", 20)
    console, round = serve("console", "--ledger", location, "--policy", policy), "/round?round=r1"
    assert "No checkpoint has its quorum" in console.get("/").text
    assert console.get("/api/v1/pits/main/rounds/r1").json["verdict"] == "incomplete"

    note = cosigned(run("checkpoint", *signing, "--pit", "main").out, NORTH)
    write_cosigned(Volumes.at(location), "main", [Checkpoint.parse(note)])
    wait_for(lambda: SEEN in console.get(round).text, "the cosignature")
    assert SEEN in console.get("/").text
    assert json.loads(console.get("/evidence?round=r1").text)["checkpoint"] == note
    link = console.post("/api/v1/pits/main/rounds/r1/links", {"operator": "acme", "player": "ann"})
    assert console.get(link.json["url"].removeprefix(console.url)).status == 200
    assert SEEN in serve("console", "--ledger", location, "--policy", policy).get(round).text


def test_the_first_page_does_not_lend_a_quorum_to_other_entries(tmp_path, serve):
    night = Signed(tmp_path, disputed().events)
    policy = policy_file(tmp_path / "policy", night.verifier, [NORTH])
    signing = "--pit", "main", "--key", night.key, "--origin", ORIGIN
    note = cosigned(run("checkpoint", *night.source, *signing).out, NORTH)
    forged = settled(tmp_path, disputed(dealer="eve").events, "forged")
    with Store.writing(forged) as store:
        replace_cosigned(store.sql, "main", {int(note.split()[1]): note})
        store.commit()
    first_page = serve("console", "--ledger", forged, "--policy", policy).get("/").text
    assert NORTH.name not in first_page
    assert "are not those that were signed" in first_page
