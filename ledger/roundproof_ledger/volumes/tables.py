"""What a volume's index holds: sorted rows, each starting with its table's name, and a state.

Every fourth volume merges the runs before it with its own rows, as a log-structured tree does. So
a search looks in a few runs, however many volumes there are, and no file is ever changed.
"""

from collections.abc import Iterable, Iterator
from heapq import merge
from typing import Any, NamedTuple

from msgspec import Struct

from roundproof_ledger.store.hold_index import HoldStatus

Row = tuple[Any, ...]

RUNS_MERGED = 4
LONGEST_RUN = 256
"""In volumes. It bounds the time and the size of one merge."""


class Table(NamedTuple):
    keys: int
    """How many of its first columns tell its rows apart. Of two alike, the newer counts."""
    columns: tuple[Any, ...]


TABLES = {
    # first seq: count, volume, offset, length, SHA-256
    "blocks": Table(1, (int, int, int, int, int, bytes)),
    # id: begun, latest, resolved, status
    "holds": Table(1, (str, int, int, int | None, HoldStatus)),
    # matter, level, bucket of hours since 1970, first seq: last seq
    "hours": Table(4, (str, int, int, int, int)),
    # the first eight digits of its id as a number, seq
    "instructions": Table(2, (int, int)),
    # field, value, time, seq
    "lookups": Table(4, (str, str, str, int)),
    # level, position: hash
    "nodes": Table(2, (int, int, bytes)),
    # seq: entry. What a writer needs to go on from this volume, so no merge carries it over.
    "pinned": Table(1, (int, bytes)),
    # id: last, opened, status
    "rounds": Table(1, (str, int, int | None, str | None)),
    # seq: entry. Those of no round: rules, controls and adjustments of the jackpot.
    "standing": Table(1, (int, bytes)),
    # operator, its own seq: seq
    "wallets": Table(2, (str, int, int)),
}


class State(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a pit stands at the end of a volume."""

    edge: list[bytes]
    rules: int | None
    figures: int | None
    wallets: dict[str, int]
    rounds: list[tuple[str, int, int | None, str | None]]
    """The rows of those that are open, and the one of the entries of no round."""
    holds: list[tuple[str, int, int, None, HoldStatus]]
    """The rows of those that are not resolved."""
    entries: dict[int, bytes]
    """The few that every reader needs."""
    first_break: int | None
    """The first entry whose offset does not follow the one before, as happens at a restore."""


class _Top:
    """Above every value. A key that ends with it is just past all rows that start as it does."""

    def __lt__(self, _: object) -> bool:
        return False

    def __gt__(self, other: object) -> bool:
        return other is not self


TOP: Any = _Top()


def key_of(row: Row) -> Row:
    return row[: 1 + TABLES[row[0]].keys]


def tag_of(instruction_id: str) -> int:
    """Ids are hashes, so few share these digits. Whoever asks compares the entry's whole id."""
    return int(instruction_id[:8], 16)


def run_length(volume: int) -> int:
    """How many volumes the run in this volume's index covers."""
    length = 1
    while length < LONGEST_RUN and volume % (length * RUNS_MERGED) == 0:
        length *= RUNS_MERGED
    return length


def merged(newest_first: Iterable[Iterable[Row]], *, backwards: bool = False) -> Iterator[Row]:
    last: Row = ()
    for row in merge(*newest_first, key=key_of, reverse=backwards):
        if (key := key_of(row)) != last:
            last = key
            yield row
