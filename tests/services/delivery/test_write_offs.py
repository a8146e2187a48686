"""An instruction that two people have written off is never sent, and is never forgotten."""

import json
import sys

import pytest

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics
from roundproof_sandbox.processes import stop
from tests.services.delivery.test_set_aside import SET_ASIDE
from tests.support.commands import on, run, wait_for
from tests.support.deliveries import (
    Deliverers,
    for_players,
    instruction,
    redeliver,
    seqs_until,
    wait_until_saved,
    write_off,
    write_to_wallet_topic,
)
from tests.support.play import APPROVAL

pytestmark = pytest.mark.usefixtures("patience")


@pytest.fixture
def running(cluster, wallets, deliverers):
    wallets.refused_ids, wallets.refusal = {"main-1"}, b"no such debit"
    write_to_wallet_topic(cluster, *for_players("abaa"))
    process = deliverers.start(wallets.settings("acme", SET_ASIDE))
    wait_until_saved(cluster, 4)
    return process


def listed(cluster):
    return run("write-offs", "list", *on(cluster), "--json")


def test_it_needs_two_people_and_frees_the_later_ones(running, cluster, wallets, deliverers):
    for changes, words in (
        ({"approved-by": " KIM "}, "second person"),
        ({"approved-by": " "}, "two names"),
        ({"reason": ""}, "reason"),
    ):
        assert words in write_off(cluster, "main-1", status=2, **changes).err
    assert "'main-2' is set aside" in write_off(cluster, "main-1", "main-2", status=2).err
    ask = "write-offs", "add", "main-1", *on(cluster), "--operator=acme", "--reason=x"
    for answer, status in (b"n\n", 3), (b"", 2):
        run(*ask, "--requested-by=kim", "--approved-by=lee", stdin=answer, status=status)
    assert listed(cluster).lines == []

    write_off(cluster, "main-4")
    deliverers.until_set_aside("main-1", "main-3")
    write_off(cluster, "main-1", reason="forged\x1b[2J")
    assert seqs_until(wallets, 3) == [2, 3]
    last = listed(cluster).lines[1]
    assert (last["requested_by"], last["approved_by"]) == ("kim", "lee")
    assert (last["id"], last["answer"]) == ("main-1", "HTTP 422: no such debit")
    assert "forged\\x1b[2J" in run("write-offs", "list", *on(cluster)).out
    assert "Nothing" in run("write-offs", "list", *on(cluster), "--operator=bolt").out
    assert deliverers.log.count("ALARM instruction_written_off") == 2

    stop(running)
    wallets.refused_ids, wallets.taken = set(), {}
    write_to_wallet_topic(cluster, *for_players("a", first=5))
    deliverers.start(wallets.settings("acme"))
    redeliver(cluster, "--pit", "main", "--from-seq", 1)
    assert set(seqs_until(wallets, 3) + seqs_until(wallets, 5)) == {2, 3, 5}


def test_one_made_while_deliver_is_down_is_carried_out(
    running, cluster, wallets, deliverers, monkeypatch
):
    monkeypatch.setattr("roundproof_services.delivery.requests.ANSWER_SECONDS", 0)
    running.kill()
    assert "is stored" in write_off(cluster, "main-1").out
    redeliver(cluster, "--player", "a")
    assert "still waits" in write_off(cluster, "main-3", status=3).err
    wallets.refused_ids = set()
    deliverers.start(wallets.settings("acme", SET_ASIDE))
    assert seqs_until(wallets, 4) == [2, 3, 4]


def test_one_that_is_on_its_way_cannot_be_written_off(running, cluster, wallets, monkeypatch):
    monkeypatch.setattr("roundproof_services.delivery.requests.ANSWER_SECONDS", 2)
    wallets.refused_ids, wallets.answers["acme"] = set(), lambda: (503, {})
    redeliver(cluster, "--player", "a")
    wait_for(lambda: "being sent again" in write_off(cluster, "main-1", status=3).err, "the order")


