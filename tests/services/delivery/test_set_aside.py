"""A rejected instruction waits with its player's later ones, and everyone else is paid."""

import json

import pytest

from roundproof_client.connection.clients import partition_of
from roundproof_sandbox.processes import stop
from tests.support.commands import on, run, wait_for
from tests.support.deliveries import (
    HOME,
    for_players,
    ids_until,
    instruction,
    redeliver,
    seqs_until,
    wait_until_saved,
    write_to_wallet_topic,
)

pytestmark = pytest.mark.usefixtures("patience")
SET_ASIDE = 'on_reject = "set_aside"\n'
OTHER_PIT = next(pit for pit in "abcdefgh" if partition_of(pit, 3) != HOME)


@pytest.mark.parametrize("batch", [1, 50])
def test_a_player_waits_in_every_pit_and_is_sent_again_in_order(
    batch, cluster, wallets, deliverers
):
    wallets.refused_ids, wallets.refusal = {"main-3"}, b"closed\n\x1b[2J\xff" + b"x" * 999
    write_to_wallet_topic(cluster, *for_players("abacab"))
    settings = wallets.settings("acme", f"{SET_ASIDE}batch = {batch}")
    first = deliverers.start(settings)
    assert seqs_until(wallets, 6) == [1, 2, 4, 6]
    write_to_wallet_topic(cluster, *for_players("ab", OTHER_PIT))
    assert f"{OTHER_PIT}-1" not in ids_until(wallets, f"{OTHER_PIT}-2")
    waiting = deliverers.until_set_aside("main-3", "main-5", f"{OTHER_PIT}-1")
    answer = "HTTP 422: closed \x1b[2J\ufffd" + "x" * 188
    assert [each["answer"] for each in waiting] == [answer, None, None]
    text = run("status", *on(cluster)).out
    assert ("closed \\x1b[2J" in text, "main-5" in text) == (True, True)
    assert "\x1b" not in text + deliverers.log
    assert deliverers.log.count("ALARM instruction_set_aside") == 1
    wait_for(lambda: 'set_aside{operator="acme"} 3.0' in deliverers.metrics(), "the gauge")
    assert 'set_aside_players{operator="acme"} 1.0' in deliverers.metrics()

    first.kill()
    deliverers.start(settings)
    assert "HTTP 422: closed" in redeliver(cluster, "--player", "a", status=3).out
    assert "waits behind" in redeliver(cluster, "--id", "main-5", status=2).err
    assert "Nothing is set aside" in redeliver(cluster, "--player", "b", status=2).err
    assert "alone" in redeliver(cluster, "--player", "a", "--pass-over", status=2).err
    wallets.refused_ids, wallets.taken = set(), {}
    redeliver(cluster, "--id", "main-3")
    deliverers.until_set_aside()
    write_to_wallet_topic(cluster, *for_players("a", first=7))
    assert ids_until(wallets, "main-7") == ["main-3", "main-5", f"{OTHER_PIT}-1", "main-7"]
    assert "delivery_parked" not in deliverers.log


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_of_access_still_parks(status, cluster, wallets, deliverers):
    wallets.answers["acme"] = lambda: (status, {})
    write_to_wallet_topic(cluster, *for_players("ab"))
    deliverers.start(wallets.settings("acme", f"{SET_ASIDE}batch = 50"))
    assert "a batch of 2" in wait_for(deliverers.parked, "it to park")["acme"]
    assert deliverers.set_aside() == []


def test_a_passing_refusal_sets_nobody_aside(cluster, wallets, deliverers):
    troubles = [(404, {})] * 3
    wallets.answers["acme"] = lambda: troubles.pop() if troubles else (204, {})
    write_to_wallet_topic(cluster, *for_players("ab"))
    settings = wallets.settings("acme", f"{SET_ASIDE}batch = 50")
    deliverers.start(settings.replace("park_after = 0.3", "park_after = 60"))
    assert seqs_until(wallets, 2) == [1, 2]
    assert "ALARM" not in deliverers.log


