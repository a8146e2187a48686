"""How far an operator's delivery has got, and what a person has asked of it."""

import secrets
from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec

from roundproof_client.transactions import Ends
from roundproof_services.delivery.notes import Copy
from roundproof_services.delivery.sequencing import Fault, Overrides, SeqChecker, Seqs
from roundproof_services.delivery.set_aside import Place

PLACES_KEPT = 80
"""Of accepted gaps, and of records passed over. Both lists share a bookmark's 4 KB of notes."""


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


class Order(msgspec.Struct, frozen=True):
    """A person's, about what is set aside."""

    action: Literal["resend", "pass_over", "write_off"]
    player: str | None = None
    """Whose to send again, if not everyone's."""
    place: Place | None = None
    """What to pass over."""
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))


class Bookmark(msgspec.Struct):
    offsets: dict[int, int] = {}
    """By partition: everything that was due before this is accepted, set aside or written off."""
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
    seqs: Copy = Copy()
    refused: Span | None = None
    """If a refusal parked it: what the wallet refused."""
    passed_over: list[tuple[int, int]] = []
    """The partition and offset of each record that a person has called false."""
    unchecked_before: dict[int, int] = {}
    """By partition: how far release 1 had got. It has a group of its own, being of any size."""
    set_aside: Copy = Copy()
    set_aside_digest: str | None = None
    """Of that copy. A second deliverer may overwrite it with a list that lacks something."""
    set_aside_from: dict[int, int] = {}
    """By partition: the first offset that is set aside, if that is before `offsets`."""
    last_order: str | None = None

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
