"""Instructions for an operator that nobody delivers to."""

import json
from contextlib import closing

from roundproof_client.reader import Record
from roundproof_client.topics import find_topics
from roundproof_sandbox.processes import stop
from roundproof_services.delivery.census import Census
from roundproof_services.delivery.notes import Notes
from tests.support.commands import on, run, wait_for
from tests.support.deliveries import (
    Deliverers,
    instruction,
    store_offset,
    wait_until_saved,
    write_to_wallet_topic,
)

ALARM = "ALARM operator_without_address"


def unaddressed(cluster):
    return {
        each["operator"]: each for each in run("status", *on(cluster), "--json").json["unaddressed"]
    }


def test_only_an_operator_that_no_process_serves_is_reported(
    cluster, wallets, deliverers, tmp_path
):
    names = "acme", "bolt", "cedar", "ACME"
    write_to_wallet_topic(cluster, *(instruction(1, operator=name) for name in names))
    deliverers.start(wallets.settings("acme"))
    (tmp_path / "second").mkdir()
    with Deliverers(cluster, tmp_path / "second") as others:
        second = others.start('kafka_readers = ["cedar"]\n' + wallets.settings("bolt"))
        wait_for(lambda: ALARM in deliverers.log and ALARM in others.log, "the alarms")
        latest = [{"pit": "main", "seq": 1}]
        assert unaddressed(cluster) == {
            "ACME": {"operator": "ACME", "similar_to": "acme", "latest": latest}
        }
        assert "Is it a misspelling of 'acme'?" in run("status", *on(cluster)).out
        assert 'roundproof_delivery_unaddressed{operator="ACME"} 1.0' in deliverers.metrics()
        stop(second)
        others.start(wallets.settings("bolt") + wallets.settings("ACME"))
        wait_for(lambda: "unaddressed{" not in deliverers.metrics(), "the gauge to go")
        assert unaddressed(cluster) == {}
        wait_for(lambda: wallets.taken.get("ACME"), "the payment")
    assert deliverers.log.count(ALARM) == 1


def test_an_address_that_was_removed_counts_once_something_waits(cluster, wallets, deliverers):
    write_to_wallet_topic(cluster, instruction(1), instruction(1, operator="nobody"))
    first = deliverers.start(wallets.settings("acme"))
    wait_until_saved(cluster, 2)
    wait_for(lambda: "nobody" in unaddressed(cluster), "the census")
    stop(first)
    lapsed = json.dumps({"way": "http", "at": 0})
    store_offset(cluster, f"{cluster.prefix}.delivery.served.acme", {0: 0}, lapsed)
    assert list(unaddressed(cluster)) == ["nobody"]
    store_offset(cluster, f"{cluster.prefix}.delivery.progress.old", {0: 0}, "{}")  # Release 1's.
    write_to_wallet_topic(cluster, instruction(1, operator="old"), instruction(2))
    deliverers.start(wallets.settings("bolt"))
    wait_for(lambda: list(unaddressed(cluster)) == ["acme", "nobody"], "acme to be missed")


def test_any_number_of_names_fits_and_the_served_give_way(cluster):
    (topic,) = find_topics(cluster, cluster.wallet)
    served = [f"served-{number}" for number in range(500)]
    names = ["first", *served, "second", *(f"{'皇' * 120}{number}" for number in range(500))]
    with closing(Notes(cluster)) as notes:
        census = Census(notes, topic)
        values = [b"\xff", *(instruction(1, operator=name) for name in names)]
        census.count(Record(0, offset, None, value) for offset, value in enumerate(values))
        census.trim(served)
        census.save(notes)
        assert {"first", "second"} <= Census(notes, topic).operators


def test_an_operator_cannot_both_have_an_address_and_read_kafka(wallets, cluster, tmp_path):
    (tmp_path / "c").write_text('kafka_readers = ["acme"]\n' + wallets.settings("acme"))
    err = run("deliver", *on(cluster), "--config", tmp_path / "c", status=2).err
    assert "acme has an address too" in err