@pytest.mark.parametrize("batch", [1, 50])
def test_many_players_in_a_row_park_and_one_command_resumes_them(
    batch, cluster, wallets, deliverers
):
    wallets.closed_accounts = set("abcde")
    write_to_wallet_topic(cluster, *for_players("aab"))
    settings = wallets.settings("acme", f"{SET_ASIDE}park_after_players = 3\nbatch = {batch}")
    first = deliverers.start(settings)
    deliverers.until_set_aside("main-1", "main-2", "main-3")
    first.kill()  # The count survives.
    write_to_wallet_topic(cluster, *for_players("cdez", first=4))
    deliverers.start(settings)
    why = wait_for(deliverers.parked, "it to park")["acme"]
    assert "3 players were rejected in a row, and last instruction 4" in why
    wallets.closed_accounts = {"c"}
    redeliver(cluster)
    deliverers.until_set_aside("main-4")
    assert sorted(seqs_until(wallets, 7)) == [1, 2, 3, 5, 6, 7]


def test_players_with_others_paid_between_them_do_not_park(cluster, wallets, deliverers):
    wallets.closed_accounts = set("abc")
    write_to_wallet_topic(cluster, *for_players("azbzcz"))
    deliverers.start(wallets.settings("acme", f"{SET_ASIDE}park_after_players = 2"))
    assert seqs_until(wallets, 6) == [2, 4, 6]


def test_those_who_wait_still_do_once_the_setting_is_off(cluster, wallets, deliverers):
    wallets.closed_accounts = {"a", "c"}
    write_to_wallet_topic(cluster, *for_players("ab"))
    first = deliverers.start(wallets.settings("acme", SET_ASIDE))
    wait_until_saved(cluster, 2)
    stop(first)
    write_to_wallet_topic(cluster, *for_players("abc", first=3))
    deliverers.start(wallets.settings("acme"))
    assert "(id main-5) was refused" in wait_for(deliverers.parked, "it to park")["acme"]
    deliverers.until_set_aside("main-1", "main-3")
    wallets.closed_accounts = set()
    redeliver(cluster, "--player", "a")
    assert seqs_until(wallets, 3) == [2, 4, 1, 3]
    assert deliverers.parked()


def test_from_seq_sends_what_is_set_aside_in_its_place(cluster, wallets, deliverers):
    wallets.refused_ids = {"main-2"}
    write_to_wallet_topic(cluster, *for_players("aabab"))
    deliverers.start(wallets.settings("acme", SET_ASIDE))
    wait_until_saved(cluster, 5)
    wallets.refused_ids, wallets.taken = {"main-1"}, {}
    redeliver(cluster, "--pit", "main", "--from-seq", 1)
    assert seqs_until(wallets, 5) == [3, 5]
    waiting = deliverers.until_set_aside("main-1", "main-2", "main-4")
    assert [each["seq"] for each in waiting] == [1, 2, 4]
    wallets.refused_ids, wallets.taken = set(), {}
    redeliver(cluster, "--pit", "main", "--from-seq", 1)
    deliverers.until_set_aside()
    sent = list(dict.fromkeys(seqs_until(wallets, 5)))
    assert (sent[0], [seq for seq in sent if seq in (1, 2, 4)]) == (1, [1, 2, 4])


def test_a_false_record_is_passed_over_and_frees_its_seq(cluster, wallets, deliverers):
    wallets.refused_ids = {"false"}
    false = instruction(2, id="false", player="b")
    write_to_wallet_topic(cluster, *for_players("a"), false, *for_players("bbc", first=2))
    deliverers.start(wallets.settings("acme", SET_ASIDE))
    assert seqs_until(wallets, 4) == [1, 4]
    deliverers.until_set_aside("false", "main-3")
    redeliver(cluster, "--pass-over", "--id", "false")
    assert seqs_until(wallets, 3)[:4] == [1, 4, 2, 3]
    deliverers.until_set_aside()


def test_a_rejected_record_with_no_player_parks(cluster, wallets, deliverers):
    wallets.refused_ids = {"main-1"}
    write_to_wallet_topic(cluster, instruction(1))
    deliverers.start(wallets.settings("acme", SET_ASIDE))
    assert "HTTP 422" in wait_for(deliverers.parked, "it to park")["acme"]
    assert {json.loads(body)["id"] for *_, body in wallets.requests["acme"]} == {"main-1"}
