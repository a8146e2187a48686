"""Release 2's volumes, thin files and cosignatures. Never edit release-2/ to pass these."""

import asyncio
import json
import sqlite3
from collections import deque
from contextlib import closing
from pathlib import Path

import pytest
from msgspec import structs

from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.documents import Manifest, Watermark, opened, signed
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.settler import Settler
from tests.faults.simulation import Record, ScriptedLog, World
from tests.golden.make_site import ARCHIVER
from tests.golden.support import contents, edit, lines, refused, refused_as_newer, wallet_of
from tests.support.commands import run
from tests.support.controls import key_file
from tests.support.thin_workers import check_indexes
from tests.support.witnesses import ORIGIN

pytestmark = pytest.mark.usefixtures("release_2")

ARCHIVE, WORKERS = "thin-files/archiver.sqlite", "thin-files/worker.sqlite"
TRUST = "--trust", "witnessed/verifier.pub"
POLICY = "--policy", "witnessed/policy"
WITNESSES = ["north", "south"]
SEALED, ALL = 263, 287
"""Of the entries of `main`. Its last two rounds are in no volume."""


@pytest.fixture
def key(tmp_path):
    return key_file(tmp_path, ARCHIVER)


def audited(ledger, *options):
    report = run("audit", "--ledger", ledger, *options, "--json").json
    assert report["verdict"] == "verified"
    return {pit["pit"]: pit for pit in report["pits"]}


def witnesses_in(report):
    return [each["name"] for each in report["witnessed_by"]]


def paid_in_main():
    return [line for line in lines("money/wallet.jsonl") if json.loads(line)["pit"] == "main"]


def sealing(key):
    return "archive", "--ledger", ARCHIVE, "--volumes", "volumes", "--key", key, "--origin", ORIGIN


def test_the_location_has_a_merged_run_and_a_stray_ledger():
    runs = Volumes.at("volumes").latest("main").manifest.runs
    assert [(each.volume, each.first) for each in runs] == [(4, 1), (5, runs[0].last + 1)]
    sizes = {name: pit["entries"] for name, pit in audited("volumes", *TRUST).items()}
    assert sizes == {"main": SEALED, "stray:1": 2, "west": 54}


@pytest.mark.parametrize(("ledger", "size"), [("volumes", SEALED), (ARCHIVE, ALL), (WORKERS, ALL)])
def test_it_audits_is_searched_and_gives_the_same_instructions(ledger, size):
    source = "--ledger", ledger, "--pit", "main"
    noted = "--checkpoint", "witnessed/checkpoint.note", *TRUST
    assert audited(ledger, *noted)["main"]["entries"] == size
    assert "Verdict: verified" in run("replay", "r1", *source, *noted).out
    assert "r3" in run("find", *source, "--player", "陈伟").out
    assert [each["round"] for each in run("holds", "list", *source, "--json").lines] == ["r1", "r3"]
    assert wallet_of(ledger, "--pit", "main") == paid_in_main()[: None if size == ALL else -2]


@pytest.mark.parametrize("ledger", [ARCHIVE, WORKERS])
def test_a_thin_file_is_of_version_2_and_its_indexes_are_sound(ledger):
    with closing(sqlite3.connect(ledger)) as sql:
        assert sql.execute("PRAGMA user_version").fetchone() == (2,)
        assert sql.execute("SELECT count(*) FROM entries").fetchone()[0] < ALL // 4
    check_indexes(Path(ledger))


@pytest.mark.parametrize(("ledger", "covered"), [("volumes", SEALED), (ARCHIVE, ALL)])
def test_cosignatures_are_found_where_they_were_kept(ledger, covered):
    pits = audited(ledger, *POLICY)
    assert (pits["main"]["covered"], witnesses_in(pits["main"])) == (covered, WITNESSES)
    assert witnesses_in(pits["west"]) == WITNESSES


def test_the_checkpoint_is_believed_and_gives_evidence_again():
    noted = "--checkpoint", "witnessed/checkpoint.note", *POLICY
    assert witnesses_in(audited(WORKERS, *noted)["main"]) == WITNESSES
    run("evidence", "s3", "--ledger", WORKERS, *noted, "--out", "s3.json")
    run("verify", "s3.json", *POLICY)


