"""Checking a ledger file's indexes: make them again from its entries, and compare."""

import secrets
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from hashlib import blake2b
from itertools import groupby, zip_longest
from operator import lt
from sqlite3 import Connection, Error
from typing import Any, NamedTuple

from msgspec.msgpack import encode

from roundproof_ledger.codec import checked_entry, salt_of, secret_in
from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.steps import Steps
from roundproof_ledger.store import database
from roundproof_ledger.store.bookmarks import bookmark_row, has_bookmarks
from roundproof_ledger.store.checksums import Checksums, Key
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.hold_index import has_holds, own_holds, waiting_holds
from roundproof_ledger.store.hours.check import HourCheck
from roundproof_ledger.store.hours.index import has_hours
from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.search.index import Indexer, Row
from roundproof_ledger.store.search.older import let_go_of
from roundproof_ledger.store.store import ROWS_PER_SAVE, Store
from roundproof_schemas.errors import Tampered

ROWS_PER_STEP = 1000
_INDEXES = {
    "pits": "SELECT * FROM pits WHERE pit = ?",
    "rounds": "SELECT * FROM rounds WHERE pit = ? ORDER BY round",
    "open_rounds": (
        "SELECT opened, round FROM rounds INDEXED BY open_rounds "
        "WHERE pit = ? AND status = 'open' ORDER BY opened"
    ),
    "nodes": "SELECT * FROM nodes WHERE pit = ? ORDER BY level, position",
    "wallets": "SELECT * FROM wallets WHERE pit = ? ORDER BY operator",
}
_TABLES_OF_PITS = "entries", "pits", "rounds", "nodes", "wallets", "lookups"


class Difference(NamedTuple):
    """The rows are left out for the search index, which is compared as a whole."""

    name: str
    recorded: tuple[Any, ...] | None = None
    recomputed: tuple[Any, ...] | None = None


class RebuiltIndexes(Store):
    """Takes in a pit's entries again, and keeps only the indexes that they give.

    It reads a past entry from the checked store. If that is wrong, the check fails there anyway.
    """

    def __init__(self, scratch: Connection, checked: Store, key: bytes | None = None) -> None:
        """Those that share one pit's work must share a random `key`."""
        super().__init__(scratch)
        self._checked = checked
        self._key = key or secrets.token_bytes(16)
        self._lookups = 0
        self._recorded_lookups: tuple[int, bool] | None = None
        self._begin()
        if checked.is_searchable:
            self.sql.execute("INSERT INTO flags VALUES ('searchable')")
            self._indexer = Indexer(self.opening)
        self._hours = HourCheck(self, checked) if has_hours(checked.sql) else None

    def skip_volumes(self, pit: str) -> Steps:
        """Start where the checked file's volumes end, if it has let go of entries."""
        if older := self._checked.volumes_of(pit):
            from roundproof_ledger.store.letting_go import take_up  # Few files need volumes.

            yield from take_up(self, older)

    def data(self, pit: str, seq: int) -> bytes:
        return self._checked.data(pit, seq)

    def read_ahead(self, pit: str) -> None:
        """The part of `compare` that needs only the checked file, and is best not left for last."""
        with suppress(Error):  # `compare` meets it again, after any fault in the entries.
            deque(self._read_lookups(pit) if self._indexer else (), maxlen=0)

    def compare(self, pit: str) -> Iterator[Difference | None]:
        """None for each row that agrees, so that a long comparison can be made in steps."""
        self.save()
        let_go = let_go_of(self, pit)
        both = _rows_of(self._checked.sql, pit, let_go), _rows_of(self.sql, pit, let_go)
        for (name, found), (_, rebuilt) in zip(*both, strict=True):
            for pair in zip_longest(found, rebuilt):
                yield None if encode(pair[0]) == encode(pair[1]) else Difference(name, *pair)
        if self._indexer:
            yield from self._compare_lookups(pit)
        if isinstance(self._hours, HourCheck):
            yield from (rows and Difference("hours", *rows) for rows in self._hours.compare(pit))

    def _save_entries(self, rows: list[tuple[str, int, bytes]]) -> None:
        pass

    def save_lookups(self, rows: list[Row]) -> None:
        self._lookups += self._sum_of(rows)
        rows.clear()

    def _sum_of(self, rows: Iterable[Row]) -> int:
        """The search index is too large to hold twice, so it is compared by a sum of hashes.

        They are keyed afresh, so a forger cannot aim at the sum. They are of MessagePack, which
        tells text from bytes, as a search does.
        """
        hashes = [blake2b(self._key + row, digest_size=16).digest() for row in map(encode, rows)]
        return sum(map(int.from_bytes, hashes))

    def _compare_lookups(self, pit: str) -> Iterator[Difference | None]:
        if self._recorded_lookups is None:
            yield from self._read_lookups(pit)
        if self._recorded_lookups != (self._lookups, True):
            yield Difference("lookups")

    def _read_lookups(self, pit: str) -> Iterator[None]:
        """A row out of its place leaves the sum as it is, but no search would find it."""
        query = "SELECT * FROM lookups WHERE pit = ? ORDER BY field, value, at, seq"
        found, total, is_sorted = self._checked.sql.execute(query, (pit,)), 0, True
        last: list[Row] = []
        while rows := found.fetchmany(ROWS_PER_STEP):
            total += self._sum_of(rows)
            is_sorted, last = is_sorted and _is_rising(last + rows), rows[-1:]
            yield
        self._recorded_lookups = total, is_sorted