def test_they_are_carried_over_to_new_topics(running, cluster, wallets, tmp_path):
    write_off(cluster, "main-1", "main-3")
    assert seqs_until(wallets, 4) == [2, 4]
    stop(running)
    new, saved = Cluster.at(cluster.kafka, f"{cluster.prefix}-new"), tmp_path / "saved.jsonl"
    create_topics(new, 2)
    alone = json.dumps(listed(cluster).lines[0] | {"approved_by": "kim"})
    saved.write_text(listed(cluster).out + alone)
    assert "Line 3" in run("write-offs", "import", saved, *on(new), status=2).err
    saved.write_text(listed(cluster).out)
    assert "imported: 2" in run("write-offs", "import", saved, *on(new)).out
    assert "imported: 0" in run("write-offs", "import", saved, *on(new)).out
    assert listed(new).lines == listed(cluster).lines

    wallets.refused_ids, wallets.taken = set(), {}
    settled_otherwise = instruction(3, player="a", amount=999)
    write_to_wallet_topic(new, *for_players("ab"), settled_otherwise, *for_players("b", first=4))
    with Deliverers(new, tmp_path) as deliverers:
        deliverers.start(wallets.settings("acme"))
        (waiting,) = deliverers.until_set_aside("main-3")
        assert "its id was written off" in waiting["answer"]
        redeliver(new, "--id", "main-3", status=3)
        write_off(new, "main-3")
        deliverers.until_set_aside()
    assert seqs_until(wallets, 4) == [2, 4]


def test_one_that_from_seq_is_sending_cannot_be_written_off(running, cluster, wallets):
    wallets.refused_ids, wallets.answers["acme"] = set(), lambda: (503, {})
    redeliver(cluster, "--pit", "main", "--from-seq", 1)
    for id in "main-1", "main-3":
        assert "being sent again" in write_off(cluster, id, status=3).err
    assert listed(cluster).lines == []


def test_nor_can_one_that_a_stored_request_may_have_sent(running, cluster, monkeypatch):
    monkeypatch.setattr("roundproof_services.delivery.requests.ANSWER_SECONDS", 0)
    running.kill()
    redeliver(cluster, "--pit", "main", "--from-seq", 1)
    assert "still waits" in write_off(cluster, "main-1", status=3).err


SLOW_TO_SAVE = """
import time
from roundproof_cli.main import main
from roundproof_services.delivery.bookmarks import Bookmarks
write = Bookmarks.write
Bookmarks.write = lambda *given: time.sleep(3) or write(*given)
main()
"""


def test_one_that_was_paid_just_before_a_kill_cannot_be_written_off(
    running, cluster, wallets, deliverers, monkeypatch
):
    monkeypatch.setattr("roundproof_services.delivery.requests.ANSWER_SECONDS", 0)
    running.kill()
    write_off(cluster, "main-1")
    slow = deliverers.start(
        wallets.settings("acme", SET_ASIDE), [sys.executable, "-c", SLOW_TO_SAVE]
    )
    seqs_until(wallets, 3)
    slow.kill()
    assert "being sent again" in write_off(cluster, "main-3", status=3).err


def test_an_import_reaches_a_running_deliverer_that_parks(cluster, wallets, deliverers, tmp_path):
    wallets.refused_ids = {"main-1"}
    written = for_players("ab")
    write_to_wallet_topic(cluster, *written)
    deliverers.start(wallets.settings("acme"))
    wait_for(deliverers.parked, "it to park")
    saved = {"operator": "acme", "id": "main-1", "at": "2026-03-01T20:00:00Z", "answer": None}
    saved |= APPROVAL | {"instruction": written[0].decode()}
    (tmp_path / "saved.jsonl").write_text(json.dumps(saved))
    run("write-offs", "import", tmp_path / "saved.jsonl", *on(cluster))
    wallets.refused_ids = set()
    redeliver(cluster)
    assert seqs_until(wallets, 2) == [2]
