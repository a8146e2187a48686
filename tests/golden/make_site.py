"""For `make_release`: a site that plays, seals, delivers, is trimmed, and is then restored.

Watermarks, notes and positions name topic ids, which no new broker can have. So the broker's own
data is kept too.
"""

import json
import lzma
import shutil
import tarfile
from pathlib import Path
from unittest import mock

from roundproof import WalletConsumer, WalletPosition
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics
from roundproof_sandbox.local_kafka.broker import LocalKafka
from roundproof_sandbox.processes import stop
from tests.golden.make import night, sequel
from tests.support import controls
from tests.support.cases import as_bytes, settled
from tests.support.commands import on, run, wait_for
from tests.support.controls import key, key_file
from tests.support.deliveries import HOME, Deliverers, Wallets, in_background, redeliver, write_off
from tests.support.restoring import play, restore
from tests.support.signed import disputed
from tests.support.thin_workers import unsealed_in
from tests.support.witnesses import ORIGIN, policy_file
from tests.support.workers import Site

ARCHIVER = "audit.example"
PITS = "main", "west"
ROOTED = "--root", key(controls.ORIGIN)
LOCATION = "/proc/self/cwd/volumes"
"""Thin files and notes record a location's absolute path, and this one is no machine's own."""
TRUSTING = "--volumes", LOCATION, "--trust", key(ARCHIVER)


def keep(folder, files):
    """A small ledger file is mostly empty pages, so those are packed."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(lzma.compress(data) if name.endswith(".xz") else data)


def write_site(out, witnesses):
    with LocalKafka(Path("broker")) as kafka:
        first, second = (Cluster.at(kafka.address, each) for each in ("trimmed", "restored"))
        create_topics(first, 3)
        Path("restored").mkdir()
        with Site(first, Path()) as site, Site(second, Path("restored")) as restored:
            west = write_first_site(out, site, witnesses)
            write_restored_site(out, restored, west)
    with tarfile.open(out / "kafka" / "site.tar.xz", "w:xz") as packed:
        for part in "broker/cluster-id", "broker/node-1/data", "restored/a", "restored/archive":
            packed.add(part, filter=without_machine)


def without_machine(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.endswith("http-address") else member


def write_first_site(out, site, witnesses):
    """`main` has controls, and enough entries for a merged run, a second block and a node."""
    (main, held), west = night(), disputed("west")
    policy = policy_file(Path("policy"), key(ARCHIVER), witnesses.values(), pits=PITS)
    for witness in witnesses.values():
        witness.learn(policy)
    signing = "--key", key_file(Path(), ARCHIVER), "--origin", ORIGIN, "--policy", policy
    archiving = "archive", *site.source, "--ledger", "archive", *signing
    sealing = "--volumes", LOCATION, "--volume-entries", 80

    site.start_pits_without_controls(as_bytes(west.events))
    worker = site.start("a", *ROOTED, *TRUSTING)
    site.verdict_of(site.send(b"\xff\xfe is not JSON", 1, key=None))
    play(site, main.events)
    run(*archiving, *sealing)
    play_rounds(site, main, [f"s{number}" for number in range(15)])
    run(*archiving, *sealing)
    wait_for(lambda: not unsealed_in(worker.folder), "the worker to let go")
    keep(out / "kafka", {"positions.json": as_json(positions_on(site.cluster))})

    with in_background(Wallets()) as wallets, Deliverers(site.cluster, Path()) as deliverers:
        wallets.answers = dict.fromkeys(("bolt", "cedar"), lambda: (422, {}))
        deliverer = deliverers.start(settings_of(wallets))
        due = run("export", "wallet", *site.source, "--operator=acme").lines
        wait_for(lambda: len(wallets.taken.get("acme", [])) == len(due), "acme's instructions")
        wait_for(lambda: len(deliverers.parked()) == 2, "the others to be parked")
        wallets.closed_accounts, wallets.refusal = {"ann"}, b"the account is closed"
        one, other = play_rounds(site, main, ["written-off", "set-aside"])
        deliverers.until_set_aside(one, other)
        write_off(site.cluster, one)
        deliverers.until_set_aside(other)
        stop(deliverer)
    leave_requests(site.cluster)
    run(*archiving)  # The last two rounds are in no volume.
    run("trim", *site.source, *TRUSTING, "--keep", "0s", "--wallet")
    assert worker.stop() == 0

    shutil.copytree("volumes", out / "volumes")
    thin = {"archiver.sqlite.xz": "archive", "worker.sqlite.xz": f"a/partition-{HOME}.ledger"}
    keep(out / "thin-files", {name: Path(path).read_bytes() for name, path in thin.items()})
    write_offs = run("write-offs", "list", *site.source, "--json").raw
    keep(out / "operators", {"write-offs.jsonl": write_offs})
    write_witnessed(out / "witnessed", witnesses)
    write_money(out / "money", main, held)
    return west


def play_rounds(site, game, round_ids):
    """Gives the id of each one's instruction."""
    count = len(game.events)
    ids = [game.play(round=each).paid[0]["id"] for each in round_ids]
    play(site, game.events[count:])
    return ids


