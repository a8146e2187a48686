"""Opening a ledger file, and saying plainly why one cannot be opened."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path, PurePath
from urllib.parse import quote

from roundproof_ledger.errors import (
    DamagedFile,
    DamagedIndex,
    FileChanged,
    NotLedger,
    NotSqlite,
    UnknownVersion,
)
from roundproof_ledger.store import bookmarks, cosigned, hold_index
from roundproof_ledger.store.hours import index as hour_index
from roundproof_schemas.errors import BadInput, RoundproofError, Tampered, Unfinished

APPLICATION_ID = int.from_bytes(b"RPLG")
FILE_VERSION = 1
PAGE_BYTES = 16_384
QUICKLY_COPIED_PAGES = 4096
LOCK_SECONDS = 2
ROWS_PER_INSERT = 100

TABLES = """
CREATE TABLE entries (
    pit TEXT, seq INTEGER, entry TEXT NOT NULL, PRIMARY KEY (pit, seq)
) WITHOUT ROWID;
CREATE TABLE pits (
    pit TEXT PRIMARY KEY, size INTEGER NOT NULL, edge BLOB NOT NULL, rules INTEGER,
    figures INTEGER, open_rounds INTEGER NOT NULL, owed INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE rounds (
    pit TEXT, round TEXT, last INTEGER NOT NULL, opened INTEGER, status TEXT,
    PRIMARY KEY (pit, round)
) WITHOUT ROWID;
CREATE INDEX open_rounds ON rounds (pit, opened) WHERE status = 'open';
CREATE TABLE nodes (
    pit TEXT, level INTEGER, position INTEGER, hash BLOB NOT NULL,
    PRIMARY KEY (pit, level, position)
) WITHOUT ROWID;
CREATE TABLE wallets (
    pit TEXT, operator TEXT, seq INTEGER NOT NULL, PRIMARY KEY (pit, operator)
) WITHOUT ROWID;
CREATE TABLE lookups (
    pit TEXT, field TEXT, value TEXT, at TEXT, seq INTEGER,
    PRIMARY KEY (pit, field, value, at, seq)
) WITHOUT ROWID;
CREATE TABLE flags (flag TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE checkpoints (pit TEXT PRIMARY KEY, note TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE positions (
    partition INTEGER PRIMARY KEY, last_offset INTEGER NOT NULL, pit TEXT NOT NULL,
    seq INTEGER NOT NULL
);
"""
_LATER_TABLES = {
    "cosigned": (cosigned.TABLE,),
    "holds": hold_index.TABLE,
    "hours": hour_index.TABLE,
    "volumes": (bookmarks.TABLE,),
}
"""Each is made when it is first needed."""


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Every read sees the ledger as it is now, even while another process appends to it.

    SQLite can promise that only with its `-wal` and `-shm` files, which exist while the ledger is
    in use. A reader who may not create them reads without locks, and checks afterwards that nobody
    wrote meanwhile.
    """
    if not path.exists():
        raise BadInput(f"There is no ledger file at {path}.")
    before = _last_change(path)
    # A reader that may write tidies up after a killed writer. One that may not, must not try.
    if os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK):
        options = "mode=rw"
    else:
        is_in_use = _has_log(path) or all(_beside(path, end).exists() for end in ("-wal", "-shm"))
        options = "mode=ro" if is_in_use else "immutable=1"
    is_locked = False
    try:
        with plain_errors(path), closing(_open(path, options)) as connection:
            connection.executescript("PRAGMA query_only = ON; BEGIN; SELECT count(*) FROM pits")
            is_locked = options != "immutable=1"
            yield connection
    except Exception as error:
        if not is_locked and _last_change(path) != before:
            raise _changed(path) from error
        raise
    if not is_locked and _last_change(path)[0] != before[0]:
        raise _changed(path)


def open_to_write(path: Path, *, durable: bool) -> sqlite3.Connection:
    """A `durable` file is the only copy of its entries, so each commit waits for the disk."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        _create(path)
    connection = _open(path, "mode=rw")
    connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    return connection


def is_being_written(path: Path) -> bool:
    """It does not wait, since it could then slip in between two of a writer's transactions."""
    with plain_errors(path), closing(_open(path, "mode=rw")) as connection:
        connection.execute("PRAGMA busy_timeout = 0")
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            return True
    return False


def give_back_space(connection: sqlite3.Connection) -> None:
    """Between transactions. It copies what is left: the more that is, the more it must free."""
    free, pages = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("freelist_count", "page_count")
    )
    left = pages - free
    if free > left * max(0.25, left / QUICKLY_COPIED_PAGES):
        with suppress(sqlite3.OperationalError):  # There may be no room for the copy.
            connection.execute("VACUUM")
    connection.executescript(
        "PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE);"
        f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}"
    )


