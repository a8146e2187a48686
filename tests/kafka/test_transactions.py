"""What exactly-once rests on, shown with the worker's client on a real Apache Kafka."""

import asyncio

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import KafkaError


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