def settings_of(wallets):
    others = wallets.settings("bolt") + wallets.settings("cedar")
    return wallets.settings("acme", 'on_reject = "set_aside"') + others


def leave_requests(cluster):
    """One of each kind, for the next deliverer to carry out."""
    (refund,) = run("export", "wallet", *on(cluster), "--operator=cedar").lines
    with mock.patch("roundproof_services.delivery.requests.ANSWER_SECONDS", 0):
        redeliver(cluster, "--player", "ann")
        run("redeliver", *on(cluster), "--operator=bolt")
        run("redeliver", *on(cluster), "--operator=cedar", "--pass-over", "--id", refund["id"])


def write_witnessed(out, witnesses):
    """The policy that is kept has no port of the witnesses that ran here."""
    listed = [f"{name} {each.key} https://{name}.example" for name, each in witnesses.items()]
    policy = policy_file(Path("policy"), key(ARCHIVER), listed, pits=PITS)
    source = "--ledger", LOCATION, "--pit", "main", "--policy", policy
    run("evidence", "r1", *source, "--out", "round.json")
    run("evidence", "r1", *source, "--operator=acme", "--player=ann", "--out", "player.json")
    files = {
        "policy": policy.read_bytes(),
        "verifier.pub": f"{key(ARCHIVER)}\n".encode(),
        "checkpoint.note": run("checkpoint", *source).raw,
        "evidence-round.json": Path("round.json").read_bytes(),
        "evidence-player.json": Path("player.json").read_bytes(),
    }
    keep(out, files)


def write_money(out, main, held):
    """What was paid, and what must be paid if play goes on."""
    count, main.round = len(main.events), "r4"
    sequel(main, held)
    paid = run("export", "wallet", "--ledger", "archive", "--pit", "main").raw
    whole = run("export", "wallet", "--ledger", settled(Path(), main.events, "whole")).raw
    assert whole.startswith(paid)
    files = {
        "wallet.jsonl": run("export", "wallet", "--ledger", "archive").raw,
        "sequel-events.jsonl": b"".join(map(as_json, main.events[count:])),
        "sequel-wallet.jsonl": whole.removeprefix(paid),
    }
    keep(out, files)


def write_restored_site(out, site, west):
    """It leaves old entries in the volumes, and then plays one round of its own."""
    restore(site, LOCATION, "archive", "--trust", key(ARCHIVER), "--keep", "0s", "--partitions", 3)
    worker = site.start("a", *ROOTED, *TRUSTING)
    play_rounds(site, west, ["restored"])
    assert worker.stop() == 0
    run("archive", *site.source, "--ledger", shutil.copy("archive", site.folder))
    positions = positions_on(site.cluster, positions_in(out / "kafka" / "positions.json"))
    keep(out / "kafka", {"restored-positions.json": as_json(positions)})


def positions_on(cluster, earlier=()):
    with WalletConsumer(cluster.kafka, prefix=cluster.prefix, positions=earlier) as wallet:
        passed = [*earlier, *(position for _, position in wallet.until_now())]
    return list({(each.pit, each.operator): each for each in passed}.values())


def positions_in(path):
    return [WalletPosition(*each) for each in json.loads(path.read_bytes())]


def as_json(value):
    return json.dumps(value).encode() + b"\n"
