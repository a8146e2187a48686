"""Collections that may be too large for memory, and spill to a nameless file."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.msgpack import encode

Key = str | int | None
Item = tuple[Key, Key, Key, bytes]
"""Three keys to sort by, and what is kept under them."""


class _Spilling:
    def __init__(self, table: str, cache_mib: int) -> None:
        self._sql = sqlite3.connect("", isolation_level=None)
        self._sql.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{cache_mib * 1024};"
            f"CREATE TABLE items {table}; BEGIN"
        )

    def close(self) -> None:
        self._sql.close()


class LargeDict(_Spilling):
    """Its values are text."""

    def __init__(self) -> None:
        super().__init__("(key BLOB PRIMARY KEY, value TEXT) WITHOUT ROWID", cache_mib=16)

    def put(self, key: object, value: str = "") -> None:
        self._sql.execute("REPLACE INTO items VALUES (?, ?)", (encode(key), value))

    def add(self, key: object, value: str = "") -> bool:
        """Whether it is new. A key that was there keeps its value."""
        insert = "INSERT OR IGNORE INTO items VALUES (?, ?)"
        return self._sql.execute(insert, (encode(key), value)).rowcount > 0

    def get(self, key: object) -> str | None:
        row = self._sql.execute("SELECT value FROM items WHERE key = ?", (encode(key),)).fetchone()
        return str(row[0]) if row else None

    def remove(self, key: object) -> bool:
        """Whether it was there."""
        return self._sql.execute("DELETE FROM items WHERE key = ?", (encode(key),)).rowcount > 0


class LargeSortedList(_Spilling):
    """Items with equal keys stay in the order in which they were added."""

    def __init__(self, cache_mib: int) -> None:
        super().__init__("(first, second, third, value)", cache_mib)
        self._is_indexed = False

    def extend(self, items: Iterable[Item]) -> None:
        self._sql.executemany("INSERT INTO items VALUES (?, ?, ?, ?)", items)

    def first_under(self, first: Key, second: Key) -> list[bytes]:
        """Up to a hundred values. The index is made only now, since most lists need none."""
        if not self._is_indexed:
            self._sql.execute("CREATE INDEX keys ON items (first, second)")
            self._is_indexed = True
        query = "SELECT value FROM items WHERE first = ? AND second = ? LIMIT 100"
        return [value for (value,) in self._sql.execute(query, (first, second))]

    def without(self, second: Key) -> Iterator[bytes]:
        """The values under each first key that has no item with this second key."""
        others = "SELECT first FROM items WHERE second = :second"
        query = f"SELECT value FROM items WHERE second != :second AND first NOT IN ({others})"
        return (value for (value,) in self._sql.execute(query, {"second": second}))

    def move(self, old_first: Key, new_first: Key) -> None:
        """They come after the items that have the new key of their own."""
        update = "UPDATE items SET first = ?, third = coalesce(third, 0) + 1 WHERE first = ?"
        self._sql.execute(update, (new_first, old_first))

    def __iter__(self) -> Iterator[tuple[Any, Any, Any, bytes]]:
        return self._sql.execute(
            "SELECT * FROM items NOT INDEXED ORDER BY first, second, third, rowid"
        )
