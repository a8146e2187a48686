"""Which of a file's entries are in volumes, and where. The table comes with the first of them."""

import os
from sqlite3 import Connection

TABLE = (
    "CREATE TABLE volumes (pit TEXT PRIMARY KEY, volume INTEGER NOT NULL, last INTEGER NOT NULL, "
    "manifest TEXT NOT NULL) WITHOUT ROWID"
)
THIN_FILE_VERSION = 2
"""Release 1 must refuse such a file, and not take what is left in it for a damaged ledger."""
MOVED_TO = "ROUNDPROOF_VOLUMES"
_FLAG = "volumes:"


def has_bookmarks(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM sqlite_schema WHERE name = 'volumes'").fetchone())


def pits_with_volumes(sql: Connection) -> list[str]:
    return [pit for (pit,) in sql.execute("SELECT pit FROM volumes")] if has_bookmarks(sql) else []


def bookmark_row(sql: Connection, pit: str) -> tuple[int, int, str] | None:
    query = "SELECT volume, last, manifest FROM volumes WHERE pit = ?"
    return sql.execute(query, (pit,)).fetchone() if has_bookmarks(sql) else None


def location_of(sql: Connection) -> str | None:
    return os.environ.get(MOVED_TO) or recorded_location(sql)


def recorded_location(sql: Connection) -> str | None:
    query = "SELECT substr(flag, ?) FROM flags WHERE flag GLOB ?"
    row = sql.execute(query, (len(_FLAG) + 1, f"{_FLAG}*")).fetchone()
    return str(row[0]) if row else None


def save_bookmark(sql: Connection, pit: str, volume: int, last: int, manifest: str) -> None:
    if not has_bookmarks(sql):
        sql.execute(TABLE)
        sql.execute(f"PRAGMA user_version = {THIN_FILE_VERSION}")
    sql.execute("REPLACE INTO volumes VALUES (?, ?, ?, ?)", (pit, volume, last, manifest))


def save_location(sql: Connection, url: str) -> None:
    sql.execute("DELETE FROM flags WHERE flag GLOB ?", (f"{_FLAG}*",))
    sql.execute("INSERT INTO flags VALUES (?)", (_FLAG + url,))
