"""Rounds that have left memory, in a temporary file from which an event reads only what it needs.

A round's few fixed fields are one row. What grows with its events (its ids, debits and
holds, and each player's last entry) is a row for each. Its players are one more, read only by an
event that needs them. The file has no name and no other reader, so `pickle` is safe in it.
"""

import sqlite3
import weakref
from collections import UserDict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pickle import dumps, loads
from typing import Any

from msgspec.msgpack import encode

from roundproof_engine.round import Round
from roundproof_ledger.recorded import RuleSets
from roundproof_ledger.round_links import RoundLinks

RoundKey = tuple[str, str]
"""The pit and the round."""


@dataclass(slots=True)
class LoadedRound:
    round: Round
    links: RoundLinks
    was_loaded: bool
    """Whether it has left memory before, and so may well be wanted again."""
    text_bytes: int = 0
    """Of the events that it has taken since it came into memory."""


class Spill:
    def __init__(self) -> None:
        # One thread uses it, but any may collect it, and so close it.
        self._sql = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._sql.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -8000; BEGIN;"
            "CREATE TABLE rounds (key BLOB PRIMARY KEY, last, last_of_table, fields);"
            "CREATE TABLE facts (owner, key, value, PRIMARY KEY (owner, key)) WITHOUT ROWID;"
            "CREATE TABLE players (owner INTEGER PRIMARY KEY, players BLOB)"
        )
        weakref.finalize(self, self._sql.close)
        self._owners = count()

    def put(self, key: RoundKey, loaded: LoadedRound) -> Iterator[None]:
        """In short steps. Only what has changed since it was restored is written."""
        round, links, owners = loaded.round, loaded.links, []
        for facts in round.known, round.debits, round.holds, links.last_of_player:
            owners.append(facts.owner if isinstance(facts, _Facts) else next(self._owners))
            for name, value in facts.items():
                row = owners[-1], encode(name), dumps(value)
                self._sql.execute("REPLACE INTO facts VALUES (?, ?, ?)", row)
                yield
        lasts = links.last, links.last_of_table, encode(key)
        if isinstance(round.known, _Facts) and not round.known:  # No new event has changed it.
            self._sql.execute("UPDATE rounds SET last = ?, last_of_table = ? WHERE key = ?", lasts)
            return
        if not isinstance(round.players, _Players) or "data" in vars(round.players):
            players = dumps(dict(round.players))
            self._sql.execute("REPLACE INTO players VALUES (?, ?)", (owners[0], players))
        rules = None if round.status == "unopened" else round.rule_set.seq
        self._sql.execute(
            "REPLACE INTO rounds (last, last_of_table, key, fields) VALUES (?, ?, ?, ?)",
            (*lasts, dumps((owners, rules, round.fixed_parts()))),
        )

    def restore(self, key: RoundKey, rule_sets: RuleSets) -> LoadedRound | None:
        """It must be `put` back before it is forgotten, or its row here would be out of date."""
        query = "SELECT last, last_of_table, fields FROM rounds WHERE key = ?"
        row, links = self._sql.execute(query, (encode(key),)).fetchone(), RoundLinks(key[1])
        if row is None:
            return None
        links.last, links.last_of_table, fields = row
        owners, rules, fixed = loads(fields)
        known, debits, holds, links.last_of_player = (_Facts(self._sql, owner) for owner in owners)
        players = _Players(self._sql, owners[0])
        round = Round.from_parts(fixed, rules and rule_sets(rules), known, debits, holds, players)
        return LoadedRound(round, links, was_loaded=True)


class _Facts(dict[Any, Any]):
    """Holds what was set since its round was restored, and looks anything else up in the file."""

    def __init__(self, sql: sqlite3.Connection, owner: int) -> None:
        self._sql = sql
        self.owner = owner

    def get(self, key: Any, default: Any = None) -> Any:
        if (value := super().get(key)) is not None:
            return value
        query = "SELECT value FROM facts WHERE owner = ? AND key = ?"
        row = self._sql.execute(query, (self.owner, encode(key))).fetchone()
        return loads(row[0]) if row else default

    def __missing__(self, key: Any) -> Any:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None

    def setdefault(self, key: Any, default: Any = None) -> Any:
        return self.get(key) or super().setdefault(key, default)


class _Players(UserDict[Any, Any]):
    def __init__(self, sql: sqlite3.Connection, owner: int) -> None:
        self._sql = sql
        self._owner = owner

    @cached_property
    def data(self) -> Any:  # type: ignore[override]
        query = "SELECT players FROM players WHERE owner = ?"
        return loads(self._sql.execute(query, (self._owner,)).fetchone()[0])
