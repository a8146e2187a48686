"""A transactional copy between two topics, with the worker's own client."""

import asyncio
import sys

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer


async def copy(broker: str, source: str, target: str, group: str) -> None:
    reading = {"isolation_level": "read_committed", "auto_offset_reset": "earliest"}
    reading |= {"fetch_max_wait_ms": 25}  # The default of 500 would make it look slow.
    async with (
        AIOKafkaConsumer(
            source, bootstrap_servers=broker, group_id=group, enable_auto_commit=False, **reading
        ) as consumer,
        AIOKafkaProducer(
            bootstrap_servers=broker, transactional_id=group, max_batch_size=900_000
        ) as producer,
    ):
        print("is settling", flush=True)
        while True:
            if fetched := await consumer.getmany(timeout_ms=1000):
                async with producer.transaction():
                    for at, records in fetched.items():
                        for record in records:
                            await producer.send(target, record.value, record.key, at.partition)
                    offsets = {at: records[-1].offset + 1 for at, records in fetched.items()}
                    await producer.send_offsets_to_transaction(offsets, group)


asyncio.run(copy(*sys.argv[1:]))
