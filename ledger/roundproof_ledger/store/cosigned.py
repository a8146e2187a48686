"""The checkpoints that a file keeps for their cosignatures. The table comes with the first."""

from collections.abc import Mapping
from sqlite3 import Connection

TABLE = (
    "CREATE TABLE cosigned (pit TEXT NOT NULL, size INTEGER NOT NULL, note TEXT NOT NULL, "
    "PRIMARY KEY (pit, size)) WITHOUT ROWID"
)


def cosigned_notes(sql: Connection, pit: str) -> list[str]:
    """Largest first."""
    query = "SELECT note FROM cosigned WHERE pit = ? ORDER BY size DESC"
    return [str(note) for (note,) in sql.execute(query, (pit,))] if _has_table(sql) else []


def replace_cosigned(sql: Connection, pit: str, notes: Mapping[int, str]) -> None:
    """`notes` is by size."""
    if not _has_table(sql):
        sql.execute(TABLE)
    sql.execute("DELETE FROM cosigned WHERE pit = ?", (pit,))
    sql.executemany("INSERT INTO cosigned VALUES (?, ?, ?)", [(pit, *row) for row in notes.items()])


def copy_cosigned(old: Connection, new: Connection, pit: str) -> None:
    query = "SELECT size, note FROM cosigned WHERE pit = ?"
    if _has_table(old) and (notes := dict(old.execute(query, (pit,)))):
        replace_cosigned(new, pit, notes)


def _has_table(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM sqlite_schema WHERE name = 'cosigned'").fetchone())
