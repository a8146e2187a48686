"""What a file holds, before anyone judges whether it is an event or an entry."""

from collections.abc import Iterator
from itertools import chain

from msgspec import Struct


class Record(Struct, gc=False, array_like=True):
    """A value, with whatever the Kafka tool that saved it said about it."""

    value: bytes
    line: int
    tool: str | None = None
    partition: int | None = None
    offset: int | None = None
    timestamp: int | None = None
    topic: bytes = b""
    is_exact: bool = True
    """False where the tool parsed the value and wrote it out again."""

    @property
    def place(self) -> str:
        if self.offset is None:
            return f"line {self.line}"
        return f"line {self.line} (partition {self.partition}, offset {self.offset})"


Batches = Iterator[list[Record]]
"""Each is what had arrived when it was read, so it may be empty."""


class BadRecord(Exception):
    """Reading stops here. Whoever reads events or entries says what follows from that."""

    def __init__(self, cause: str, place: str | None = None) -> None:
        super().__init__(cause)
        self.place = place

    def place_in(self, name: object) -> str:
        return f"{name}, {self.place}" if self.place else str(name)


class Altered(BadRecord):
    """It contradicts itself, as nothing that a tool saves does."""


class Missing(BadRecord):
    """Something was not saved, or not copied whole. That is no sign that anything was changed."""


class Unended(Missing):
    """The file ends inside this record."""

    def __init__(self, cause: str, place: str, start: bytes) -> None:
        super().__init__(cause, place)
        self.start = start


def peeked(batches: Batches) -> tuple[list[Record], Batches]:
    """The first batch that is not empty, and all the batches from that one on."""
    first: list[Record] = next(filter(None, batches), [])
    return first, chain([first], batches)