def open_scratch() -> sqlite3.Connection:
    """An empty ledger that spills from memory to a nameless file, and goes when it is closed."""
    connection = sqlite3.connect("", isolation_level=None)
    connection.executescript(f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA journal_mode = OFF;{TABLES}")
    return connection


def insert(connection: sqlite3.Connection, table: str, rows: Sequence[Sequence[object]]) -> None:
    """Many rows to a statement, which takes much less time than `executemany`."""
    if not rows:
        return
    marks = f"({', '.join('?' * len(rows[0]))})"
    whole = len(rows) - len(rows) % ROWS_PER_INSERT
    many = f"INSERT INTO {table} VALUES {', '.join([marks] * ROWS_PER_INSERT)}"
    for at in range(0, whole, ROWS_PER_INSERT):
        connection.execute(many, list(chain.from_iterable(rows[at : at + ROWS_PER_INSERT])))
    connection.executemany(f"INSERT INTO {table} VALUES {marks}", rows[whole:])


def check_tables(connection: sqlite3.Connection) -> None:
    """A changed column type, or a trigger, would change what every query means."""
    found = _definitions(connection)
    for name, definition in _our_definitions(frozenset(found.keys() & _LATER_TABLES)).items():
        if found.get(name) != definition:
            raise DamagedIndex(name)
    if any(kind not in ("table", "index", "view") for kind, *_ in found.values()):
        raise Tampered(None, None, "The ledger file has a trigger, and Roundproof makes none.")


def check_foreign_indexes(connection: sqlite3.Connection) -> None:
    """Users may add indexes for their own queries, and SQLite may then use them for ours."""
    ours = _our_definitions(frozenset(_definitions(connection).keys() & _LATER_TABLES))
    for table in (name for name, (kind, *_) in ours.items() if kind == "table"):
        indexes = connection.execute(f"PRAGMA index_list({table})").fetchall()
        if any(origin != "pk" and name not in ours for _, name, _, origin, _ in indexes):
            verdict = connection.execute(f"PRAGMA integrity_check({table})").fetchall()
            if verdict != [("ok",)]:
                raise DamagedIndex(table)


def uri_of(path: PurePath) -> str:
    """Unlike `as_uri`, it leaves a Windows share's server in the path, where SQLite wants it."""
    text = path.as_posix()
    return f"file://{'/' * (not text.startswith('/'))}{quote(os.fsencode(text), safe='/:')}"


@contextmanager
def plain_errors(name: object) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise _explained(error, name) from error
    except UnicodeDecodeError as error:  # From an SQLite message that quotes damaged bytes.
        raise DamagedFile(f"{name} is damaged: its table definitions cannot be read.") from error


def _changed(path: Path) -> FileChanged:
    return FileChanged(
        f"{path} was written to while it was being read, so nothing can be concluded. Run this "
        "again, or read it as a user who may write to it and its folder."
    )


def _explained(error: sqlite3.Error, name: object) -> RoundproofError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return NotSqlite(f"{name} is not a Roundproof ledger file.")
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return Unfinished(f"{name} is locked by another process; try again when that has finished.")
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
        return BadInput(f"{name} cannot be used: check its folder and permissions ({error}).")
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return Unfinished(f"{name} could not be read or written; is the disk full? ({error})")
    return DamagedFile(f"{name} is damaged or cut short ({error}).")


def _open(path: Path, options: str) -> sqlite3.Connection:
    if path.is_dir():
        raise BadInput(f"{path} is a folder, not a ledger file.")
    uri = f"{uri_of(path.resolve())}?{options}"
    # One thread uses it at a time, but a worker lends it to another for a long commit.
    connection = sqlite3.connect(
        uri, uri=True, isolation_level=None, timeout=LOCK_SECONDS, check_same_thread=False
    )
    try:
        _check_it_is_ours(connection, path)
    except BaseException:
        connection.close()
        raise
    return connection


def _check_it_is_ours(connection: sqlite3.Connection, path: Path) -> None:
    size = path.stat().st_size
    if not size:
        raise DamagedFile(f"{path} is empty: it holds no ledger.")
    # Not as `SELECT * FROM pragma_...`: a table of that name would answer instead.
    names = "application_id", "user_version", "page_size"
    application, version, page_bytes = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in names
    )
    if size % page_bytes and not _has_log(path):
        raise DamagedFile(f"{path} is cut short: it ends in the middle of a page.")
    if application != APPLICATION_ID:
        raise NotLedger(f"{path} is an SQLite database, but not a Roundproof ledger.")
    if version not in (FILE_VERSION, bookmarks.THIN_FILE_VERSION):
        raise UnknownVersion(
            f"{path} has file format {version}, and this Roundproof knows formats up to "
            f"{bookmarks.THIN_FILE_VERSION}: upgrade it."
        )


