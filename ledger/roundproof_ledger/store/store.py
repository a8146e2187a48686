"""A ledger file: the embedded ledger, a worker's local copy and an auditor's archive alike.

Entries and the indexes that follow from them are written in one transaction.
"""

import sqlite3
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from roundproof_ledger.codec import decode_at, seal
from roundproof_ledger.steps import Steps
from roundproof_ledger.store import bookmarks, database
from roundproof_ledger.store.checksums import Checksums, Key
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.hold_index import save_holds
from roundproof_ledger.store.hours.filing import HourFiler
from roundproof_ledger.store.reader import LedgerReader, OpenVolumes, open_volumes
from roundproof_ledger.store.reader import Position as Position
from roundproof_ledger.store.search.index import Indexer, Row
from roundproof_ledger.volumes.locations import is_location, location_at
from roundproof_schemas.entries import Entry, EventEntry
from roundproof_schemas.errors import BadInput, Unfinished

if TYPE_CHECKING:
    from roundproof_ledger.volumes.pit_volumes import PitVolumes

ROWS_PER_SAVE = 10_000


class NewEntries(NamedTuple):
    entries: list[Entry]
    data: list[bytes]
    """The bytes of each."""


class Store(LedgerReader):
    def __init__(self, connection: sqlite3.Connection, opener: OpenVolumes = open_volumes) -> None:
        super().__init__(connection, opener)
        self.expected: EventEntry | None = None
        """In an audit: the recorded entry of the event that is being decided again."""
        self._unsealed: list[Entry] = []
        self._new = NewEntries([], [])
        self._unsaved: list[tuple[str, int, bytes]] = []
        self._data_version: int | None = None
        self._changes_committed = 0
        self._indexer: Indexer | None = None
        self._hours: HourFiler | None = None
        self._has_let_go = False
        self._shrinks_by_itself = True

    @classmethod
    @contextmanager
    def reading(
        cls, path: Path, pit: str | None = None, opener: OpenVolumes = open_volumes
    ) -> Iterator["Store"]:
        """A ledger file, or a location of volumes. It holds at least `pit`, or every pit."""
        if is_location(path):
            from roundproof_ledger.volumes.location_store import reading  # It needs Store.

            with reading(opener(str(path)), pit) as store:
                yield store
        else:
            with database.reading(path) as connection:
                yield cls(connection, opener)

    @classmethod
    @contextmanager
    def writing(
        cls, path: Path, *, for_worker: bool = False, embedded: bool = False
    ) -> Iterator[Self]:
        """The only writer, until it leaves. What it has not committed by then is dropped.

        A worker's file is only a copy, and nobody searches it. So it neither waits for the disk
        nor keeps the search index, whose scattered writes would slow with its history. A worker
        has other partitions to serve, so it goes through `check_if_needed` itself, and chooses
        when to shrink the file.
        """
        if is_location(path):
            raise BadInput(
                f"{location_at(path).url} holds volumes, which can only be read: give a ledger "
                "file, or --kafka."
            )
        with (
            database.plain_errors(path),
            closing(database.open_to_write(path, durable=not for_worker)) as connection,
        ):
            store = cls(connection)
            store._begin()
            database.check_tables(connection)
            if embedded and store.follows_kafka():
                raise BadInput(
                    f"{path} is a copy of a ledger on Kafka, and adding to it here would fork it: "
                    "use --kafka."
                )
            if for_worker:
                connection.execute("DELETE FROM flags WHERE flag = 'searchable'")
                store._shrinks_by_itself = False
            if for_worker or store.is_searchable:
                store._checksums = Checksums.load(connection, store.stamp())
            if not for_worker:
                store.make_searchable()
                deque(store.check_if_needed(), maxlen=0)
                store._hours = HourFiler(store)
                store._hours.catch_up()
            if not store.pits():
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

    def check_if_needed(self) -> Steps:
        """Where the checksums are missing or stale, check every index and make them, in steps."""
        from roundproof_ledger.store.checks.indexes import (  # It needs Store.
            checksummed_rows,
            full_check,
        )

        if self._checksums:
            return
        yield from full_check(self)
        checksums = Checksums.start(self.sql)
        for count, (key, values) in enumerate(checksummed_rows(self), 1):
            checksums.put(key, values)
            if count % ROWS_PER_SAVE == 0:
                checksums.save(None)
            yield None
        self._checksums = checksums

    def make_searchable(self) -> None:
        """Index what is there, if nobody has, and everything from now on."""
        self._indexer = indexer = Indexer(self.opening)
        if self.is_searchable:
            return
        self.sql.execute("DELETE FROM lookups")
        for pit in self.pits():
            for seq, data in self.entries(pit):
                indexer.take([decode_at(data, pit, seq)])
                if len(indexer.rows) > ROWS_PER_SAVE:
                    self.save_lookups(indexer.rows)
        self.save_lookups(indexer.rows)
        self.sql.execute("INSERT INTO flags VALUES ('searchable')")

    def start_pit(self, pit: str, secret: bytes) -> Head:
        head = self._heads[pit] = Head(pit, secret)
        return head

    def append(self, head: Head, entry: Entry) -> None:
        """A new entry. It is sealed with others, before anything is read or saved."""
        head.advance(entry)
        self._unsealed.append(entry)

    def append_sealed(self, head: Head, entry: Entry, data: bytes, leaf: bytes) -> None:
        """One that was written elsewhere."""
        self._seal()
        head.advance(entry)
        head.new_leaves.append(leaf)
        self._unsaved.append((head.pit, head.size, data))
        if self._hours:
            self._hours.take([entry])
        if self._indexer:
            self._indexer.take([entry])

    def take_new(self) -> NewEntries:
        """All that `append` was given since this was last called, in order."""
        self._seal()
        new, self._new = self._new, NewEntries([], [])
        return new

    def data(self, pit: str, seq: int) -> bytes:
        """Saving is costly, and old entries are read without it."""
        if (head := self._heads.get(pit)) and seq > head.saved_size:
            self.save()
        return super().data(pit, seq)

    def keep_note(self, pit: str, note: str) -> None:
        self.sql.execute("REPLACE INTO checkpoints VALUES (?, ?)", (pit, note))

    def lean_on(self, older: "PitVolumes") -> None:
        """From now on, what is not here of these entries is read from the volumes."""
        mark = older.bookmark
        bookmarks.save_bookmark(self.sql, older.pit, mark.volume, mark.last, mark.manifest)
        self.put_checksum(("volumes", older.pit), (mark.volume, mark.last, mark.manifest))
        bookmarks.save_location(self.sql, older.volumes.url)
        self._volumes, self._older[older.pit], self._has_let_go = older.volumes, older, True

    def mark_as_copy(self) -> None:
        self.sql.execute("INSERT OR IGNORE INTO flags VALUES ('copy')")

    def rejoin(self, topic_id: str, positions: Mapping[int, Position]) -> None:
        """Follow a restored topic from now on, on which the old positions mean nothing."""
        self.sql.execute("DELETE FROM flags WHERE flag GLOB 'topic:*'")
        self.sql.execute("INSERT INTO flags VALUES (?)", (f"topic:{topic_id}",))
        self.sql.execute("DELETE FROM positions")
        self.put_checksum(("positions",), None)
        for partition, position in positions.items():
            self.move_to(partition, position)

    def move_to(self, partition: int, position: Position) -> None:
        positions = self.positions() | {partition: position}
        self.sql.execute("REPLACE INTO positions VALUES (?, ?, ?, ?)", (partition, *position))
        self.put_checksum(("positions",), [(at, *positions[at]) for at in sorted(positions)])

    def save(self) -> None:
        """Hand what was appended to SQLite, inside the open transaction."""
        self._seal()
        rows, self._unsaved = self._unsaved, []
        if rows:
            self._save_entries(rows)
            for pit in {row[0] for row in rows}:
                self._save_head(self._heads[pit])
        if self._indexer and self._indexer.rows:
            self.save_lookups(self._indexer.rows)
        if rows and self._hours:
            self._hours.save()

    def commit(self, *, shrink: bool = False) -> None:
        self.save()
        if self._checksums and self.sql.total_changes != self._changes_committed:
            self._checksums.save(self.stamp())
        self.sql.execute("COMMIT")
        if shrink or (self._has_let_go and self._shrinks_by_itself):
            database.give_back_space(self.sql)
        self._changes_committed, self._has_let_go = self.sql.total_changes, False
        self._begin()

    def forget_head(self, pit: str) -> None:
        self.save()
        del self._heads[pit]

    def put_checksum(self, key: Key, values: object) -> None:
        if self._checksums:
            self._checksums.put(key, values)

    def save_lookups(self, rows: list[Row]) -> None:
        rows.sort()
        cases: dict[tuple[str, str], list[int]] = {}
        for pit, field, value, _, seq in rows:
            if field == "case":
                cases.setdefault((pit, value), []).append(seq)
        for case, seqs in cases.items():
            self.put_checksum(("lookups", *case), self._case_rows(*case) + seqs)
        database.insert(self.sql, "lookups", rows)
        rows.clear()

    def _seal(self) -> None:
        if not self._unsealed:
            return
        entries, self._unsealed = self._unsealed, []
        heads = [self._heads[entry.pit] for entry in entries]
        data, leaves = seal(entries, [head.secret for head in heads])
        for head, leaf in zip(heads, leaves, strict=True):
            head.new_leaves.append(leaf)
        self._unsaved += [
            (each.pit, each.seq, its) for each, its in zip(entries, data, strict=True)
        ]
        self._new.entries.extend(entries)
        self._new.data.extend(data)
        if self._hours:
            self._hours.take(entries)
        if self._indexer:
            self._indexer.take(entries)

    def _begin(self) -> None:
        self.sql.execute("BEGIN IMMEDIATE")
        version = self.sql.execute("PRAGMA data_version").fetchone()[0]
        if self._data_version not in (None, version):
            raise Unfinished("Another process wrote to the ledger file meanwhile; run this again.")
        self._data_version = version

    def _save_entries(self, rows: list[tuple[str, int, bytes]]) -> None:
        database.insert(self.sql, "entries", [(pit, seq, data.decode()) for pit, seq, data in rows])

    def _save_head(self, head: Head) -> None:
        head.extend_tree()
        head.saved_size = head.size
        pit, edge = head.pit, b"".join(head.edge)
        row = pit, head.size, edge, head.rules, head.figures, head.open_rounds, head.results_due
        self.sql.execute("REPLACE INTO pits VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self.put_checksum(("pits", pit), row)
        self._save_rounds(head)
        self._save_wallets(head)
        if head.unsaved_holds:
            save_holds(self, head.unsaved_holds)
            head.unsaved_holds.clear()
        database.insert(self.sql, "nodes", head.unsaved_nodes)
        head.unsaved_nodes.clear()

    def _save_rounds(self, head: Head) -> None:
        pit, rows = head.pit, []
        for round_id, row in head.unsaved_rounds.items():
            values = row.last, row.opened, row.status
            if not row.opened:
                _, opened, status = self._round_row(pit, round_id)
                values = row.last, opened, row.status or status
            self.put_checksum(("rounds", pit, round_id), values)
            rows.append((pit, round_id, *values))
        self.sql.executemany("REPLACE INTO rounds VALUES (?, ?, ?, ?, ?)", rows)
        head.unsaved_rounds.clear()

    def _save_wallets(self, head: Head) -> None:
        pit, numbering = head.pit, head.wallet_seqs
        rows = [(pit, operator, numbering[operator]) for operator in head.unsaved_operators]
        self.sql.executemany("REPLACE INTO wallets VALUES (?, ?, ?)", rows)
        for _, operator, seq in rows:
            self.put_checksum(("wallets", pit, operator), seq)
        if rows:
            self.put_checksum(("wallets", pit), len(numbering))
        head.unsaved_operators.clear()
