"""Sorted rows as a tree of pages. A page holds its children's hashes, so the root vouches for all.

A page is MessagePack in a zstd frame: a table's name, and its rows as columns, which pack better.
A branch has no table's name, and a row for each child: its first key, offset, length and hash.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, repeat
from operator import itemgetter
from types import GenericAlias
from typing import IO, Any, NamedTuple

from msgspec import Raw, msgpack

from roundproof_ledger.volumes.blocks import packed, unpacked
from roundproof_ledger.volumes.documents import Span, hash_of
from roundproof_ledger.volumes.tables import TABLES, TOP, Row, State, key_of

LEAF_ROWS = 1024
LEAF_BYTES = 1 << 18
"""Of the entries in it."""
BRANCH_ROWS = 256
_BRANCH = ""


def _columns_of(*kinds: Any) -> msgpack.Decoder[Any]:
    columns: Any = tuple(GenericAlias(list, kind) for kind in kinds)
    return msgpack.Decoder(tuple[columns])


_PAGE = msgpack.Decoder(tuple[str, Raw])
_COLUMNS = {name: _columns_of(*table.columns) for name, table in TABLES.items()}
_COLUMNS[_BRANCH] = _columns_of(tuple[str | int, ...], int, int, bytes)


class Page(NamedTuple):
    rows: list[Row]
    """In a branch, the first key of each child."""
    children: list[Span] | None


def append(file: IO[bytes], value: object) -> Span:
    frame = packed(msgpack.encode(value))
    span = Span(file.tell(), len(frame), hash_of(frame))
    file.write(frame)
    return span


def write_tree(file: IO[bytes], rows: Iterable[Row]) -> Span:
    """Gives its root. There must be a row, and they must be sorted."""
    level = [
        (key_of(leaf[0]), append(file, (leaf[0][0], list(zip(*leaf, strict=True))[1:])))
        for leaf in _leaves(rows)
    ]
    while len(level) > 1:
        branches = [level[at : at + BRANCH_ROWS] for at in range(0, len(level), BRANCH_ROWS)]
        level = [(children[0][0], _append_branch(file, children)) for children in branches]
    return level[0][1]


def page_in(frame: bytes) -> Page:
    """Raises ValueError."""
    table, raw = _PAGE.decode(unpacked(frame))
    if table not in _COLUMNS:
        raise ValueError("a page is of no table")
    columns = _COLUMNS[table].decode(raw)
    if table != _BRANCH:
        return Page(list(zip(repeat(table, len(columns[0])), *columns, strict=True)), None)
    spans = [Span(at, size, its.hex()) for _, at, size, its in zip(*columns, strict=True)]
    return Page(columns[0], spans)


def state_in(frame: bytes) -> State:
    """Raises ValueError."""
    return msgpack.decode(unpacked(frame), type=State)


def scan(
    page_at: Callable[[Span], Page], root: Span, low: Row, high: Row, backwards: bool = False
) -> Iterator[Row]:
    """The rows from `low` until just before `high`."""
    rows, children = page_at(root)
    step, end = -1 if backwards else 1, bisect_left(rows, high)
    if children is None:
        yield from rows[bisect_left(rows, low) : end][::step]
        return
    for child in children[max(bisect_right(rows, low) - 1, 0) : end][::step]:
        yield from scan(page_at, child, low, high, backwards)


def scan_many(
    page_at: Callable[[Span], Page], root: Span, stretches: Sequence[tuple[Row, Row]]
) -> Iterator[Row]:
    """As `scan`, for stretches that are sorted and apart. No page is asked for twice."""
    rows, children = page_at(root)
    if children is None:
        for low, high in stretches:
            if (at := bisect_left(rows, low)) < len(rows) and rows[at] < high:
                yield from rows[at : bisect_left(rows, high, at)]
        return
    for child, key, following in zip(children, rows, [*rows[1:], (TOP,)], strict=True):
        start = bisect_right(stretches, key, key=itemgetter(1))
        if within := stretches[start : bisect_left(stretches, following, key=itemgetter(0))]:
            yield from scan_many(page_at, child, within)


def checked_rows(file: bytes, root: Span) -> Iterator[Row]:
    """All of them. Raises ValueError if a search could miss one that this gives."""
    rows, children = page_in(frame_at(file, root))
    if not rows:
        raise ValueError("a page is empty")
    if children is None:
        yield from rows
        return
    for key, child in zip(rows, children, strict=True):
        below = checked_rows(file, child)
        if key_of(first := next(below)) != key:
            raise ValueError("a branch has a wrong key")
        yield first
        yield from below


def frame_at(file: bytes, span: Span) -> bytes:
    """Raises ValueError."""
    frame = file[span.offset : span.offset + span.length]
    if hash_of(frame) != span.sha256:
        raise ValueError("a page is not what was hashed")
    return frame


def _leaves(rows: Iterable[Row]) -> Iterator[list[Row]]:
    for _, of_table in groupby(rows, itemgetter(0)):
        leaf: list[Row] = []
        size = 0
        for row in of_table:
            leaf.append(row)
            size += len(row[-1]) if type(row[-1]) is bytes else 0
            if len(leaf) == LEAF_ROWS or size >= LEAF_BYTES:
                yield leaf
                leaf, size = [], 0
        if leaf:
            yield leaf


def _append_branch(file: IO[bytes], children: list[tuple[Row, Span]]) -> Span:
    rows = [(key, span.offset, span.length, bytes.fromhex(span.sha256)) for key, span in children]
    return append(file, (_BRANCH, list(zip(*rows, strict=True))))
