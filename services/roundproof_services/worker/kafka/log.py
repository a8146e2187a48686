"""What one partition's settler needs of Kafka."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from roundproof_client.reader import Record
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.unpacking.batches import Headers
from roundproof_schemas.errors import Unsafe


class Incoming(Protocol):
    """A record of the events topic."""

    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int: ...
    @property
    def timestamp_type(self) -> int: ...
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...
    @property
    def headers(self) -> Headers: ...


class Outgoing(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Headers = ()


Keyed = tuple[bytes, bytes]
"""A key and a value, which is cheaper to make than an `Outgoing`."""


@dataclass(slots=True)
class Transaction:
    """All of this is committed, or none of it."""

    entries: list[Keyed | Outgoing] = field(default_factory=list)
    instructions: list[Keyed | Outgoing] = field(default_factory=list)
    meters: list[Keyed | Outgoing] = field(default_factory=list)
    forwards: dict[int, list[Outgoing]] = field(default_factory=dict)
    """By the partition of the events topic that they belong on."""
    forward_entries: list[tuple[int, int]] = field(default_factory=list)
    """For each forward in turn: its entry's place in `entries`, and its partition."""
    next_event: int = 0
    size: int = 0
    """In bytes, roughly."""


class LogTrouble(Exception):
    """Kafka failed, or was too slow. Whether the last transaction committed is unknown."""


class Overtaken(Unsafe):
    """Others have gone further than this worker. That is a fault only if it is still the owner."""


class Log(Protocol):
    """One producer epoch on one partition. It raises `LogTrouble`, and is useless after that."""

    async def fence(self) -> None:
        """End any transaction of an earlier owner, and stop it from making another."""

    async def end(self) -> int:
        """Where the ledger partition's committed records end."""

    async def start(self) -> int:
        """Where they start. Call `end` first."""

    async def was_cut_after_a_copy(self, start: int) -> bool:
        """Whether the entry just before `start`, which has gone, was one that a restore wrote."""

    async def note_of_restore(self) -> LedgerNote | None:
        """If a restore left this partition's oldest entries in volumes."""

    def read(self, start: int, end: int) -> AsyncIterator[list[Record]]:
        """Committed entries."""

    async def send(self, transaction: Transaction) -> tuple[int, int]:
        """Begin, and wait until all is stored. Gives the first and last entry's offset."""

    async def send_meters(self, meters: Sequence[Outgoing]) -> None:
        """Begin a transaction that holds nothing else."""

    async def holds_data(self, start: int, end: int) -> bool:
        """Whether anyone wrote a record at these ledger offsets, committed or not."""

    async def commit(self) -> None: ...

    async def aclose(self) -> None: ...