@pytest.mark.parametrize("file", ["evidence-round.json", "evidence-player.json"])
def test_cosigned_evidence_verifies_with_the_policy_or_the_key(file):
    report = run("verify", f"witnessed/{file}", *POLICY, "--json").json
    assert (report["verdict"], witnesses_in(report)) == ("verified", WITNESSES)
    assert run("verify", f"witnessed/{file}", *TRUST, "--json").json["verdict"] == "verified"


def test_a_new_volume_is_sealed_after_the_old_ones(key):
    before = contents(Path("volumes"))
    run(*sealing(key))
    assert contents(Path("volumes")).items() > before.items()
    assert Volumes.at("volumes").latest("main").manifest.volume == 6
    pit = audited("volumes", *POLICY)["main"]
    assert (pit["entries"], pit["covered"]) == (ALL, SEALED)
    assert wallet_of("volumes", "--pit", "main") == paid_in_main()


@pytest.mark.parametrize("local_file", [WORKERS, "lost.ledger"])
def test_a_worker_goes_on_from_its_thin_file_or_the_watermark(local_file, key):
    """On a scripted log that starts at the watermark's entry."""
    entries = run("export", "entries", "--ledger", WORKERS).raw.splitlines()
    with Store.reading(Path(WORKERS)) as store:
        source, end = store.source_of("main"), store.positions()[0].offset
    trusted = TrustedVolumes(Volumes.at("volumes"), [Signer.load(key).verifier])
    start = trusted.watermark(source.topic_ids["ledger"], 0).offset
    world = World(0, [], None, faults=0)
    unsealed = enumerate(entries[SEALED:], end + 1 - (ALL - SEALED))
    world.broker.ledger = [(start, entries[SEALED - 1]), *unsealed]
    world.broker.ledger_end = end + 2  # After the commit marker.

    async def settle(settler):
        await settler.recover(asyncio.Lock())
        later = enumerate(lines("money/sequel-events.jsonl"), settler.next_event)
        waiting = deque(Record(offset, b"main", value) for offset, value in later)
        while waiting:
            await settler.settle(waiting)
        settler.save()
        settler.close()

    policy = Policy(checks_clocks=False, trusted=trusted)
    with Store.writing(Path(local_file), for_worker=True) as store:
        asyncio.run(settle(Settler(store, ScriptedLog(world), source, policy)))
    assert world.broker.wallet == lines("money/sequel-wallet.jsonl")
    assert wallet_of(local_file) == paid_in_main() + world.broker.wallet
    audited(local_file)


def make_newer(pattern, kind, key):
    path = max(Path("volumes").glob(pattern))
    document = opened(path.read_bytes(), kind, "")
    path.write_bytes(signed(structs.replace(document, format=2), Signer.load(key)))


@pytest.mark.parametrize("command", [("audit",), ("find",), ("export", "wallet")], ids=" ".join)
def test_a_newer_manifest_is_refused_and_left_untouched(command, key):
    make_newer("pits/main/*/*.manifest.json", Manifest, key)
    refused_as_newer(*command, "--ledger", "volumes")


def test_nothing_is_sealed_after_a_newer_manifest(key):
    make_newer("pits/west/*/*.manifest.json", Manifest, key)
    refused_as_newer(*sealing(key))


def test_a_newer_watermark_is_refused_and_left_untouched(key):
    make_newer("watermarks/*/0/*/*.json", Watermark, key)
    refused_as_newer("audit", "--ledger", "volumes", *TRUST)


@pytest.mark.parametrize("ledger", [ARCHIVE, WORKERS])
def test_a_newer_thin_file_is_refused_and_left_untouched(ledger):
    with closing(sqlite3.connect(ledger)) as sql:
        sql.execute("PRAGMA user_version = 3")
    refused_as_newer("audit", "--ledger", ledger)


def test_a_policy_with_a_new_kind_of_line_is_refused():
    edit("witnessed/policy", b"\nquorum", b"\nmirror north\nquorum")
    refused("audit", "--ledger", "volumes", *POLICY, status=2, saying="witnessed/policy")
