"""How far each operator's delivery has got, and what a person has asked of it.

Both are kept in Kafka, as the offsets of groups that nobody joins. So a deliverer needs no disk,
and any machine can ask after it. If they are lost, all is sent again, which wallets allow for.

Each pit's last `seq` is kept too, but only to save reading the topic from its start. A broker
takes 4 KB of notes with an offset, so these are cut into pages, a group each. There are two
copies: the bookmark names one while the other is written, so a crash never spoils both.
"""

import gzip
import secrets
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec
from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import NoError
from kafka.structs import OffsetAndMetadata

from roundproof_client.connection.clients import GroupAdmin
from roundproof_client.connection.cluster import Cluster
from roundproof_client.transactions import Ends
from roundproof_services.delivery.sequencing import Fault, Overrides, SeqChecker, Seqs

PAGE_CHARACTERS = 4000
PLACES_KEPT = 80
"""Of accepted gaps, and of records passed over. Both lists share a bookmark's 4 KB of notes."""


class SeqsCopy(NamedTuple):
    number: int = 0
    pages: int = 0


class Span(NamedTuple):
    """The offsets of a record, or of a batch."""

    partition: int
    first: int
    last: int


class Request(msgspec.Struct, frozen=True):
    """Resume; and with a pit, send it again from this offset. Release 1 stops at any new field."""

    pit: str | None = None
    partition: int = 0
    offset: int = 0
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))


class Resolution(msgspec.Struct, frozen=True):
    """A person's, about a record that parked an operator.

    It is stored apart from requests. Release 1 would take it for "resume", and send the record.
    """

    action: Literal["pass_over", "accept_gap"]
    partition: int
    offset: int


class Bookmark(msgspec.Struct):
    offsets: dict[int, int] = {}
    """By partition: everything that was due before this has been accepted by the wallet."""
    parked: str | None = None
    """Why."""
    last_request: str | None = msgspec.field(default=None, name="obeyed")
    """The id of the last one that was carried out."""
    fault: tuple[int, Fault] | None = msgspec.field(default=None, name="doubt")
    """If one parked it: the partition whose next record has it, and its kind."""
    accepted_gaps: list[tuple[int, int]] = []
    """The partition and offset of the record after each."""
    partitions: int | None = None
    """How many the topic began with. Adding more must not make its records look misplaced."""
    topic_id: str | None = None
    """Of the wallet topic that the offsets are in. Release 1 did not note it."""
    seqs: SeqsCopy = SeqsCopy()
    refused: Span | None = None
    """If a refusal parked it: what the wallet refused."""
    passed_over: list[tuple[int, int]] = []
    """The partition and offset of each record that a person has called false."""
    unchecked_before: dict[int, int] = {}
    """By partition: how far release 1 had got. It has a group of its own, being of any size."""

    @property
    def partition_count(self) -> int:
        return self.partitions or len(self.offsets)

    @property
    def parked_at(self) -> Span | None:
        """Release 1 did not note this."""
        if self.fault:
            partition, _ = self.fault
            return Span(partition, self.offsets[partition], self.offsets[partition])
        return self.refused

    def lag(self, ends: Mapping[int, Ends]) -> int:
        return sum(max(0, end.high_watermark - self.offsets.get(at, 0)) for at, end in ends.items())

    def seq_checker(self, operator: str, partition: int, seqs: Seqs) -> SeqChecker:
        overrides = Overrides(
            {offset for at, offset in self.accepted_gaps if at == partition},
            {offset for at, offset in self.passed_over if at == partition},
            self.unchecked_before.get(partition, 0),
        )
        return SeqChecker(operator, partition, self.partition_count, overrides, seqs)

    def can_apply(self, resolution: Resolution) -> bool:
        span = self.parked_at
        if not span or span.partition != resolution.partition:
            return False
        return span.first <= resolution.offset <= span.last and not self.has_applied(resolution)

    def has_applied(self, resolution: Resolution) -> bool:
        return (resolution.partition, resolution.offset) in self._places_for(resolution)

    def apply(self, resolution: Resolution) -> None:
        places = self._places_for(resolution)
        places.append((resolution.partition, resolution.offset))
        del places[:-PLACES_KEPT]
        self.unpark()

    def unpark(self) -> None:
        self.parked = self.fault = self.refused = None

    def _places_for(self, resolution: Resolution) -> list[tuple[int, int]]:
        return self.passed_over if resolution.action == "pass_over" else self.accepted_gaps


