"""A ledger file: the embedded ledger, a worker's local copy and an auditor's archive alike.

Entries and the indexes that follow from them are written in one transaction.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from roundproof_engine.pit import Pit
from roundproof_ledger import database
from roundproof_ledger.head import Head
from roundproof_ledger.lookups import Indexer, Row
from roundproof_ledger.seals import (
    Entry,
    decode_at,
    expecting_shape,
)
from roundproof_ledger.shelf import Position as Position
from roundproof_ledger.shelf import Shelf
from roundproof_schemas.errors import Unfinished


class Store(Shelf):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        self._unsaved: list[tuple[str, int, bytes]] = []
        self._data_version: int | None = None
        self._indexer: Indexer | None = None

    @classmethod
    @contextmanager
    def reading(cls, path: Path) -> Iterator[Self]:
        with database.plain_errors(path), closing(database.open_to_read(path)) as connection:
            yield cls(connection)

    @classmethod
    @contextmanager
    def writing(cls, path: Path, *, for_worker: bool = False) -> Iterator[Self]:
        """The only writer, until it leaves. What it has not committed by then is dropped.

        A worker's file is only a copy, and nobody searches it. So it neither waits for the disk
        nor keeps the search index, whose scattered writes would slow with its history.
        """
        with (
            database.plain_errors(path),
            closing(database.open_to_write(path, durable=not for_worker)) as connection,
        ):
            store = cls(connection)
            store._begin()
            if not for_worker:
                store.make_searchable()
            elif store.is_searchable:
                connection.execute("DELETE FROM flags WHERE flag = 'searchable'")
            store.commit()
            yield store

    @classmethod
    @contextmanager
    def scratch(cls) -> Iterator[Self]:
        with database.plain_errors("A temporary file"), closing(database.open_scratch()) as sql:
            store = cls(sql)
            store._begin()
            yield store

    @property
    def is_read_only(self) -> bool:
        return self._data_version is None

    def make_searchable(self) -> None:
        """Index what is there, if nobody has, and everything from now on."""
        self._indexer = indexer = Indexer(self.opening)
        if self.is_searchable:
            return
        self.sql.execute("DELETE FROM lookups")
        for pit in self.pits():
            for seq, data in self.entries(pit):
                with expecting_shape(pit, seq):
                    indexer.take(decode_at(data, pit, seq))
                if len(indexer.rows) > 10_000:
                    self._save_lookups(indexer.rows)
        self._save_lookups(indexer.rows)
        self.sql.execute("INSERT INTO flags VALUES ('searchable')")

    def start_pit(self, pit: str, secret: bytes) -> Head:
        head = self._heads[pit] = Head(Pit(pit), secret)
        return head

    def append(self, head: Head, entry: Entry, data: bytes, leaf: bytes) -> None:
        head.advance(entry, leaf)
        self._unsaved.append((entry["pit"], head.size, data))
        if self._indexer:
            self._indexer.take(entry)

    def move_to(self, partition: int, position: Position) -> None:
        self.sql.execute("REPLACE INTO positions VALUES (?, ?, ?, ?)", (partition, *position))

    def save(self) -> None:
        """Hand what was appended to SQLite, inside the open transaction."""
        rows, self._unsaved = self._unsaved, []
        if rows:
            self._save_entries(rows)
            for pit in {row[0] for row in rows}:
                self._save_head(self._heads[pit])
        if self._indexer and self._indexer.rows:
            self._save_lookups(self._indexer.rows)

    def commit(self) -> None:
        self.save()
        self.sql.execute("COMMIT")
        self._begin()

    def forget_heads(self) -> None:
        self.save()
        self._heads.clear()

    def _begin(self) -> None:
        self.sql.execute("BEGIN IMMEDIATE")
        version = self.sql.execute("PRAGMA data_version").fetchone()[0]
        if self._data_version not in (None, version):
            raise Unfinished("Another process wrote to the ledger file meanwhile; run this again.")
        self._data_version = version

    def _save_entries(self, rows: list[tuple[str, int, bytes]]) -> None:
        self.sql.executemany("INSERT INTO entries VALUES (?, ?, CAST(? AS TEXT))", rows)

    def _save_lookups(self, rows: list[Row]) -> None:
        rows.sort()
        self.sql.executemany("INSERT INTO lookups VALUES (?, ?, ?, ?, ?)", rows)
        rows.clear()

    def _save_head(self, head: Head) -> None:
        pit, edge = head.pit.id, b"".join(head.edge)
        self.sql.execute(
            "REPLACE INTO pits VALUES (?, ?, ?, ?, ?, ?, ?)",
            (pit, head.size, edge, head.rules, head.figures, head.open_rounds, head.owed),
        )
        self.sql.executemany(
            "INSERT INTO rounds VALUES (?, ?, ?, ?, ?) ON CONFLICT (pit, round) DO UPDATE SET "
            "last = excluded.last, opened = coalesce(excluded.opened, opened), "
            "status = coalesce(excluded.status, status)",
            [
                (pit, id, row.last, row.opened, row.status)
                for id, row in head.unsaved_rounds.items()
            ],
        )
        self.sql.executemany("INSERT INTO nodes VALUES (?, ?, ?, ?)", head.unsaved_nodes)
        self.sql.executemany(
            "REPLACE INTO wallets VALUES (?, ?, ?)",
            [(pit, operator, head.pit.wallet_seq[operator]) for operator in head.unsaved_operators],
        )
        head.unsaved_rounds.clear()
        head.unsaved_nodes.clear()
        head.unsaved_operators.clear()
