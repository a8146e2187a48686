"""Sorting more records than memory holds, in a nameless temporary file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Self

from roundproof_ledger.store.database import insert, plain_errors

_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE records (sequence BLOB NOT NULL, place INTEGER NOT NULL, record BLOB NOT NULL);
CREATE INDEX places ON records (sequence, place);
BEGIN;
"""


class Spool:
    def __init__(self, sql: sqlite3.Connection) -> None:
        self._sql = sql

    @classmethod
    @contextmanager
    def temporary(cls) -> Iterator[Self]:
        with (
            plain_errors("A temporary file"),
            closing(sqlite3.connect("", isolation_level=None)) as sql,
        ):
            sql.executescript(_TABLES)
            yield cls(sql)

    def add(self, rows: Sequence[tuple[bytes, int, bytes]]) -> None:
        """Each row is a sequence, a place in it, and a record."""
        insert(self._sql, "records", rows)

    def as_added(self) -> Iterator[bytes]:
        return (row[0] for row in self._sql.execute("SELECT record FROM records ORDER BY rowid"))

    def in_order(self, sequence: bytes) -> Iterator[tuple[int, int, bytes]]:
        """Each record of a sequence, after its number among all that were added and its place."""
        return self._sql.execute(
            "SELECT rowid, place, record FROM records WHERE sequence = ? ORDER BY place, rowid",
            (sequence,),
        )
