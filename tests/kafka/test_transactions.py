"""What exactly-once rests on, shown with the worker's client on a real Apache Kafka."""

import asyncio
from collections import deque
from contextlib import aclosing

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import KafkaError

from roundproof_ledger.store.store import Store
from roundproof_services.worker.kafka.kafka_log import KafkaLog
from roundproof_services.worker.kafka.log import LogTrouble
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.settler import Settler
from tests.faults.simulation import SOURCE, Record


def producer(cluster):
    return AIOKafkaProducer(
        **cluster.aiokafka_options(), transactional_id=cluster.transactional_id(0)
    )


async def write(producer, topic, value):
    await producer.begin_transaction()
    await producer.send_and_wait(topic, value, partition=0)


async def read(cluster, topic, isolation="read_committed", until=b"last"):
    """Markers are written after a commit is answered, so read up to a known last record."""
    async with AIOKafkaConsumer(
        **cluster.aiokafka_options(), isolation_level=isolation
    ) as consumer:
        consumer.assign([TopicPartition(topic, 0)])
        consumer.seek(TopicPartition(topic, 0), 0)
        values = []
        while until not in values:
            values.append((await asyncio.wait_for(consumer.getone(), 20)).value)
        return values


def test_a_transaction_commits_to_several_topics_together_with_a_position(cluster):
    events = TopicPartition(cluster.events, 0)

    async def scenario():
        async with producer(cluster) as writer:
            await write(writer, cluster.ledger, b"entry")
            await writer.send_and_wait(cluster.wallet, b"instruction", partition=0)
            await writer.send_offsets_to_transaction({events: 7}, cluster.group)
            await writer.commit_transaction()
            await write(writer, cluster.ledger, b"last")
            await writer.commit_transaction()
        assert await read(cluster, cluster.ledger) == [b"entry", b"last"]
        assert await read(cluster, cluster.wallet, until=b"instruction") == [b"instruction"]
        async with AIOKafkaConsumer(**cluster.aiokafka_options(), group_id=cluster.group) as member:
            assert await member.committed(events) == 7

    asyncio.run(scenario())


def test_an_aborted_transaction_is_invisible_only_under_read_committed(cluster):
    async def scenario():
        async with producer(cluster) as writer:
            await write(writer, cluster.wallet, b"aborted")
            await writer.abort_transaction()
            await write(writer, cluster.wallet, b"last")
            await writer.commit_transaction()
        assert await read(cluster, cluster.wallet) == [b"last"]
        assert await read(cluster, cluster.wallet, "read_uncommitted") == [b"aborted", b"last"]

    asyncio.run(scenario())


@pytest.mark.parametrize("next_step", ["commit", "send"])
def test_a_second_producer_with_the_same_id_fences_the_first(cluster, next_step):
    async def scenario():
        async with producer(cluster) as first:
            await write(first, cluster.wallet, b"from the fenced")
            async with producer(cluster) as second:
                with pytest.raises(KafkaError, match=r"Fenced|Epoch"):
                    await (
                        first.commit_transaction()
                        if next_step == "commit"
                        else first.send_and_wait(cluster.wallet, b"again", partition=0)
                    )
                await write(second, cluster.wallet, b"last")
                await second.commit_transaction()
        assert await read(cluster, cluster.wallet) == [b"last"]

    asyncio.run(scenario())


def test_once_a_fence_returns_the_last_owners_transaction_is_over(cluster):
    """So the end of the ledger topic, asked for after fencing, is the whole of it."""

    async def end(isolation):
        async with AIOKafkaConsumer(
            **cluster.aiokafka_options(), isolation_level=isolation
        ) as asker:
            [offset] = (await asker.end_offsets([TopicPartition(cluster.ledger, 0)])).values()
            return offset

    async def scenario():
        async with producer(cluster) as first:
            await write(first, cluster.ledger, b"left open")
            assert (await end("read_committed"), await end("read_uncommitted")) == (0, 1)
            async with producer(cluster):
                assert await end("read_committed") == await end("read_uncommitted") == 2

    asyncio.run(scenario())


@pytest.mark.parametrize("stranger", ["a marker", "an entry"])
def test_a_gap_in_the_ledger_is_allowed_only_if_it_holds_no_data(stranger, cluster, tmp_path):
    def record(offset):
        return deque([Record(offset, None, b"no pit")])

    async def scenario(store):
        async with aclosing(KafkaLog(cluster, 0, 10)) as log:
            settler = Settler(store, log, SOURCE, Policy(checks_clocks=False))
            await settler.recover(asyncio.Lock())
            await settler.settle(record(0))
            for offset in (1, 2):
                options = cluster.aiokafka_options()
                async with AIOKafkaProducer(**options, transactional_id="other") as other:
                    await write(other, cluster.wallet, b"elsewhere")
                    if stranger == "an entry" and offset == 2:
                        await other.send_and_wait(cluster.ledger, b"entry", partition=0)
                    else:
                        ledger = TopicPartition(cluster.ledger, 0)
                        other._txn_manager.maybe_add_partition_to_txn(ledger)
                        await other.send_and_wait(cluster.meters, b"1", b"key", partition=0)
                    await other.commit_transaction()
                async with AIOKafkaProducer(**options, transactional_id="other"):
                    pass  # It starts only once the last one's markers are written.
                await settler.settle(record(offset))

    with Store.writing(tmp_path / "file", for_worker=True) as store:
        if stranger == "an entry":
            with pytest.raises(LogTrouble, match="another producer wrote"):
                asyncio.run(scenario(store))
        else:
            asyncio.run(scenario(store))
            assert store.positions()[0].offset == 7  # Four entries, two commits and two gaps.
