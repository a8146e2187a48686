"""The index of holds. It says where to look, and no decision rests on it.

Its table is made with a file's first hold, so any other file is exactly of release 1's form.
"""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple

from roundproof_schemas.entries import InstructionEntry

TABLE = (
    "CREATE TABLE holds (pit TEXT, id TEXT, begun INTEGER NOT NULL, latest INTEGER NOT NULL, "
    "resolved INTEGER, status TEXT NOT NULL, PRIMARY KEY (pit, id)) WITHOUT ROWID",
    "CREATE INDEX waiting_holds ON holds (pit, begun) WHERE status = 'waiting'",
)
_WAITING = "FROM holds INDEXED BY waiting_holds WHERE pit = ? AND status = 'waiting'"

HoldStatus = Literal["waiting", "empty", "released", "forfeited"]
"""A hold is `empty` while an amendment has left it nothing to withhold."""


class HoldRow(NamedTuple):
    """With the `seq` of three of its instructions' entries."""

    pit: str
    id: str
    begun: int
    latest: int
    """The one that says what is withheld now."""
    resolved: int | None
    status: HoldStatus


def has_holds(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM sqlite_schema WHERE name = 'holds'").fetchone())


def save_holds(sql: Connection, entries: Iterable[InstructionEntry]) -> None:
    for statement in () if has_holds(sql) else TABLE:
        sql.execute(statement)
    for entry in entries:
        paid, seq = entry.instruction, entry.seq
        row = hold_row(sql, entry.pit, paid.hold or "")
        row = row or HoldRow(entry.pit, paid.hold or "", seq, seq, None, "waiting")
        if paid.kind in ("release", "forfeit"):
            status: HoldStatus = "released" if paid.kind == "release" else "forfeited"
            row = row._replace(resolved=seq, status=status)
        elif row.resolved is None:
            row = row._replace(status="waiting" if paid.withheld else "empty")
        sql.execute("REPLACE INTO holds VALUES (?, ?, ?, ?, ?, ?)", row._replace(latest=seq))


def hold_row(sql: Connection, pit: str, hold_id: str) -> HoldRow | None:
    return next(_rows(sql, "FROM holds WHERE pit = ? AND id = ?", pit, hold_id), None)


def all_holds(sql: Connection, pit: str) -> Iterator[HoldRow]:
    """Oldest first."""
    return _rows(sql, "FROM holds WHERE pit = ? ORDER BY begun, id", pit)


def waiting_holds(sql: Connection, pit: str, after: int = 0) -> Iterator[HoldRow]:
    """Oldest first, of those that began after this entry."""
    return _rows(sql, f"{_WAITING} AND begun > ? ORDER BY begun", pit, after)


def count_waiting(sql: Connection, pit: str) -> int:
    return sql.execute(f"SELECT count(*) {_WAITING}", (pit,)).fetchone()[0] if has_holds(sql) else 0


def _rows(sql: Connection, query: str, *values: Any) -> Iterator[HoldRow]:
    rows = sql.execute(f"SELECT * {query}", values) if has_holds(sql) else ()
    return map(HoldRow._make, rows)
