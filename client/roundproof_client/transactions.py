"""Transactions left open on a topic. Nothing written after the start of one can be read."""

from contextlib import suppress
from typing import NamedTuple

from kafka import IsolationLevel, KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import KafkaError

from roundproof_client.connection.clients import admin
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import Topic


class Holder(NamedTuple):
    """Who holds a transaction open, as far as Kafka will tell this client."""

    producer_id: int | None = None
    transactional_id: str | None = None


class Ends(NamedTuple):
    """Of one partition."""

    committed: int
    high_watermark: int

    @property
    def is_blocked(self) -> bool:
        """Whether a transaction is open, which then starts at `committed`."""
        return self.committed < self.high_watermark


def ends_of(client: KafkaAdminClient, topic: Topic) -> dict[int, Ends]:
    # Asked for first, so that what is written meanwhile does not look held back.
    written = _latest(client, topic, IsolationLevel.READ_UNCOMMITTED)
    committed = _latest(client, topic, IsolationLevel.READ_COMMITTED)
    return {at: Ends(committed[at], max(committed[at], written[at])) for at in written}


def holder_of(cluster: Cluster, topic: str, partition: int, offset: int) -> Holder | None:
    """Of the transaction that starts at this offset. None if it has ended."""
    place = TopicPartition(topic, partition)
    with admin(cluster) as client:
        try:
            producers = client.describe_producers([place])[place].active_producers
        except KafkaError as error:
            if error.retriable:
                raise
            return Holder()
        for each in producers:
            if 0 <= each.current_transaction_start_offset <= offset:
                return Holder(each.producer_id, _transactional_id(client, each.producer_id))
    return None


def listing_command(cluster: Cluster, partition: int, topic: str | None = None) -> str:
    place = f"--topic {topic or cluster.events} --partition {partition}"
    return f"{transactions_tool(cluster)} describe-producers {place}"


def transactions_tool(cluster: Cluster) -> str:
    return f"kafka-transactions.sh --bootstrap-server {cluster.kafka}"


def _latest(client: KafkaAdminClient, topic: Topic, isolation: IsolationLevel) -> dict[int, int]:
    latest = {TopicPartition(topic.name, at): OffsetSpec.LATEST for at in range(topic.partitions)}
    ends = client.list_partition_offsets(latest, isolation)
    return {each.partition: end.offset for each, end in ends.items()}


def _transactional_id(client: KafkaAdminClient, producer_id: int) -> str | None:
    """Kafka lists only the ids that this client may describe."""
    with suppress(KafkaError):
        for listed in client.list_transactions(producer_id_filters=[producer_id]).values():
            for each in listed:
                return str(each.transactional_id)
    return None
