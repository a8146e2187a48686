"""Kafka as a SOURCE: what has been committed up to now."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress

import msgspec

from roundproof_client.connection.clients import partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.meters import latest_meters
from roundproof_client.reader import Record, TopicReader
from roundproof_client.restored.headers import is_copy
from roundproof_client.topics import Topic, find_topics
from roundproof_client.trimmed.notes import check_whole, trimmed_away
from roundproof_ledger.codec import checked_leaf, salt_of, secret_in
from roundproof_ledger.errors import NewerEntry
from roundproof_ledger.sources import Progress, Strays, copied
from roundproof_ledger.store.copying import check_newer
from roundproof_ledger.store.reader import Meter
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import Entry
from roundproof_schemas.errors import Tampered


class KafkaSource:
    def __init__(self, cluster: Cluster, progress: Progress = lambda _: None) -> None:
        self.cluster = cluster
        self._progress = progress

    def open(self, stack: ExitStack, pit: str | None, strays: Strays | None = None) -> Store:
        records = self._records(self.cluster.ledger, pit)
        if strays:
            return copied(stack, _without_strays(records, strays), pit, self._progress)
        return copied(
            stack, ((entry_in(each), each.value) for each in records), pit, self._progress
        )

    def entries(self, pit: str | None = None) -> Iterator[bytes]:
        return (record.value for record in self._records(self.cluster.ledger, pit))

    def instructions(self, pit: str | None = None) -> Iterator[bytes]:
        """From the wallet topic: what wallets were really told."""
        return (record.value for record in self._records(self.cluster.wallet, pit))

    def meters(self) -> list[Meter]:
        return latest_meters(self.cluster)

    def _records(self, name: str, pit: str | None) -> Iterator[Record]:
        (topic,) = find_topics(self.cluster, name)
        partitions = partitions_with(pit, topic)
        check_whole(self.cluster, topic, partitions)
        begun: set[bytes | None] = set()
        with TopicReader(self.cluster, topic, dict.fromkeys(partitions, 0)) as reader:
            for records in reader.until_now():
                for each in records:  # For a reader who may not see a restore's notes.
                    if each.key not in begun and _is_a_later_copy(each):
                        raise trimmed_away(self.cluster, topic, each.partition)
                    begun.add(each.key)
                yield from (each for each in records if not pit or each.key == pit.encode())


def partitions_with(pit: str | None, topic: Topic) -> list[int]:
    """All of them for every pit, and for a stray ledger."""
    if pit and ":" not in pit:
        return [partition_of(pit, topic.partitions)]
    return list(range(topic.partitions))


def _is_a_later_copy(record: Record) -> bool:
    with suppress(ValueError, LookupError, TypeError):
        return is_copy(record.headers) and msgspec.json.decode(record.value)["seq"] > 1
    return False


def _without_strays(records: Iterator[Record], strays: Strays) -> Iterator[tuple[Entry, bytes]]:
    pits: dict[str, tuple[bytes, int]] = {}
    for record in records:
        entry = None
        try:
            try:
                entry = entry_in(record)
            except NewerEntry as newer:
                check_newer(newer, record.value, *pits.get(newer.pit, (None, 0)))
                raise
            pit, seq, data = entry.pit, entry.seq, record.value
            secret, size = pits.get(pit) or (secret_in(data, pit), 0)
            checked_leaf(data, salt_of(secret, seq), pit, seq)
            if seq != size + 1:
                entry = None if seq <= size else entry  # A second copy of an entry hides nothing.
                raise Tampered(pit, size + 1, f"should come next, but entry {seq} does")
        except Tampered as error:
            strays.pass_over(error, entry)
        else:
            pits[pit] = secret, seq
            yield entry, data
