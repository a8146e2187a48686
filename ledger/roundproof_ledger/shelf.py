"""Reading a ledger file: entries by their place, and rounds by their links.

`entries` is the record. Every other table is an index that follows from it, and `audit` checks it.
"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from roundproof_engine.pit import Pit
from roundproof_ledger.head import Head
from roundproof_ledger.merkle import HASH_BYTES
from roundproof_ledger.seals import (
    Entry,
    checked_leaf,
    decode_at,
    expecting_shape,
    figures_of,
    jackpot_in,
    salt_of,
    secret_in,
)
from roundproof_schemas.errors import Tampered


class Position(NamedTuple):
    """The last entry copied from one partition of the ledger topic, and its offset there."""

    offset: int
    pit: str
    seq: int


class Shelf:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.sql = connection
        self._heads: dict[str, Head] = {}

    def save(self) -> None:
        """Called before a read. A writer has something to do here."""

    @property
    def is_searchable(self) -> bool:
        return self.has_flag("searchable")

    def has_flag(self, flag: str) -> bool:
        return bool(self.sql.execute("SELECT 1 FROM flags WHERE flag = ?", (flag,)).fetchone())

    def pits(self) -> list[str]:
        """From the entries themselves, so that no index can hide one."""
        self.save()
        pits: list[str] = []
        (pit,) = self.sql.execute("SELECT min(pit) FROM entries").fetchone()
        while pit is not None:
            if not pit or type(pit) is not str:
                raise Tampered(None, None, "The file holds entries that belong to no pit.")
            pits.append(pit)
            (pit,) = self.sql.execute(
                "SELECT min(pit) FROM entries WHERE pit > ?", (pit,)
            ).fetchone()
        return pits

    def head(self, pit: str) -> Head | None:
        head = self._heads.get(pit) or self._load_head(pit)
        if head:
            self._heads[pit] = head
        return head

    def entries(self, pit: str, start: int = -(2**63)) -> Iterator[tuple[int, bytes]]:
        """Each `seq` and its stored bytes, unchecked."""
        self.save()
        return self.sql.execute(
            "SELECT seq, CAST(entry AS BLOB) FROM entries WHERE pit = ? AND seq >= ? ORDER BY seq",
            (pit, start),
        )

    def checked_data(self, pit: str) -> Iterator[bytes]:
        """A pit's entries, each checked against its hash and its place."""
        head = self.head(pit)
        expected = 1
        for seq, data in self.entries(pit):
            if head is None or seq != expected:
                raise Tampered(pit, expected, "is missing")
            checked_leaf(data, salt_of(head.secret, seq), pit, seq)
            expected += 1
            yield data
        if head and expected <= head.size:
            raise Tampered(pit, expected, "is missing")
        if head:
            head.check_whole()

    def data(self, pit: str, seq: int) -> bytes:
        self.save()
        query = "SELECT CAST(entry AS BLOB) FROM entries WHERE pit = ? AND seq = ?"
        row = self.sql.execute(query, (pit, seq)).fetchone()
        if row is None:
            raise Tampered(pit, seq, "is missing")
        return bytes(row[0] or b"")

    def entry(self, head: Head, seq: int) -> Entry:
        """One entry, checked against its hash."""
        data = self.data(head.pit.id, seq)
        entry = decode_at(data, head.pit.id, seq)
        checked_leaf(data, salt_of(head.secret, seq), head.pit.id, seq)
        return entry

    def trail(self, head: Head, round_id: str | None) -> list[Entry]:
        """A round's entries, oldest first, found by their links from the last one."""
        return self.chain(head, round_id, self.last_of(head, round_id or ""), "prev")

    def table_trail(self, head: Head, round_id: str) -> list[Entry]:
        """Only those that belong to no player."""
        seq = self.last_of(head, round_id)
        if seq and "prev_player" in (last := self.entry(head, seq)):
            seq = last.get("prev_table")
        return self.chain(head, round_id, seq, "prev_table")

    def chain(self, head: Head, round_id: str | None, seq: int | None, link: str) -> list[Entry]:
        entries = []
        while seq is not None:
            entry = self.entry(head, seq)
            prev = entry.get(link, seq)
            is_earlier = prev is None or (type(prev) is int and 0 < prev < seq)
            if entry.get("round") != round_id or not is_earlier:
                raise Tampered(head.pit.id, seq, "is linked to a round that it is no part of")
            entries.append(entry)
            seq = prev
        return entries[::-1]

    def opening(self, pit: str, round_id: str) -> Entry | None:
        """The entry that opened a round."""
        head = self.head(pit)
        if head is None:
            return None
        unsaved = head.unsaved_rounds.get(round_id)
        query = "SELECT max(opened) FROM rounds WHERE pit = ? AND round = ?"
        seq = (unsaved and unsaved.opened) or self.sql.execute(query, (pit, round_id)).fetchone()[0]
        return self.entry(head, seq) if seq else None

    def open_rounds(self, pit: str) -> list[str]:
        """Oldest first."""
        self.save()
        query = "SELECT round FROM rounds WHERE pit = ? AND status = 'open' ORDER BY opened"
        return [round_id for (round_id,) in self.sql.execute(query, (pit,))]

    def pits_with_round(self, round_id: str, only: str | None = None) -> list[str]:
        """Where it was opened or, failing that, where it was merely named."""
        self.save()
        query = "SELECT pit, opened FROM rounds WHERE pit IN (SELECT pit FROM pits) AND round = ?"
        rows = self.sql.execute(query, (round_id,)).fetchall() if round_id else []
        rows = [row for row in rows if only in (None, row[0])]
        return [pit for pit, opened in rows if opened] or [pit for pit, _ in rows]

    def meter(self, head: Head) -> Entry | None:
        """The pit's latest figures, if it has rules."""
        head.check_whole()
        if head.rules is None:
            return None
        if head.unit is None:  # It never changes.
            seeded = self.entry(head, head.rules + 1)
            with expecting_shape(head.pit.id, head.rules + 1):
                head.unit = seeded["currency"], seeded["decimals"]
        return {
            "v": 1,
            "pit": head.pit.id,
            "seq": head.size,
            "currency": head.unit[0],
            "decimals": head.unit[1],
            **figures_of(head.pit.jackpot),
            "open_rounds": head.open_rounds,
        }

    def positions(self) -> dict[int, Position]:
        return {row[0]: Position(*row[1:]) for row in self.sql.execute("SELECT * FROM positions")}

    def last_of(self, head: Head, round_id: str) -> int | None:
        if unsaved := head.unsaved_rounds.get(round_id):
            return unsaved.last
        query = "SELECT last FROM rounds WHERE pit = ? AND round = ?"
        row = self.sql.execute(query, (head.pit.id, round_id)).fetchone()
        if row and type(row[0]) is not int:
            raise Tampered(None, None, f"The index of round {round_id} is damaged.")
        return row[0] if row else None

    def _load_head(self, pit: str) -> Head | None:
        row = self.sql.execute("SELECT * FROM pits WHERE pit = ?", (pit,)).fetchone()
        if row is None:
            return None
        _, size, edge, *counts = row
        numbers = size, *(count or 0 for count in counts)
        if type(edge) is not bytes or any(type(number) is not int for number in numbers):
            raise Tampered(None, None, f"The index of pit {pit} is damaged.")
        hashes = [edge[at : at + HASH_BYTES] for at in range(0, len(edge), HASH_BYTES)]
        secret = secret_in(decode_at(self.data(pit, 1), pit, 1))
        head = Head(Pit(pit), secret, size, hashes, *counts)
        self.entry(head, 1)
        if head.figures:
            with expecting_shape(pit, head.figures):
                head.pit.jackpot = jackpot_in(self.entry(head, head.figures)["after"])
        numbering = self.sql.execute("SELECT operator, seq FROM wallets WHERE pit = ?", (pit,))
        head.pit.wallet_seq = dict(numbering)
        return head
