"""What the table must not forget: its rounds, the cards that it saw, and its outbox.

Each write is on the disk when it returns.
"""

import json
import sqlite3
from pathlib import Path
from typing import Literal, NamedTuple

SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;  -- A second server could cancel a debit that this one publishes.
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
CREATE TABLE IF NOT EXISTS rounds (
    id TEXT PRIMARY KEY, pit TEXT NOT NULL, "table" TEXT NOT NULL, is_over INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS cards (
    round TEXT, place TEXT, cards TEXT NOT NULL, PRIMARY KEY (round, place)
);
CREATE TABLE IF NOT EXISTS outbox (
    number INTEGER PRIMARY KEY, round TEXT NOT NULL, event BLOB NOT NULL, state TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS outbox_of_a_round ON outbox (round);
"""

State = Literal["debiting", "publishable", "cancelling", "cancelled"]
"""Only a bet is ever other than `publishable`. Nothing leads back there from `cancelling`."""


class Round(NamedTuple):
    id: str
    pit: str
    table: str


class Place(NamedTuple):
    to: str
    seat: int | None

    def __str__(self) -> str:
        return f"seat {self.seat}" if self.seat else self.to


class Item(NamedTuple):
    number: int
    event: bytes
    state: State


class Journal:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, isolation_level=None, timeout=0)
        self._db.executescript(SCHEMA)

    def close(self) -> None:
        self._db.close()

    def begin(self, round: Round) -> None:
        self._db.execute("INSERT INTO rounds VALUES (?, ?, ?, FALSE)", round)

    def end(self, round: Round) -> None:
        self._db.execute("UPDATE rounds SET is_over = TRUE WHERE id = ?", [round.id])

    def unfinished(self) -> Round | None:
        last = self._db.execute("SELECT * FROM rounds ORDER BY rowid DESC LIMIT 1").fetchone()
        return Round(*last[:3]) if last and not last[3] else None

    def keep_cards(self, round: Round, place: Place, cards: list[str]) -> None:
        row = round.id, json.dumps(place), json.dumps(cards)
        self._db.execute("INSERT OR REPLACE INTO cards VALUES (?, ?, ?)", row)

    def cards(self, round: Round) -> dict[Place, list[str]]:
        rows = self._db.execute("SELECT place, cards FROM cards WHERE round = ?", [round.id])
        return {Place(*json.loads(place)): json.loads(cards) for place, cards in rows}

    def add(self, round: Round, event: bytes, state: State) -> Item:
        query = "INSERT INTO outbox (round, event, state) VALUES (?, ?, ?) RETURNING number"
        [(number,)] = self._db.execute(query, (round.id, event, state))
        return Item(number, event, state)

    def move(self, item: Item, state: State) -> Item:
        self._db.execute("UPDATE outbox SET state = ? WHERE number = ?", (state, item.number))
        return item._replace(state=state)

    def items(self, round: Round) -> list[Item]:
        query = "SELECT number, event, state FROM outbox WHERE round = ? ORDER BY number"
        return [Item(*row) for row in self._db.execute(query, [round.id])]
