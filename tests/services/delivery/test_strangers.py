"""Records on the wallet topic that no worker wrote. Whatever is signed reaches `wallets.taken`."""

import json
import random
from contextlib import closing

import pytest
from aiokafka import AIOKafkaConsumer, errors
from kafka import TopicPartition

from roundproof_client.connection.clients import admin, partition_of
from roundproof_client.topics import find_topics
from roundproof_sandbox.processes import stop
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.notes import Copy
from roundproof_services.delivery.progress import PLACES_KEPT, Bookmark, Span
from tests.support.commands import on, run, wait_for
from tests.support.deliveries import (
    HOME,
    forged,
    ids_until,
    instruction,
    real,
    redeliver,
    seqs_until,
    store_offset,
    wait_until_saved,
    while_running,
    write_to_wallet_topic,
)

ALARM = "ALARM instruction_repeated"


@pytest.mark.parametrize("batch", [1, 50])
def test_a_repeat_is_passed_over_with_one_alarm_each(batch, cluster, wallets, deliverers):
    spaced = json.dumps(json.loads(forged(4))).encode()
    strangers = [forged(1), forged(3), forged(0), instruction(2), spaced]
    others = [instruction(4, operator="bolt", player="acme")]
    write_to_wallet_topic(cluster, *real(1, 2, 3), *strangers, *others, *real(4, 5))
    deliverers.start(wallets.settings("acme", f"batch = {batch}"))
    assert seqs_until(wallets, 5) == [1, 2, 3, 4, 5]
    assert deliverers.log.count(ALARM) == len(strangers)
    assert f"Offset 4 of partition {HOME} (seq 3 of pit main, id forged-3)" in deliverers.log
    assert 'alarms_total{alarm="instruction_repeated"} 5.0' in deliverers.metrics()


def test_nothing_is_signed_from_another_partition_than_the_pits(cluster, wallets, deliverers):
    write_to_wallet_topic(cluster, forged(1), forged(2), forged(9), partition=(HOME + 1) % 3)
    deliverers.start(wallets.settings("acme"))
    wait_for(lambda: deliverers.log.count(ALARM) == 3, "the alarms")
    write_to_wallet_topic(cluster, *real(1, 2))
    assert seqs_until(wallets, 2) == [1, 2]


def test_a_repeat_is_known_after_kills_and_stops(cluster, wallets, deliverers):
    write_to_wallet_topic(cluster, *real(1, 2))
    for seq, end in ((3, lambda process: process.kill()), (4, stop), (5, stop)):
        process = deliverers.start(wallets.settings("acme"))
        seqs_until(wallets, seq - 1)
        wait_until_saved(cluster, 2 + 3 * (seq - 3))
        end(process)
        process.wait()
        write_to_wallet_topic(cluster, forged(1), forged(seq - 1), instruction(seq))
    assert seqs_until(wallets, 4) == [1, 2, 3, 4]
    assert deliverers.log.count(ALARM) == 4


def test_a_repeat_is_known_after_kafka_fails(cluster, wallets, sender, monkeypatch):
    getmany, failures = AIOKafkaConsumer.getmany, []

    async def failing_once(consumer, at, **options):
        if at.partition == HOME and wallets.taken and not failures:
            failures.append(at)
            write_to_wallet_topic(cluster, forged(2), *real(3))
            raise errors.KafkaConnectionError
        return await getmany(consumer, at, **options)

    monkeypatch.setattr(AIOKafkaConsumer, "getmany", failing_once)
    write_to_wallet_topic(cluster, *real(1, 2))
    assert while_running(sender, lambda: seqs_until(wallets, 3)) == [1, 2, 3]
    assert failures


def test_thousands_of_pits_are_known_without_reading_history(cluster, wallets, deliverers):
    names = random.Random(1)
    pits = [names.randbytes(32).hex() for _ in range(3000)]
    write_to_wallet_topic(cluster, *(instruction(1, pit) for pit in pits))
    settings = wallets.settings("acme", "batch = 500")
    first = deliverers.start(settings)
    wait_until_saved(cluster, len(pits))
    stop(first)
    with closing(Bookmarks(cluster)) as bookmarks, admin(cluster) as client:
        offsets = bookmarks.read("acme").offsets
        client.delete_records({TopicPartition(cluster.wallet, at): offsets[at] for at in offsets})
    wallets.taken.clear()
    some = pits[::100]
    write_to_wallet_topic(
        cluster, *(forged(1, pit) for pit in some), *(instruction(2, pit) for pit in some)
    )
    deliverers.start(settings)
    wait_until_saved(cluster, len(pits) + 2 * len(some))
    assert sorted(each["id"] for each in wallets.taken["acme"]) == sorted(f"{p}-2" for p in some)
    assert deliverers.log.count(ALARM) == len(some)
    operators = [
        each["operator"] for each in run("status", *on(cluster), "--json").json["deliveries"]
    ]
    assert operators == ["acme"]


