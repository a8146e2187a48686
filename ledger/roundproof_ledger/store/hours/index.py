"""The index of hours in a file, and how it is asked together with that of the file's volumes.

It says only where to look. Release 1 ignores its tables, and appends without filing, so the file
also records how far each pit is filed. A reader takes all that follows.
"""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, NamedTuple

from roundproof_ledger.errors import DamagedIndex

if TYPE_CHECKING:
    from roundproof_ledger.store.hours.times import Matter
    from roundproof_ledger.store.reader import LedgerReader

TABLE = (
    "CREATE TABLE hours (pit TEXT, matter TEXT, level INTEGER, bucket INTEGER, block INTEGER, "
    "first INTEGER NOT NULL, last INTEGER NOT NULL, "
    "PRIMARY KEY (pit, matter, level, bucket, block)) WITHOUT ROWID",
    "CREATE TABLE hours_filed (pit TEXT PRIMARY KEY, size INTEGER NOT NULL, figures INTEGER) "
    "WITHOUT ROWID",
)
BLOCK_BITS = 8
"""A row spans the events that start in one block of entries, however they were saved."""

HourKey = tuple[str, "Matter", int, int, int]
"""The pit, the matter, the level, the bucket and the block."""


class Filed(NamedTuple):
    size: int = 0
    figures: int | None = None
    """The `seq` of the jackpot's latest figures among those entries."""


def has_hours(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM sqlite_schema WHERE name = 'hours'").fetchone())


def start_hours(sql: Connection) -> None:
    for statement in () if has_hours(sql) else ("DROP TABLE IF EXISTS hours_filed", *TABLE):
        sql.execute(statement)


def filed_in(store: "LedgerReader", pit: str) -> Filed:
    """By the file's own rows."""
    query = "SELECT size, figures FROM hours_filed WHERE pit = ?"
    row = store.sql.execute(query, (pit,)).fetchone() if has_hours(store.sql) else None
    if row and not (type(row[0]) is int and type(row[1] or 0) is int):
        raise DamagedIndex("hours", pit)
    return Filed(*row or ())


def save_hours(sql: Connection, spans: dict[HourKey, list[int]], filed: dict[str, Filed]) -> None:
    sql.executemany(
        "INSERT INTO hours VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
        "SET first = min(first, excluded.first), last = max(last, excluded.last)",
        [(*key, *span) for key, span in spans.items()],
    )
    rows = [(pit, *its) for pit, its in filed.items()]
    sql.executemany("REPLACE INTO hours_filed VALUES (?, ?, ?)", rows)


def forget_hours(sql: Connection, pit: str, let_go: int) -> None:
    if has_hours(sql):
        sql.execute("DELETE FROM hours WHERE pit = ? AND last <= ?", (pit, let_go))


def own_hours(sql: Connection, pit: str, let_go: int = 0) -> Iterator[tuple[Any, ...]]:
    """Each row's matter, level, bucket, block, first and last, where volumes do not answer."""
    query = (
        "SELECT matter, level, bucket, block, first, last FROM hours WHERE pit = ? AND last > ? "
        "ORDER BY matter, level, bucket, block"
    )
    return iter(sql.execute(query, (pit, let_go)) if has_hours(sql) else ())


def is_filed(sql: Connection, pit: str, hour: int, seq: int) -> bool:
    """Whether the file's own rows have this event under this hour."""
    query = (
        "SELECT 1 FROM hours WHERE pit = ? AND matter = 'events' AND level = 0 AND bucket = ? "
        "AND block = ? AND ? BETWEEN first AND last"
    )
    return bool(sql.execute(query, (pit, hour, seq - 1 >> BLOCK_BITS, seq)).fetchone())


def spans_under(
    store: "LedgerReader", pit: str, matter: "Matter", level: int, buckets: range
) -> Iterator[range]:
    """In no order, and they may overlap. Each starts with an event, and ends with its results."""
    let_go = 0
    if older := store.volumes_of(pit):
        start, let_go = ("hours", matter, level), older.last
        for *_, first, last in older.between((*start, buckets.start), (*start, buckets.stop)):
            yield range(first, last + 1)
    query = (
        "SELECT first, last FROM hours WHERE pit = ? AND matter = ? AND level = ? "
        "AND bucket >= ? AND bucket < ?"
    )
    values = pit, matter, level, buckets.start, buckets.stop
    for first, last in store.sql.execute(query, values) if has_hours(store.sql) else ():
        if not (type(first) is type(last) is int and 0 < first <= last):
            raise DamagedIndex("hours", pit)
        yield range(max(first, let_go + 1), last + 1)
