"""Kafka as a SOURCE: what has been committed up to now."""

from collections.abc import Iterator
from contextlib import ExitStack

from roundproof_client.connection.clients import partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.meters import latest_meters
from roundproof_client.reader import Record, TopicReader
from roundproof_client.topics import find_topics
from roundproof_ledger.sources import Progress, copied
from roundproof_ledger.store.reader import Meter
from roundproof_ledger.store.store import Store


class KafkaSource:
    def __init__(self, cluster: Cluster, progress: Progress = lambda _: None) -> None:
        self.cluster = cluster
        self._progress = progress

    def open(self, stack: ExitStack, pit: str | None = None) -> Store:
        entries = ((entry_in(each), each.value) for each in self._records(self.cluster.ledger, pit))
        return copied(stack, entries, pit, self._progress)

    def entries(self, pit: str | None = None) -> Iterator[bytes]:
        return (record.value for record in self._records(self.cluster.ledger, pit))

    def instructions(self, pit: str | None = None) -> Iterator[bytes]:
        """From the wallet topic: what wallets were really told."""
        return (record.value for record in self._records(self.cluster.wallet, pit))

    def meters(self) -> list[Meter]:
        return latest_meters(self.cluster)

    def _records(self, name: str, pit: str | None) -> Iterator[Record]:
        (topic,) = find_topics(self.cluster, name)
        partitions = list(range(topic.partitions))
        if pit and ":" not in pit:
            partitions = [partition_of(pit, topic.partitions)]
        with TopicReader(self.cluster, topic, dict.fromkeys(partitions, 0)) as reader:
            for records in reader.until_now():
                yield from (each for each in records if not pit or each.key == pit.encode())
