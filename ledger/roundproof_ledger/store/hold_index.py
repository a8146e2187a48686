"""The index of holds. It says where to look, and no decision rests on it.

Its table is made with a file's first hold, so any other file is exactly of release 1's form.
"""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from roundproof_schemas.entries import InstructionEntry

if TYPE_CHECKING:
    from roundproof_ledger.store.reader import LedgerReader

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


def put_hold(sql: Connection, row: HoldRow) -> None:
    for statement in () if has_holds(sql) else TABLE:
        sql.execute(statement)
    sql.execute("REPLACE INTO holds VALUES (?, ?, ?, ?, ?, ?)", row)


def save_holds(store: "LedgerReader", entries: Iterable[InstructionEntry]) -> None:
    for entry in entries:
        paid, seq = entry.instruction, entry.seq
        row = hold_row(store, entry.pit, paid.hold or "")
        row = row or HoldRow(entry.pit, paid.hold or "", seq, seq, None, "waiting")
        if paid.kind in ("release", "forfeit"):
            status: HoldStatus = "released" if paid.kind == "release" else "forfeited"
            row = row._replace(resolved=seq, status=status)
        elif row.resolved is None:
            row = row._replace(status="waiting" if paid.withheld else "empty")
        put_hold(store.sql, row._replace(latest=seq))


def hold_row(store: "LedgerReader", pit: str, hold_id: str) -> HoldRow | None:
    here = _rows(store.sql, "FROM holds WHERE pit = ? AND id = ?", pit, hold_id)
    return next(here, None) or next(_older_rows(store, pit, hold_id), None)


def all_holds(store: "LedgerReader", pit: str) -> Iterator[HoldRow]:
    """Oldest first."""
    here = own_holds(store.sql, pit)
    if not (rows := {row.id: row for row in _older_rows(store, pit)}):
        return here
    rows |= {row.id: row for row in here}
    return iter(sorted(rows.values(), key=lambda row: (row.begun, row.id)))


def own_holds(sql: Connection, pit: str) -> Iterator[HoldRow]:
    """Without those that only volumes have. Every hold that is not resolved is among them."""
    return _rows(sql, "FROM holds WHERE pit = ? ORDER BY begun, id", pit)


def waiting_holds(sql: Connection, pit: str, after: int = 0) -> Iterator[HoldRow]:
    """Oldest first, of those that began after this entry."""
    return _rows(sql, f"{_WAITING} AND begun > ? ORDER BY begun", pit, after)


def count_waiting(sql: Connection, pit: str) -> int:
    return sql.execute(f"SELECT count(*) {_WAITING}", (pit,)).fetchone()[0] if has_holds(sql) else 0


def _rows(sql: Connection, query: str, *values: Any) -> Iterator[HoldRow]:
    rows = sql.execute(f"SELECT * {query}", values) if has_holds(sql) else ()
    return map(HoldRow._make, rows)


def _older_rows(store: "LedgerReader", pit: str, *hold_id: str) -> Iterator[HoldRow]:
    if below := store.below:
        return filter(None, [hold_row(below, pit, *hold_id)]) if hold_id else all_holds(below, pit)
    older = None if store.has_every_round else store.volumes_of(pit)
    return (HoldRow(pit, *row[1:]) for row in (older.rows("holds", *hold_id) if older else ()))