def test_damaged_seqs_are_worked_out_again(cluster, wallets, deliverers):
    write_to_wallet_topic(cluster, *real(1, 2))
    first = deliverers.start(wallets.settings("acme"))
    wait_until_saved(cluster, 2)
    stop(first)
    for copy in (0, 1):
        store_offset(cluster, f"{cluster.prefix}.delivery.seqs.{copy}.0.acme", {0: 0}, "AAAA")
    write_to_wallet_topic(cluster, forged(1), *real(3))
    deliverers.start(wallets.settings("acme"))
    assert seqs_until(wallets, 3) == [1, 2, 3]


def test_redelivery_sends_the_real_ones_only(cluster, wallets, deliverers):
    write_to_wallet_topic(cluster, *real(1), forged(3), *real(2, 3), forged(2), forged(3), *real(4))
    deliverers.start(wallets.settings("acme"))
    assert "before 3" in wait_for(deliverers.parked, "the gap")["acme"]
    assert "no instruction 9" in redeliver(cluster, "--pit", "main", "--from-seq", 9, status=2).err
    redeliver(cluster, "--pass-over")
    assert seqs_until(wallets, 4) == [1, 2, 3, 4]
    for start in (3, 1):
        wait_until_saved(cluster, 7)
        wallets.taken.clear()
        redeliver(cluster, "--pit", "main", "--from-seq", start)
        assert seqs_until(wallets, 4) == list(range(start, 5))
    assert deliverers.log.count(ALARM) == 2


def test_a_gap_after_a_restart_parks_until_a_person_accepts_it(cluster, wallets, deliverers):
    write_to_wallet_topic(cluster, *real(1, 2))
    first = deliverers.start(wallets.settings("acme"))
    wait_until_saved(cluster, 2)
    assert "not parked at a record" in redeliver(cluster, "--accept-gap", status=2).err
    first.kill()
    write_to_wallet_topic(cluster, *real(5, 6), forged(5), forged(3), *real(7))
    deliverers.start(wallets.settings("acme"))
    assert "lacks instructions of pit main before 5" in wait_for(deliverers.parked, "it")["acme"]
    redeliver(cluster)
    wait_for(lambda: deliverers.log.count("ALARM delivery_parked") == 2, "it to park again")
    wait_for(deliverers.parked, "the bookmark")
    assert seqs_until(wallets, 2) == [1, 2]
    redeliver(cluster, "--accept-gap")
    assert seqs_until(wallets, 7) == [1, 2, 5, 6, 7]
    wait_until_saved(cluster, 7)
    wallets.taken.clear()
    redeliver(cluster, "--pit", "main", "--from-seq", 6)
    assert seqs_until(wallets, 7) == [6, 7]


def test_what_cannot_be_sent_parks_until_it_is_passed_over(cluster, wallets, deliverers):
    unsendable = [
        instruction("two"),
        instruction(2, id="line\nbreak"),
        instruction(2, note="x").replace(b'"x"', b'"\xff"'),
    ]
    write_to_wallet_topic(cluster, *real(1), *unsendable, *real(2))
    deliverers.start(wallets.settings("acme"))
    for offset in (1, 2, 3):
        why = f"offset {offset} of partition {HOME} is no instruction."
        wait_for(lambda why=why: deliverers.parked() == {"acme": why}, why)
        assert "not at a gap" in redeliver(cluster, "--accept-gap", status=2).err
        redeliver(cluster, "--pass-over")
    assert seqs_until(wallets, 2) == [1, 2]


