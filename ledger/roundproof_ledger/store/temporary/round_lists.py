"""Lists of rounds, in a nameless file, so that there may be any number of them.

Nothing is removed. Each change is stamped with a tick, and a `RoundList` reads the file as of its
own tick. So a reader sees a list that agrees with its count, whatever the writer does meanwhile.
"""

import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

ROWS_PER_READ = 5_000
_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE listed (list, pit, round, since, added, ended, UNIQUE (pit, round, list));
CREATE INDEX in_order ON listed (list, since);
CREATE TABLE voided (pit, round, PRIMARY KEY (pit, round)) WITHOUT ROWID;
BEGIN
"""
_HAS_ENDED = "coalesce(ended <= :tick, FALSE)"


class ListedRound(NamedTuple):
    id: str
    since: str
    """When it opened, for a round that was left open."""
    has_ended: bool
    """It was voided or, if it was left open, closed."""


class RoundFile:
    """One thread writes, and any may read. It goes when the last list of it does."""

    def __init__(self) -> None:
        self._sql = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._sql.executescript(_TABLES)
        self._lock = threading.Lock()
        self.ticks = count(1)
        weakref.finalize(self, self._sql.close).atexit = False

    def run(self, statement: str, **values: object) -> list[Any]:
        with self._lock:
            return self._sql.execute(statement, values).fetchall()

    def new_list(self, pit: str) -> "RoundList":
        return RoundList(self, pit, next(self.ticks))

    def note_void(self, pit: str, round_id: str) -> None:
        """For lists that get the round later."""
        self.run("INSERT OR IGNORE INTO voided VALUES (:pit, :round)", pit=pit, round=round_id)


@dataclass(frozen=True, slots=True)
class RoundList:
    file: RoundFile = field(repr=False)
    pit: str
    number: int
    tick: int = 0
    total: int = 0
    remaining: int = 0
    """Those that have not ended."""

    def adding(self, round_ids: Iterable[str], since: str = "") -> "RoundList":
        tick, ends = next(self.file.ticks), []
        insert = (
            "INSERT OR IGNORE INTO listed VALUES (:list, :pit, :round, :since, :tick, "
            "(SELECT :tick FROM voided WHERE pit = :pit AND round = :round)) RETURNING ended"
        )
        for round_id in round_ids:
            ends += self._run(insert, round=round_id, since=since, tick=tick)
        total, remaining = self.total + len(ends), self.remaining + ends.count((None,))
        return replace(self, tick=tick, total=total, remaining=remaining) if ends else self

    def ending(self, round_id: str) -> "RoundList":
        tick = next(self.file.ticks)
        update = (
            "UPDATE listed SET ended = :tick WHERE pit = :pit AND round = :round AND list = :list "
            "AND ended IS NULL RETURNING 1"
        )
        has_changed = self._run(update, round=round_id, tick=tick)
        return replace(self, tick=tick, remaining=self.remaining - 1) if has_changed else self

    def find(self, round_id: str) -> ListedRound | None:
        return next(iter(self._select("pit = :pit AND round = :round", round=round_id)), None)

    def part(self, start: int, size: int, *, with_ended: bool) -> list[ListedRound]:
        only = "TRUE" if with_ended else f"NOT {_HAS_ENDED}"
        return self._select(
            f"{only} ORDER BY since, rowid LIMIT :size OFFSET :start", start=start, size=size
        )

    def ids(self, *, with_ended: bool) -> Iterator[str]:
        for start in range(0, self.total if with_ended else self.remaining, ROWS_PER_READ):
            yield from (each.id for each in self.part(start, ROWS_PER_READ, with_ended=with_ended))

    def _select(self, condition: str, **values: object) -> list[ListedRound]:
        query = (
            f"SELECT round, since, {_HAS_ENDED} FROM listed "
            f"WHERE list = :list AND added <= :tick AND {condition}"
        )
        return [ListedRound(*row) for row in self._run(query, **values)]

    def _run(self, statement: str, **values: object) -> list[Any]:
        usual = {"list": self.number, "pit": self.pit, "tick": self.tick}
        return self.file.run(statement, **usual | values)
