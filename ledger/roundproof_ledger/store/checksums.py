"""Checksums of a ledger file's index rows, which also prove that a row is absent.

SQLite has no checksums, and after one flipped bit it may answer "no such row" without complaint.
A writer that believed it would take a settled round for a new one, and pay its stakes again.

So each row that a writer relies on has a record here: a hash of its key and a hash of its values.
The key's hash picks one of 65,536 leaves. A branch holds the CRCs of 256 leaves, and the root those
of 256 branches. Checking a row, there or not, reads one leaf, however long the history is.

This finds damage. A forger can change the checksums too, and only `audit` finds that.
"""

import sqlite3
import struct
from hashlib import blake2b
from typing import Self
from zlib import crc32

from msgspec.msgpack import encode

from roundproof_ledger.errors import DamagedIndex

Key = tuple[str, ...]
"""A table's name, then the pit and the rest of the row's key."""

_ROOT, _FIRST_BRANCH, _FIRST_LEAF = 0, 1, 257
_CRCS = struct.Struct(">256I")
_KEY_BYTES, _VALUE_BYTES = 16, 8


class Checksums:
    """Changes wait in memory until `save`, and belong to the connection's open transaction."""

    def __init__(self, sql: sqlite3.Connection, root: list[int]) -> None:
        self._sql = sql
        self._root = root
        self._branches: dict[int, list[int]] = {}
        self._unsaved_leaves: dict[int, bytes] = {}

    @classmethod
    def start(cls, sql: sqlite3.Connection) -> Self:
        """With no rows, in place of whatever was there."""
        sql.execute("DROP TABLE IF EXISTS checksums")
        sql.execute("CREATE TABLE checksums (node INTEGER PRIMARY KEY, content BLOB NOT NULL)")
        return cls(sql, [0] * 256)

    @classmethod
    def load(cls, sql: sqlite3.Connection, stamp: object) -> Self | None:
        """None unless they were saved with this stamp: release 1 writes a file without them."""
        if not sql.execute("SELECT 1 FROM sqlite_schema WHERE name = 'checksums'").fetchone():
            return None
        content = _read(sql, _ROOT)
        crcs = content[: _CRCS.size]
        return cls(sql, list(_CRCS.unpack(crcs))) if content == _stamped(crcs, stamp) else None

    def check(self, key: Key, values: object) -> None:
        """`values` is None where the file says that there is no such row."""
        name = _hash(key, _KEY_BYTES)
        _, _, rest = self._leaf(name).partition(name)
        if rest[:_VALUE_BYTES] != (b"" if values is None else _hash(values, _VALUE_BYTES)):
            raise DamagedIndex(*key[:2])

    def put(self, key: Key, values: object) -> None:
        """None removes the row."""
        name = _hash(key, _KEY_BYTES)
        before, _, rest = self._leaf(name).partition(name)
        record = b"" if values is None else name + _hash(values, _VALUE_BYTES)
        self._unsaved_leaves[name[0] << 8 | name[1]] = before + record + rest[_VALUE_BYTES:]

    def save(self, stamp: object) -> None:
        """`stamp` is anything that another writer, who knows no checksums, would change."""
        nodes = {_FIRST_LEAF + number: leaf for number, leaf in self._unsaved_leaves.items()}
        for number, leaf in self._unsaved_leaves.items():
            self._branches[number >> 8][number & 255] = crc32(leaf)
        for number in {leaf >> 8 for leaf in self._unsaved_leaves}:
            nodes[_FIRST_BRANCH + number] = branch = _CRCS.pack(*self._branches[number])
            self._root[number] = crc32(branch)
        nodes[_ROOT] = _stamped(_CRCS.pack(*self._root), stamp)
        self._sql.executemany("REPLACE INTO checksums VALUES (?, ?)", sorted(nodes.items()))
        self._unsaved_leaves.clear()

    def _leaf(self, name: bytes) -> bytes:
        high, low = name[:2]
        if (unsaved := self._unsaved_leaves.get(high << 8 | low)) is not None:
            return unsaved
        if high not in self._branches:
            branch = self._node(_FIRST_BRANCH + high, self._root[high])
            self._branches[high] = list(_CRCS.unpack(branch.ljust(_CRCS.size, b"\0")))
        return self._node(_FIRST_LEAF + (high << 8 | low), self._branches[high][low])

    def _node(self, node: int, crc: int) -> bytes:
        """One that was never written is empty, and the CRC of nothing is 0."""
        content = _read(self._sql, node)
        if crc32(content) != crc:
            raise DamagedIndex("checksums")
        return content


def _read(sql: sqlite3.Connection, node: int) -> bytes:
    row = sql.execute("SELECT content FROM checksums WHERE node = ?", (node,)).fetchone()
    return row[0] if row and type(row[0]) is bytes else b""


def _stamped(crcs: bytes, stamp: object) -> bytes:
    return crcs + _hash((crcs, stamp), _VALUE_BYTES)


def _hash(value: object, size: int) -> bytes:
    """MessagePack tells text from bytes and 1 from 1.0, as SQLite's comparisons can."""
    return blake2b(encode(value), digest_size=size).digest()