def _rows_of(
    sql: Connection, pit: str, let_go: int
) -> Iterator[tuple[str, Iterable[tuple[Any, ...]]]]:
    kept = "SELECT * FROM entries WHERE pit = ? AND seq BETWEEN 1 AND ? ORDER BY seq"
    yield "entries", sql.execute(kept, (pit, let_go))
    yield from ((name, sql.execute(query, (pit,))) for name, query in _INDEXES.items())
    yield "holds", own_holds(sql, pit)
    yield "waiting_holds", waiting_holds(sql, pit)


def _is_rising(rows: list[Row]) -> bool:
    try:
        return all(map(lt, rows, rows[1:]))
    except TypeError:  # Text beside bytes.
        return False


def every_pit_named(store: LedgerReader) -> list[str]:
    """In any table: rows that wait for a pit which has no entries yet are wrong too."""
    tables = [*_TABLES_OF_PITS, *["holds"] * has_holds(store.sql)]
    tables += ["volumes"] * has_bookmarks(store.sql)
    tables += ["hours", "hours_filed"] * has_hours(store.sql)
    return sorted({pit for table in tables for pit in store.pits(table)})


def check_definitions(store: LedgerReader) -> None:
    database.check_tables(store.sql)
    database.check_foreign_indexes(store.sql)


def full_check(store: Store) -> Steps:
    """Every hash and index, in short steps. Unlike an audit, it decides nothing again."""
    check_definitions(store)
    for pit in every_pit_named(store):
        with closing(database.open_scratch()) as scratch:
            rebuilt = RebuiltIndexes(scratch, store)
            yield from rebuilt.skip_volumes(pit)
            yield from copy_pit(store, rebuilt, pit)
            for difference in rebuilt.compare(pit):
                if difference:
                    raise DamagedIndex(difference.name, pit)
                yield None
    for position in store.positions().values():
        store.data(position.pit, position.seq)


def copy_pit(source: LedgerReader, target: Store, pit: str) -> Iterator[None]:
    """In a step for each entry, which must be in its place and be what was hashed."""
    held = target.size_of(pit)
    entries = source.entries(pit, held + 1) if held else source.entries(pit)
    for expected, (seq, data) in enumerate(entries, held + 1):
        if seq != expected:
            raise Tampered(pit, expected, "is missing")
        secret = head.secret if (head := target.head(pit)) else secret_in(data or b"", pit)
        copy_entry(target, checked_entry(data or b"", salt_of(secret, seq), pit, seq), data)
        if seq % ROWS_PER_SAVE == 0:
            target.save()
        yield


def checksummed_rows(store: LedgerReader, only: str | None = None) -> Iterator[tuple[Key, object]]:
    """What the checksums cover, as the file has it now."""
    if positions := store.positions():
        yield ("positions",), [(partition, *each) for partition, each in positions.items()]
    for pit in [only] if only else store.pits():
        yield ("pits", pit), store.sql.execute(_INDEXES["pits"], (pit,)).fetchone()
        if bookmark := bookmark_row(store.sql, pit):
            yield ("volumes", pit), bookmark
        for _, round_id, *values in store.sql.execute(_INDEXES["rounds"], (pit,)):
            yield ("rounds", pit, round_id), values
        wallets = store.sql.execute(_INDEXES["wallets"], (pit,)).fetchall()
        yield from ((("wallets", pit, operator), seq) for _, operator, seq in wallets)
        if wallets:
            yield ("wallets", pit), len(wallets)
        query = "SELECT value, seq FROM lookups WHERE pit = ? AND field = 'case' ORDER BY 1, 2"
        cases = store.sql.execute(query, (pit,)) if store.is_searchable else ()
        for event_id, rows in groupby(cases, lambda row: row[0]):
            yield ("lookups", pit, event_id), [seq for _, seq in rows]


def check_checksums(store: LedgerReader, only: str | None) -> None:
    """Stale ones are no fault: the next writer makes a full check, and new ones."""
    if checksums := Checksums.load(store.sql, store.stamp()):
        for key, values in checksummed_rows(store, only):
            checksums.check(key, values)
