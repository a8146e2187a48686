"""Nothing behind an open transaction can be read, so a reader that waits for one must say so."""

import re
import sys
from contextlib import closing, contextmanager

import pytest
from kafka import KafkaProducer

from roundproof_client.transactions import Holder
from roundproof_sandbox.processes import spawn, stop
from roundproof_services import blockages
from roundproof_services.blockages import Blockage
from tests.support.commands import on, run, wait_for
from tests.support.deliveries import (
    HOME,
    real,
    seqs_until,
    wait_until_saved,
    write_to_wallet_topic,
)

ALARM = "ALARM open_transaction"
IMPATIENT = [
    sys.executable,
    "-c",
    "from roundproof_services import blockages; blockages.LONG_TRANSACTION_SECONDS = 2; "
    "from roundproof_cli.main import main; main()",
]
"""The `roundproof` command, which then need not wait ten seconds to call a transaction long."""


@contextmanager
def open_transaction(cluster, topic, transactional_id, partition=HOME):
    options = cluster.client_options() | {"transaction_timeout_ms": 600_000}
    with closing(KafkaProducer(transactional_id=transactional_id, **options)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(topic, b"{}", partition=partition).get(20)
        yield
        producer.abort_transaction()


def test_a_strangers_transaction_shows_everywhere_until_it_ends(cluster, wallets, deliverers):
    def delivery():
        return run("status", *on(cluster), "--json").json["deliveries"][0]

    write_to_wallet_topic(cluster, *real(1))
    deliverers.start(wallets.settings("acme") + wallets.settings("bolt"), IMPATIENT)
    wait_until_saved(cluster, 1)
    other = (HOME + 1) % 3
    with (
        open_transaction(cluster, cluster.wallet, cluster.transactional_id(other), other),
        open_transaction(cluster, cluster.wallet, f"{cluster.prefix}-stranger"),
    ):
        write_to_wallet_topic(cluster, *real(2))
        assert delivery()["lag_offsets"] == 3
        assert {"partition": HOME, "offset": 1} in delivery()["blocked_at"]
        (problem,) = wait_for(deliverers.problems, "/ready to fail")
        assert f"partition {HOME} of {cluster.wallet}" in problem
        wait_for(lambda: 'lag_offsets{operator="acme"} 3.0' in deliverers.metrics(), "the gauge")
        assert re.search(rf'blocked_seconds{{partition="{HOME}"}} [1-9]', deliverers.metrics())
        assert f"(transactional id {cluster.prefix}-stranger)" in deliverers.log
        assert f"--topic {cluster.wallet} --partition {HOME} --start-offset 1" in deliverers.log
    assert seqs_until(wallets, 2) == [1, 2]
    wait_for(lambda: not deliverers.problems(), "/ready")
    wait_for(lambda: delivery()["lag_offsets"] == 0, "the lag to end")
    assert delivery()["blocked_at"] == []
    assert deliverers.log.count(ALARM) == 1


@pytest.mark.parametrize("may_see_ids", [True, False])
def test_what_may_be_a_workers_transaction_is_given_its_time_out(
    may_see_ids, cluster, caplog, monkeypatch
):
    if not may_see_ids:
        monkeypatch.setattr(blockages, "holder_of", lambda *_: Holder(producer_id=7))
    alarms = blockages.BlockageAlarms(cluster, 30, cluster.wallet)
    with open_transaction(cluster, cluster.wallet, cluster.transactional_id(HOME)):
        alarms.check(HOME, Blockage(0, seconds=40))
        assert ALARM not in caplog.text
        alarms.check(HOME, Blockage(0, seconds=50))
        assert ALARM in caplog.text


def test_an_archiver_says_what_holds_it_up(cluster, tmp_path):
    log, ledger = tmp_path / "archive.log", str(tmp_path / "archive.ledger")
    with open_transaction(cluster, cluster.ledger, f"{cluster.prefix}-stranger"):
        archiver = spawn([*IMPATIENT, "archive", *on(cluster), "--ledger", ledger, "--follow"], log)
        try:
            wait_for(lambda: ALARM in log.read_text(), "the alarm")
        finally:
            stop(archiver)
    assert "from offset 0 on can be archived" in log.read_text()