def _has_log(path: Path) -> bool:
    """Whether SQLite's write-ahead log holds pages that may not be in the file yet."""
    return _size_and_time(_beside(path, "-wal"))[0] > 0


def _beside(path: Path, ending: str) -> Path:
    return Path(f"{path.resolve()}{ending}")


def _last_change(path: Path) -> list[tuple[int, int]]:
    """Of the file, and then of the two that a writer keeps beside it."""
    return [_size_and_time(_beside(path, ending)) for ending in ("", "-wal", "-shm")]


def _size_and_time(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _definitions(connection: sqlite3.Connection) -> dict[str, tuple[str, str, str]]:
    """SQLite takes these words in either case, and as bytes too."""
    words = ", ".join(f"lower(CAST({each} AS TEXT))" for each in ("name", "type", "tbl_name"))
    rows = connection.execute(f"SELECT {words}, sql FROM sqlite_schema").fetchall()
    # A trigger may share a table's name, and must not hide behind it.
    rows.sort(key=lambda row: row[1] != "table")
    return {name: tuple(definition) for name, *definition in rows}


@cache
def _our_definitions(later_tables: frozenset[str]) -> dict[str, tuple[str, str, str]]:
    with closing(open_scratch()) as connection:
        for statement in chain.from_iterable(_LATER_TABLES[name] for name in later_tables):
            connection.execute(statement)
        return _definitions(connection)


def _create(path: Path) -> None:
    """Made aside and then linked, so that a kill never leaves half of a new file."""
    if not path.parent.is_dir():
        raise BadInput(f"The folder of {path} does not exist.")
    path = path.resolve()
    aside = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        with closing(sqlite3.connect(aside)) as connection:
            connection.executescript(
                f"PRAGMA page_size = {PAGE_BYTES}; BEGIN; {TABLES}"
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FILE_VERSION};"
                "COMMIT; PRAGMA journal_mode = WAL"
            )
        try:
            path.hardlink_to(aside)
        except OSError:  # It was made meanwhile, is empty, or this file system has no links.
            if not path.exists() or not path.stat().st_size:
                aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)
