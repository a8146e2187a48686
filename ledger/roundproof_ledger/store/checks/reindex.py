"""Making a damaged embedded ledger again from its entries, which must all be sound."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from roundproof_ledger.sources import Progress
from roundproof_ledger.store.checks.indexes import copy_pit
from roundproof_ledger.store.cosigned import copy_cosigned
from roundproof_ledger.store.store import ROWS_PER_SAVE, Store
from roundproof_schemas.errors import BadInput, Tampered


def reindex(ledger: Path, out: Path, progress: Progress) -> int:
    """Gives the number of entries. `out` appears whole or not at all, and `ledger` is only read."""
    if out.exists() or not out.parent.is_dir():
        raise BadInput(f"{out} cannot be made: it exists, or its folder does not.")
    with TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as folder:
        aside = Path(folder, out.name)
        with Store.writing(aside) as new, Store.reading(ledger) as old:
            if any(map(old.source_of, old.pits())):
                raise BadInput(
                    f"{ledger} is a copy of a ledger on Kafka: move it away, and its worker or "
                    "archiver will make it again from the topic."
                )
            count = _copy(old, new, progress)
            _check_that_none_is_lost(old, new)
        aside.rename(out)
    return count


def _copy(old: Store, new: Store, progress: Progress) -> int:
    steps = (step for pit in old.pits() for step in copy_pit(old, new, pit))
    count = 0
    for count, _ in enumerate(steps, 1):
        if count % ROWS_PER_SAVE == 0:
            new.commit()
            progress(ROWS_PER_SAVE)
    for pit in new.pits():
        with suppress(sqlite3.DatabaseError):  # A checkpoint can be signed again.
            if note := old.note(pit):
                new.keep_note(pit, note)
            copy_cosigned(old.sql, new.sql, pit)
    new.commit()
    return count


def _check_that_none_is_lost(old: Store, new: Store) -> None:
    """A pit's old row may be what is damaged, so either its size or its hashes may agree."""
    query = "SELECT CAST(pit AS BLOB), CAST(size AS INTEGER), CAST(edge AS BLOB) FROM pits"
    rows = new.sql.execute(query).fetchall()
    sizes, edges = {(pit, size) for pit, size, _ in rows}, {edge for *_, edge in rows}
    for pit, size, edge in old.sql.execute(query):
        if (pit, size) not in sizes and edge not in edges:
            name = (pit or b"?").decode(errors="replace")
            raise Tampered(
                None,
                None,
                f"The file's row for pit {name} does not fit its entries, so some may be lost: "
                "restore a backup.",
            )
    for head in filter(None, map(new.head, new.pits())):
        head.check_whole()
