"""Small state in Kafka: the offsets of groups that nobody joins, and the notes that go with them.

One write to one group is atomic. A broker takes 4 KB of notes with an offset, so anything longer is
cut into pages, a group each. There are two copies of those: the writer names one while it writes
the other, so a crash never spoils both.
"""

import gzip
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import msgspec
from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import NoError
from kafka.structs import OffsetAndMetadata

from roundproof_client.connection.clients import GroupAdmin
from roundproof_client.connection.cluster import Cluster

PAGE_CHARACTERS = 4000
REFRESH_SECONDS = 3600
"""Kafka forgets an offset that has not been written for a week."""
T = TypeVar("T")


class Copy(NamedTuple):
    number: int = 0
    pages: int = 0


class Notes:
    """For any thread. A group's name is given without `PREFIX.delivery.`."""

    def __init__(self, cluster: Cluster) -> None:
        self._admin = GroupAdmin(cluster)
        self._topic = cluster.wallet
        self._prefix = f"{cluster.prefix}.delivery."

    def close(self) -> None:
        self._admin.close()

    def names_after(self, start: str) -> list[str]:
        groups = [each["group_id"] for each in self._admin.call(lambda it: it.list_groups())]
        start = self._prefix + start
        return sorted(each.removeprefix(start) for each in groups if each.startswith(start))

    def read(self, name: str) -> dict[int, OffsetAndMetadata]:
        group = self._prefix + name
        stored = self._admin.call(lambda client: client.list_group_offsets(group)[group].items())
        return {
            at.partition: each
            for at, each in stored
            if at.topic == self._topic and each.offset >= 0
        }

    def write(self, name: str, offsets: Mapping[int, int], notes: Mapping[int, object]) -> None:
        """Both are by partition. Notes are stored as JSON."""
        stored = {
            TopicPartition(self._topic, at): OffsetAndMetadata(
                offset, msgspec.json.encode(notes[at]).decode() if at in notes else "", -1
            )
            for at, offset in offsets.items()
        }
        self._store(name, stored)

    def read_one(self, name: str, type: type[T]) -> T | None:
        stored = self.read(name)
        return msgspec.json.decode(stored[0].metadata, type=type) if 0 in stored else None

    def write_one(self, name: str, note: object) -> None:
        self.write(name, {0: 0}, {0: note})

    def read_pages(self, kind: str, operator: str, copy: Copy, type: type[T]) -> T | None:
        """None if the copy is missing or damaged."""
        pages = [self.read(name) for name in _pages(kind, operator, copy)]
        try:
            packed = b64decode("".join(page[0].metadata for page in pages))
            return msgspec.json.decode(gzip.decompress(packed), type=type)
        except (KeyError, ValueError, EOFError, OSError, zlib.error):
            return None

    def write_pages(self, kind: str, operator: str, value: object, *, sparing: Copy) -> Copy:
        text = b64encode(gzip.compress(msgspec.json.encode(value), compresslevel=1)).decode()
        pages = [text[at : at + PAGE_CHARACTERS] for at in range(0, len(text), PAGE_CHARACTERS)]
        copy = Copy(1 - sparing.number, len(pages))
        for name, page in zip(_pages(kind, operator, copy), pages, strict=True):
            self._store(name, {TopicPartition(self._topic, 0): OffsetAndMetadata(0, page, -1)})
        return copy

    def _store(self, name: str, stored: dict[TopicPartition, OffsetAndMetadata]) -> None:
        def store(client: KafkaAdminClient) -> None:
            for error in client.alter_group_offsets(self._prefix + name, stored).values():
                if error is not NoError:
                    raise error()

        self._admin.call(store)


def _pages(kind: str, operator: str, copy: Copy) -> list[str]:
    return [f"{kind}.{copy.number}.{page}.{operator}" for page in range(copy.pages)]
