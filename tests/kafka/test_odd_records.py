"""Whatever a broker stores, every reader of ours gets past it, in bounded memory."""

import tracemalloc
from contextlib import closing

import pytest
from aiokafka import TopicPartition
from aiokafka.consumer import fetcher
from aiokafka.errors import CorruptRecordException
from kafka.record.util import calc_crc32c

from roundproof_client.connection.clients import partition_of
from roundproof_client.unpacking.aiokafka_hooks import read_any_record
from roundproof_client.unpacking.batches import records_in
from roundproof_ledger.entry_builder import KeptRecord
from roundproof_schemas.entries import Origin, SourcePartition
from roundproof_services.worker.safety import check_topics
from tests.support.batches import BAD_HEADER, CODECS, batch_of, raw_producer, swollen
from tests.support.cases import as_bytes
from tests.support.commands import run
from tests.support.ledger_play import LedgerGame
from tests.support.play import Game
from tests.support.workers import receipt_of

HOME = partition_of("main", 3)
AWAY = (HOME + 1) % 3


def lag(site):
    return sum(each["lag"] for each in run("status", *site.source, "--json").json["partitions"])


def test_a_header_name_that_is_not_utf_8_stops_nothing(site):
    game, sent = Game(), []
    site.publish(as_bytes(game.events))
    for codec in CODECS:
        with closing(raw_producer(site.cluster, compression_type=codec, linger_ms=500)) as producer:
            for partition in (HOME, AWAY):
                for headers in ([], [BAD_HEADER], []):
                    game.open(f"r{len(sent)}", video="v" * 1000)
                    (value,) = as_bytes(game.events[-1:])
                    sent.append(producer.send(site.cluster.events, value, None, headers, partition))
            producer.flush()
    assert lag(site) == len(game.events)
    site.start()
    with site.verdicts() as reader:
        entries = [reader.verdict_of(receipt_of(each.get())) for each in sent]
    assert [(each.round, each.verdict) for each in entries] == [
        (f"r{number}", "accepted") for number in range(len(sent))
    ]
    assert run("audit", *site.source, "--json").json["events"] == len(game.events)


def read_by_aiokafka(batch):
    read_any_record()
    place, batches = TopicPartition("topic", 0), fetcher.MemoryRecords(batch)
    return fetcher.PartitionRecords(place, batches, [], 0, None, None, True, 1)


@pytest.mark.parametrize("read", [records_in, read_by_aiokafka])
def test_a_null_header_name_is_read_as_an_empty_one(read):
    batch = batch_of([b"a", b"b", b"c"], lambda at: [("", b"null")] * (at == 1))
    batch = batch.replace(b"\x00\x08null", b"\x01\x08null")  # Its length, from 0 to -1.
    batch = batch[:17] + calc_crc32c(batch[21:]).to_bytes(4) + batch[21:]
    assert [(each.offset, each.timestamp, each.value, *each.headers) for each in read(batch)] == [
        (0, 1000, b"a"),
        (1, 1001, b"b", ("", b"null")),
        (2, 1002, b"c"),
    ]


def test_a_batch_that_fails_its_checksum_is_still_refused():
    batch = batch_of([b"sound"], lambda _: []).replace(b"sound", b"round")
    with pytest.raises(CorruptRecordException):
        list(read_by_aiokafka(batch))


def test_such_a_name_on_the_ledger_topic_stops_neither_a_rebuild_nor_an_audit(site):
    site.publish(as_bytes(Game().events))
    worker = site.start()
    site.wait_until_settled()
    worker.stop()
    ids = check_topics(site.cluster).topic_ids
    other = LedgerGame(
        next(pit for pit in "abcdefgh" if partition_of(pit, 3) == AWAY), publish=False
    )
    other.writer.start_pit(other.pit, bytes(32), SourcePartition(AWAY, 3, ids))
    other.writer.record_malformed(
        other.pit, "it has no value", KeptRecord(None), Origin(AWAY, 0, 1)
    )
    site.send(None, AWAY, key=other.pit.encode())
    for data in other.store.take_new().data:
        site.send(data, AWAY, [BAD_HEADER], site.cluster.ledger, other.pit.encode())
    site.start("b").wait_for_log(f"Partition {AWAY} is settling from offset 1")
    assert run("audit", *site.source, "--json").json["events"] == 2


@pytest.mark.parametrize("batch_size", [1, 1 << 30], ids=["a batch each", "one batch"])
def test_records_that_swell_when_unpacked_are_held_a_few_at_a_time(batch_size, site):
    value, count = swollen(10), 30
    options = {"compression_type": "zstd", "batch_size": batch_size, "linger_ms": 20_000}
    with closing(raw_producer(site.cluster, **options)) as producer:
        shapes = [(value, None, None), (b"{}", value, None), (b"{}", None, [("big", value)])]
        sent = [producer.send(site.cluster.events, *each, HOME) for each in shapes * (count // 3)]
        producer.flush()
    tracemalloc.start()
    try:
        assert lag(site) == count
        assert tracemalloc.get_traced_memory()[1] < 8 * len(value)
    finally:
        tracemalloc.stop()
    worker = site.start()
    assert site.verdict_of(sent[-1].get()).code == "malformed"
    entry = site.verdict_of(sent[-3].get())
    assert (entry.pit, entry.length) == ("main", len(value))
    assert worker.peak_megabytes < 220  # About 90 of them are Python and its libraries.