def test_the_first_record_with_a_seq_wins_and_the_alarm_says_to_check(cluster, wallets, deliverers):
    """The limit that the manual states."""
    write_to_wallet_topic(cluster, *real(1), forged(2), *real(2, 3))
    deliverers.start(wallets.settings("acme"))
    assert ids_until(wallets, "main-3") == ["main-1", "forged-2", "main-3"]
    assert "(seq 2 of pit main, id main-2)" in deliverers.log
    assert "If the ledger holds this id" in deliverers.log


def test_added_partitions_do_not_make_real_records_look_misplaced(cluster, wallets, deliverers):
    assert partition_of("main", 7) != HOME
    write_to_wallet_topic(cluster, *real(1))
    first = deliverers.start(wallets.settings("acme"))
    wait_until_saved(cluster, 1)
    stop(first)
    write_to_wallet_topic(cluster, *real(2))
    with admin(cluster) as client:
        client.create_partitions({cluster.wallet: 7})
    wait_for(lambda: find_topics(cluster, cluster.wallet)[0].partitions == 7, "the partitions")
    deliverers.start(wallets.settings("acme"))
    assert seqs_until(wallets, 2) == [1, 2]


@pytest.mark.parametrize("batch", [1, 50])
@pytest.mark.parametrize("false", [forged(2), forged(1, "made-up")], ids=["next", "made-up"])
def test_a_refused_record_is_passed_over_by_id_and_takes_no_seq(
    false, batch, cluster, wallets, deliverers
):
    id, settings = json.loads(false)["id"], wallets.settings("acme", f"batch = {batch}")
    wallets.refused_ids = {id}
    write_to_wallet_topic(cluster, *real(1), false, *real(2, 3))
    first = deliverers.start(settings)
    assert "refused with HTTP 422" in wait_for(deliverers.parked, "the refusal")["acme"]
    assert id in redeliver(cluster, "--pass-over", status=2).err
    assert "main-9" in redeliver(cluster, "--pass-over", "--id", "main-9", status=2).err
    assert "not at a gap" in redeliver(cluster, "--accept-gap", status=2).err
    redeliver(cluster, "--pass-over", "--id", id)
    assert set(seqs_until(wallets, 3)) == {1, 2, 3}
    wait_until_saved(cluster, 4)
    stop(first)
    wallets.taken.clear()
    wallets.refused_ids = set()
    deliverers.start(settings)
    redeliver(cluster, "--pit", "main", "--from-seq", 2)
    assert seqs_until(wallets, 3) == [2, 3]
    assert ALARM not in deliverers.log


def test_passing_over_a_real_instruction_parks_at_the_gap_it_leaves(cluster, wallets, deliverers):
    wallets.refused_ids = {"main-2"}
    write_to_wallet_topic(cluster, *real(1, 2, 3))
    deliverers.start(wallets.settings("acme"))
    assert "(id main-2)" in wait_for(deliverers.parked, "the refusal")["acme"]
    assert "main-3" in redeliver(cluster, "--pass-over", "--id", "main-3", status=2).err
    redeliver(cluster, "--pass-over", "--id", "main-2")
    wait_for(lambda: "before 3" in deliverers.parked().get("acme", ""), "the gap")
    assert seqs_until(wallets, 1) == [1]


def test_an_id_that_a_refused_batch_holds_twice_is_not_passed_over(cluster, wallets, deliverers):
    wallets.refused_ids = {"main-1"}
    write_to_wallet_topic(cluster, *real(1), instruction(2, id="main-1"))
    deliverers.start(wallets.settings("acme", "batch = 50"))
    wait_for(deliverers.parked, "the refusal")
    assert "batch = 1" in redeliver(cluster, "--pass-over", "--id", "main-1", status=2).err


def test_the_fullest_bookmark_fits_in_what_a_broker_stores(cluster):
    places = [(999, 10**12 + each) for each in range(PLACES_KEPT)]
    bookmark = Bookmark({0: 10**12}, "x" * 400, "f" * 16, None, places, 1000)
    bookmark.passed_over, bookmark.refused = places, Span(999, 10**12, 10**12)
    bookmark.set_aside, bookmark.set_aside_from = Copy(1, 999), {0: 7}
    bookmark.last_order, bookmark.topic_id = "f" * 16, "t" * 36
    bookmark.set_aside_digest = "f" * 16
    with closing(Bookmarks(cluster)) as bookmarks:
        bookmarks.write("acme", bookmark)
        assert bookmarks.read("acme") == bookmark
