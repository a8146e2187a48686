"""What release 2 keeps in Kafka, on a broker that starts from its own golden data."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from roundproof import LivePit, Unfinished, WalletConsumer
from roundproof_client.connection.cluster import Cluster
from roundproof_client.meters import latest_meter_of
from roundproof_client.restored.headers import COPY, PLAN
from roundproof_client.tails.landmarks import marked_meter_in
from roundproof_client.topics import create_beside, find_topics
from roundproof_client.trimmed.records import notes_topic_of
from roundproof_sandbox.local_kafka.broker import LocalKafka
from tests.golden.make_site import ARCHIVER, ROOTED, positions_in, settings_of
from tests.golden.support import RELEASE_2, edit, lines, refused_as_newer, wallet_of
from tests.services.delivery.conftest import wallets
from tests.support.commands import on, run, wait_for
from tests.support.controls import key, key_file
from tests.support.deliveries import SECRETS, Deliverers, store_offset
from tests.support.restoring import play
from tests.support.workers import Site

__all__ = ["wallets"]
pytestmark = pytest.mark.usefixtures("release_2")

TRUST = "--trust", key(ARCHIVER)
PAID = [json.loads(line) for line in lines(RELEASE_2 / "money/wallet.jsonl")]
WRITTEN_OFF, SET_ASIDE = (each["id"] for each in PAID if "-" in each["round"])
SEQUEL = [json.loads(line) for line in lines(RELEASE_2 / "money/sequel-wallet.jsonl")]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with tarfile.open(RELEASE_2 / "kafka/site.tar.xz") as packed:
        packed.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def broker(java, unpacked):
    kafka = LocalKafka(unpacked / "broker")
    kafka.nodes[0].properties["offsets.retention.minutes"] = 2**31 - 1  # They are years old.
    with kafka:
        yield kafka


@pytest.fixture
def trimmed(broker):
    return Cluster.at(broker.address, "trimmed")


@pytest.fixture
def restored(broker):
    return Cluster.at(broker.address, "restored")


def due_after(positions, cluster):
    stored = positions_in(Path("kafka", positions))
    with WalletConsumer(cluster.kafka, prefix=cluster.prefix, positions=stored) as wallet:
        return [instruction.id for instruction, _ in wallet.until_now()]


def check_live_pit(cluster):
    """The open round began before the cut, so only a note has it."""
    with LivePit("main", kafka=cluster.kafka, prefix=cluster.prefix) as live:
        assert [each.round for each in live.open_rounds()] == ["r4"]


def go_on(cluster, archive):
    """Plays the sequel, seals it, and trims again."""
    with Site(cluster, Path()) as site:
        worker = site.start("a", *ROOTED, "--volumes", "volumes", *TRUST)
        play(site, map(json.loads, lines("money/sequel-events.jsonl")))
        assert worker.stop() == 0
    sealing = "--key", key_file(Path(), ARCHIVER), "--volumes", "volumes"
    run("archive", *on(cluster), "--ledger", archive, *sealing)
    in_main = [each for each in PAID if each["pit"] == "main"]
    assert list(map(json.loads, wallet_of("volumes", "--pit", "main"))) == in_main + SEQUEL
    run("audit", "--ledger", "volumes", *TRUST)
    run("trim", *on(cluster), "--volumes", "volumes", *TRUST, "--keep=0s")


def test_trimmed_topics_are_read_and_go_on_with_a_worker_that_has_no_file(trimmed):
    assert "It is trimmed" in run("audit", *on(trimmed), status=3).err
    assert "r4" in marked_meter_in(latest_meter_of(trimmed, "main")).landmarks.open_rounds
    check_live_pit(trimmed)
    assert due_after("positions.json", trimmed) == [WRITTEN_OFF, SET_ASIDE]
    go_on(trimmed, "thin-files/archiver.sqlite")
    assert due_after("positions.json", trimmed)[2:] == [each["id"] for each in SEQUEL]


def test_restored_topics_are_read_and_go_on(restored, unpacked):
    check_live_pit(restored)
    *copied, new = sorted(
        due_after("positions.json", restored), key=lambda id: id not in (WRITTEN_OFF, SET_ASIDE)
    )
    assert copied == [WRITTEN_OFF, SET_ASIDE]
    assert new not in [each["id"] for each in PAID]
    assert due_after("restored-positions.json", restored) == []
    shutil.copytree(unpacked / "restored", Path(), dirs_exist_ok=True)
    go_on(restored, "archive")
    assert not list(Path("a").glob("before-*"))
    assert due_after("restored-positions.json", restored) == [each["id"] for each in SEQUEL]


def test_a_deliverer_does_what_was_left_to_do_and_no_more(trimmed, wallets):
    """A player's instruction is to be sent again, bolt resumed, and cedar's refund passed over."""
    assert run("write-offs", "list", *on(trimmed), "--json").raw.splitlines() == lines(
        "operators/write-offs.jsonl"
    )
    with Deliverers(trimmed, Path()) as deliverers:
        assert [each["id"] for each in deliverers.set_aside()] == [SET_ASIDE]
        assert set(deliverers.parked()) == {"bolt", "cedar"}
        deliverers.start(settings_of(wallets))
        wait_for(lambda: {"acme", "bolt"} <= set(wallets.taken), "the instructions")
        wait_for(lambda: not deliverers.parked() and not deliverers.set_aside(), "the bookmarks")
    sent = [each for taken in wallets.taken.values() for each in taken if each not in SEQUEL]
    due = [each for each in PAID if each["id"] == SET_ASIDE or each["operator"] == "bolt"]
    assert sorted(sent, key=PAID.index) == due


def test_saved_write_offs_are_imported_and_newer_ones_are_refused(cluster):
    importing = "write-offs", "import", "operators/write-offs.jsonl", *on(cluster)
    run(*importing)
    assert run("write-offs", "list", *on(cluster), "--json").json["id"] == WRITTEN_OFF
    edit("operators/write-offs.jsonl", b"{", b'{"v":2,')
    refused_as_newer(*importing)


@pytest.fixture
def delivering(cluster, wallets, monkeypatch):
    for name, secret in SECRETS.items():
        monkeypatch.setenv(name, secret)
    Path("wallets.toml").write_text(wallets.settings("acme"))
    return "deliver", *on(cluster), "--config", "wallets.toml"


def test_a_newer_write_off_stops_a_deliverer_that_might_pay_it(site, delivering):
    run("write-offs", "import", "operators/write-offs.jsonl", *site.source)
    site.send(b'{"v":2}', 0, topic=f"{site.cluster.prefix}.write-offs")
    refused_as_newer(*delivering)


def test_a_newer_bookmark_is_refused_and_left_untouched(cluster, delivering):
    store_offset(cluster, f"{cluster.prefix}.delivery.progress.acme", {0: 0}, '{"v":2}')
    refused_as_newer(*delivering)
    refused_as_newer("redeliver", *on(cluster), "--operator=acme")


def test_a_newer_note_is_refused(site):
    cluster = site.cluster
    for topic in find_topics(cluster, cluster.ledger, cluster.wallet):
        notes = create_beside(cluster, topic, notes_topic_of(topic.name), {})
        site.send(b'{"v":2}', 0, topic=notes.name, key=f"{topic.id}/0/note/0/0/000000/1".encode())
    assert "upgrade" in site.start("a", "--volumes", "volumes", *TRUST).refusal()
    with pytest.raises(Unfinished, match="upgrade"):
        due_after("positions.json", cluster)


def test_a_newer_plan_is_refused(site):
    entry = lines(RELEASE_2.with_name("v2") / "entries.jsonl")[0]
    site.send(entry, 0, [COPY, (PLAN, b'{"v":2}')], site.cluster.ledger)
    assert "upgrade" in site.start("a", "--volumes", "volumes", *TRUST).refusal()
