"""Taking over from release 1, and handing back to it."""

import json
from contextlib import closing

import pytest

from roundproof_client.connection.clients import GroupAdmin
from roundproof_sandbox.processes import stop
from tests.support.commands import wait_for
from tests.support.deliveries import (
    HOME,
    forged,
    ids_until,
    real,
    redeliver,
    seqs_until,
    store_offset,
    wait_until_saved,
    write_to_wallet_topic,
)


def as_release_1_left_it(cluster, sent, parked=None):
    write_to_wallet_topic(cluster, *sent)
    offsets = dict.fromkeys(range(3), 0) | {HOME: len(sent)}
    notes = json.dumps({"parked": parked, "obeyed": None})
    store_offset(cluster, f"{cluster.prefix}.delivery.progress.acme", offsets, notes)


def stored_requests(cluster):
    group = f"{cluster.prefix}.delivery.requests.acme"
    with closing(GroupAdmin(cluster)) as groups:
        stored = groups.call(lambda client: client.list_group_offsets(group)[group])
    return [json.loads(each.metadata) for each in stored.values()]


def test_a_repeat_that_release_1_signed_does_not_set_the_count_back(cluster, wallets, deliverers):
    as_release_1_left_it(cluster, [*real(1, 2, 3), forged(1)])
    write_to_wallet_topic(cluster, forged(2), forged(3), *real(4))
    deliverers.start(wallets.settings("acme"))
    assert seqs_until(wallets, 4) == [4]
    assert deliverers.log.count("ALARM instruction_repeated") == 2


def test_a_gap_that_release_1_got_past_stays_behind_and_a_new_one_parks(
    cluster, wallets, deliverers
):
    as_release_1_left_it(cluster, real(1, 3, 4))
    write_to_wallet_topic(cluster, forged(3), *real(5))
    first = deliverers.start(wallets.settings("acme"))
    assert seqs_until(wallets, 5) == [5]
    wait_until_saved(cluster, 5)
    stop(first)
    wallets.taken.clear()
    deliverers.start(wallets.settings("acme"))
    redeliver(cluster, "--pit", "main", "--from-seq", 3)
    assert seqs_until(wallets, 5) == [3, 4, 5]
    write_to_wallet_topic(cluster, *real(7))
    assert "before 7" in wait_for(deliverers.parked, "the new gap")["acme"]


def test_a_false_high_seq_that_release_1_went_on_from_is_forgotten(cluster, wallets, deliverers):
    as_release_1_left_it(cluster, [*real(1), forged(50), forged(99), *real(2)])
    write_to_wallet_topic(cluster, *real(3))
    deliverers.start(wallets.settings("acme"))
    assert seqs_until(wallets, 3) == [3]


@pytest.mark.parametrize(
    ("flag", "sent"), [("--accept-gap", ["main-2", "main-3"]), ("--pass-over", ["main-100"])]
)
def test_a_seq_that_release_1_skipped_is_left_to_a_person(flag, sent, cluster, wallets, deliverers):
    as_release_1_left_it(cluster, real(1, 99))
    first = deliverers.start(wallets.settings("acme"))
    wait_for(lambda: 'lag_offsets{operator="acme"} 0' in deliverers.metrics(), "its start")
    stop(first)
    write_to_wallet_topic(cluster, *real(2, 3 if flag == "--accept-gap" else 100))
    deliverers.start(wallets.settings("acme"))
    assert "(id main-2," in wait_for(deliverers.parked, "the skipped seq")["acme"]
    redeliver(cluster, flag)
    assert ids_until(wallets, sent[-1]) == sent


def test_what_release_1_parked_needs_a_plain_redeliver_first(cluster, wallets, deliverers):
    as_release_1_left_it(cluster, real(1), f"offset 1 of partition {HOME} is no instruction.")
    write_to_wallet_topic(cluster, *real("two", 2))
    deliverers.start(wallets.settings("acme"))
    for flag in ("--pass-over", "--accept-gap"):
        assert "`redeliver` without" in redeliver(cluster, flag, status=2).err
    redeliver(cluster)
    wait_for(lambda: "ALARM" in deliverers.log and deliverers.parked(), "it to park again")
    redeliver(cluster, "--pass-over")
    assert seqs_until(wallets, 2) == [2]


@pytest.mark.parametrize(("flag", "sent"), [("--accept-gap", [1, 3]), ("--pass-over", [1, 2])])
def test_release_1_sees_no_resolution(flag, sent, cluster, wallets, deliverers, monkeypatch):
    """It stops at a field that it lacks, and a request without that field would send the record."""
    monkeypatch.setattr("roundproof_services.delivery.requests.ANSWER_SECONDS", 0)
    write_to_wallet_topic(cluster, *real(1, 3, 2))
    first = deliverers.start(wallets.settings("acme"))
    wait_for(deliverers.parked, "the gap")
    stop(first)
    assert "is stored" in redeliver(cluster, flag).out
    assert stored_requests(cluster) == []
    assert "still waits" in redeliver(cluster, status=3).err
    deliverers.start(wallets.settings("acme"))
    assert seqs_until(wallets, sent[-1]) == sent
    wait_until_saved(cluster, 3)
    redeliver(cluster)
    assert [set(each) for each in stored_requests(cluster)] == [
        {"pit", "partition", "offset", "id"}
    ]
