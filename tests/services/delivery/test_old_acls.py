"""A deliverer that was given no right to the write-offs topic, as none of release 1 was."""

import json

import pytest

from roundproof_client.connection.cluster import Cluster
from tests.kafka import test_security
from tests.kafka.test_security import secure, sign_in  # noqa: F401
from tests.services.delivery.test_set_aside import SET_ASIDE
from tests.support.commands import on, run, wait_for
from tests.support.deliveries import (
    Deliverers,
    for_players,
    instruction,
    redeliver,
    seqs_until,
    write_to_wallet_topic,
)
from tests.support.play import APPROVAL

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("patience")]


@pytest.fixture(scope="module", autouse=True)
def without_write_offs():
    documented = test_security.documented_acls

    def older(*prefix):
        new = "User:deliverer", "roundproof.write-offs"
        acls = documented(*prefix)
        return [it for it in acls if (it.principal, it.resource_pattern.resource_name) != new]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(test_security, "documented_acls", older)
        yield


def test_it_delivers_parks_and_resumes_but_sets_nothing_aside(sign_in, wallets, tmp_path):  # noqa: F811
    sign_in("worker")
    cluster, wallets.closed_accounts = Cluster.at(None), {"b"}
    write_to_wallet_topic(cluster, *for_players("abc"))
    sign_in("deliverer")
    with Deliverers(cluster, tmp_path) as deliverers:
        first = deliverers.start(wallets.settings("acme"))
        sign_in("monitor")
        assert "(id main-2) was refused" in wait_for(deliverers.parked, "it to park")["acme"]
        assert "aside" not in run("status", *on(cluster)).out
        sign_in("deliverer")
        wallets.closed_accounts = set()
        redeliver(cluster)
        assert seqs_until(wallets, 3) == [1, 2, 3]
        assert "does not allow" not in deliverers.log
        first.kill()
        assert deliverers.start(wallets.settings("acme", SET_ASIDE)).wait(60) == 2
        assert "does not allow deliverer" in deliverers.log


def test_it_does_not_start_blind_to_imported_write_offs(sign_in, wallets, tmp_path):  # noqa: F811
    saved = {"operator": "bolt", "id": "main-1", "at": "2026-03-01T20:00:00Z", "answer": None}
    saved |= APPROVAL | {"instruction": instruction(1, operator="bolt", player="a").decode()}
    (tmp_path / "saved.jsonl").write_text(json.dumps(saved))
    sign_in("cashier")
    run("write-offs", "import", tmp_path / "saved.jsonl")
    sign_in("worker")
    write_to_wallet_topic(Cluster.at(None), saved["instruction"].encode())
    sign_in("deliverer")
    with Deliverers(Cluster.at(None), tmp_path) as deliverers:
        assert deliverers.start(wallets.settings("bolt")).wait(60) == 2
    assert wallets.requests == {}
