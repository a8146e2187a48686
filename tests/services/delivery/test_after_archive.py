"""No wallet is paid what only Kafka holds."""

import json
import logging

import pytest

from roundproof import Unfinished, Unsafe, WalletConsumer
from roundproof_client.wallets import archive_gate, consumer
from tests.support.cases import settled
from tests.support.commands import run, wait_for
from tests.support.deliveries import redeliver, write_to_wallet_topic
from tests.support.restoring import archive, play
from tests.support.signed import disputed


@pytest.fixture
def evening(site):
    """Settled in two parts, with refunds, an amendment and a bet on a round that never opened."""
    game = disputed()
    game.round = "unopened"
    game.ante()
    site.start()
    play(site, game.events[:14])
    return game.events[14:]


def paid(site):
    return run("export", "wallet", *site.source).lines


def forge_next(site):
    last = paid(site)[-1]
    false = last | {"id": "false", "seq": last["seq"] + 1, "amount": 10**9}
    write_to_wallet_topic(site.cluster, json.dumps(false, separators=(",", ":")).encode())


@pytest.mark.parametrize("batch", [1, 50])
def test_deliver_waits_for_the_archive_and_says_why(site, evening, wallets, deliverers, batch):
    path = site.folder / "archive.ledger"
    settings = wallets.settings("acme", f"batch = {batch}")
    deliverers.start(settings, ROUNDPROOF_AFTER_ARCHIVE=str(path))
    first = paid(site)
    archive(site, path)
    wait_for(lambda: wallets.taken.get("acme") == first, "what is archived")
    play(site, evening)
    wait_for(lambda: "ALARM archive_stalled" in deliverers.log, "the alarm")
    assert f"does not yet hold instruction {len(first) + 1} of pit main" in deliverers.log
    assert wallets.taken["acme"] == first
    archive(site, path)
    everything = paid(site)
    wait_for(lambda: wallets.taken["acme"] == everything, "the rest")


def test_a_forged_record_with_the_next_seq_is_never_sent(site, evening, wallets, deliverers):
    path = archive(site, site.folder / "archive.ledger")
    forge_next(site)
    play(site, evening)
    archive(site, path)
    deliverers.start(wallets.settings("acme"), ROUNDPROOF_AFTER_ARCHIVE=str(path))
    assert "no worker wrote that record" in wait_for(deliverers.parked, "it to park")["acme"]
    redeliver(site.cluster, "--pass-over", "--id", "false")
    real = run("export", "wallet", "--ledger", path).lines
    wait_for(lambda: wallets.taken.get("acme") == real, "the real instructions")


def test_a_wallet_consumer_waits_too(site, evening, monkeypatch, caplog):
    monkeypatch.setattr(archive_gate, "STALL_SECONDS", 0.1)
    monkeypatch.setattr(consumer, "PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr(logging.getLogger("roundproof.alarm"), "handlers", [caplog.handler])
    path, cluster = site.folder / "archive.ledger", site.cluster
    with WalletConsumer(cluster.kafka, prefix=cluster.prefix, after_archive=path) as wallet:
        with pytest.raises(Unfinished, match="no ledger file"):
            list(wallet.until_now())
        assert "ALARM archive_stalled" in caplog.text
        archive(site, path)
        first = len(paid(site))
        play(site, evening)
        taken = []
        with pytest.raises(Unfinished, match="does not yet hold"):
            taken.extend(wallet.until_now())
        assert (len(taken), list(wallet.poll())) == (first, [])
        archive(site, path)
        taken += wallet.until_now()
        assert [each.id for each, _ in taken] == [each["id"] for each in paid(site)]


def test_only_this_ledger_s_archive_opens_the_gate(site, evening, tmp_path, monkeypatch):
    monkeypatch.setattr(consumer, "PATIENCE_SECONDS", 0)
    cluster, embedded = site.cluster, settled(tmp_path, disputed().events)
    with (
        WalletConsumer(cluster.kafka, prefix=cluster.prefix, after_archive=embedded) as wallet,
        pytest.raises(Unfinished, match="not written by `roundproof archive`"),
    ):
        list(wallet.until_now())
    forge_next(site)
    play(site, evening)
    path = archive(site, tmp_path / "archive.ledger")
    with WalletConsumer(cluster.kafka, prefix=cluster.prefix, after_archive=path) as wallet:
        for _ in range(2):
            with pytest.raises(Unsafe, match="no worker wrote that record"):
                list(wallet.until_now())