class Bookmarks:
    """For any thread."""

    def __init__(self, cluster: Cluster) -> None:
        self._admin = GroupAdmin(cluster)
        self._topic = cluster.wallet
        self._progress = f"{cluster.prefix}.delivery.progress."
        self._requests = f"{cluster.prefix}.delivery.requests."
        self._resolutions = f"{cluster.prefix}.delivery.decisions."
        self._unchecked = f"{cluster.prefix}.delivery.unchecked."
        self._seqs = f"{cluster.prefix}.delivery.seqs."

    def close(self) -> None:
        self._admin.close()

    def operators(self) -> list[str]:
        groups = (
            group["group_id"] for group in self._admin.call(lambda client: client.list_groups())
        )
        return sorted(
            g.removeprefix(self._progress) for g in groups if g.startswith(self._progress)
        )

    def read(self, operator: str) -> Bookmark:
        stored = self._read(self._progress + operator)
        notes = stored[0].metadata if 0 in stored else None
        bookmark = msgspec.json.decode(notes or "{}", type=Bookmark)
        bookmark.offsets = {partition: each.offset for partition, each in stored.items()}
        if bookmark.partitions:  # Release 1 notes no count, so it did not write last.
            stored = self._read(self._unchecked + operator)
        bookmark.unchecked_before = {at: each.offset for at, each in stored.items() if each.offset}
        return bookmark

    def write(self, operator: str, bookmark: Bookmark) -> None:
        notes = msgspec.to_builtins(bookmark)
        del notes["offsets"], notes["unchecked_before"]
        self._write(self._progress + operator, bookmark.offsets, _json(notes))

    def write_unchecked(self, operator: str, bookmark: Bookmark) -> None:
        if bookmark.unchecked_before:
            self._write(self._unchecked + operator, bookmark.unchecked_before, "")

    def read_seqs(self, operator: str, copy: SeqsCopy) -> dict[int, Seqs]:
        """By partition. Empty if the copy is missing or damaged."""
        pages = [self._read(group) for group in self._pages(operator, copy)]
        try:
            packed = b64decode("".join(page[0].metadata for page in pages))
            return msgspec.json.decode(gzip.decompress(packed), type=dict[int, Seqs])
        except (KeyError, ValueError, EOFError, OSError, zlib.error):
            return {}

    def write_seqs(self, operator: str, seqs: dict[int, Seqs], *, sparing: SeqsCopy) -> SeqsCopy:
        text = b64encode(gzip.compress(msgspec.json.encode(seqs), compresslevel=1)).decode()
        pages = [text[at : at + PAGE_CHARACTERS] for at in range(0, len(text), PAGE_CHARACTERS)]
        copy = SeqsCopy(1 - sparing.number, len(pages))
        for group, page in zip(self._pages(operator, copy), pages, strict=True):
            self._write(group, {0: 0}, page)
        return copy

    def read_request(self, operator: str) -> Request | None:
        stored = self._read(self._requests + operator)
        return msgspec.json.decode(stored[0].metadata, type=Request) if 0 in stored else None

    def write_request(self, operator: str, request: Request) -> None:
        self._write(self._requests + operator, {0: 0}, _json(request))

    def read_resolution(self, operator: str) -> Resolution | None:
        stored = self._read(self._resolutions + operator)
        return msgspec.json.decode(stored[0].metadata, type=Resolution) if 0 in stored else None

    def write_resolution(self, operator: str, resolution: Resolution) -> None:
        self._write(self._resolutions + operator, {0: 0}, _json(resolution))

    def _pages(self, operator: str, copy: SeqsCopy) -> list[str]:
        return [f"{self._seqs}{copy.number}.{page}.{operator}" for page in range(copy.pages)]

    def _read(self, group: str) -> dict[int, OffsetAndMetadata]:
        stored = self._admin.call(lambda client: client.list_group_offsets(group)[group].items())
        return {
            at.partition: each
            for at, each in stored
            if at.topic == self._topic and each.offset >= 0
        }

    def _write(self, group: str, offsets: dict[int, int], notes: str) -> None:
        stored = {
            TopicPartition(self._topic, partition): OffsetAndMetadata(
                offset, notes * (partition == 0), -1
            )
            for partition, offset in offsets.items()
        }

        def store(client: KafkaAdminClient) -> None:
            for error in client.alter_group_offsets(group, stored).values():
                if error is not NoError:
                    raise error()

        self._admin.call(store)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
