"""Reading a ledger file: entries by their place, and rounds by their links.

`entries` is the record. Every other table is an index that follows from it. `audit` checks them
all, and a writer checks each row that it relies on against the file's checksums.

A file may have let go of entries that are in volumes. Reads then go on to those.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from msgspec import structs

from roundproof_ledger.codec import checked_entry, checked_leaf, salt_of, secret_in
from roundproof_ledger.errors import DamagedIndex, MisshapenEntry, NotFetched
from roundproof_ledger.proofs.merkle import HASH_BYTES
from roundproof_ledger.store import bookmarks
from roundproof_ledger.store.checksums import Checksums, Key
from roundproof_ledger.store.cosigned import cosigned_notes
from roundproof_ledger.store.head import Head
from roundproof_schemas.entries import (
    Arrival,
    Entry,
    EventEntry,
    GenesisEntry,
    InstructionEntry,
    JackpotEntry,
    LinkedEntry,
    ResultEntry,
    RevisionEntry,
    SourcePartition,
    landing_of,
)
from roundproof_schemas.errors import Tampered

if TYPE_CHECKING:
    from roundproof_ledger.volumes.pit_volumes import PitVolumes
    from roundproof_ledger.volumes.volumes import Volumes

OpenVolumes = Callable[[str], "Volumes"]
"""Whoever reads again and again can give one that remembers, and so fetch each part once."""
Link = Literal["prev", "prev_table", "prev_player"]
RoundPlace = tuple[int | None, int | None, str | None]
"""A round's last entry, its opening entry and its status."""
Meter = dict[str, Any]
"""A pit's latest figures, as the meters topic has them."""


class Position(NamedTuple):
    """The last entry copied from one partition of the ledger topic, and its offset there."""

    offset: int
    pit: str
    seq: int


def open_volumes(place: str) -> "Volumes":
    from roundproof_ledger.volumes.volumes import Volumes  # Most commands never need them.

    return Volumes.at(place)


class LedgerReader:
    has_every_round = True
    """A file keeps the row of each round, hold and case, even once its entries have gone."""
    below: "LedgerReader | None" = None
    """The ledger that an overlay adds to."""
    unfinished: Sequence[str] = ()
    """Of a location: the address of each manifest that a pit's last volume lacks."""
    searches_volumes = True
    """Whoever turns it off must say that older rounds are left out."""

    def __init__(self, connection: sqlite3.Connection, opener: OpenVolumes = open_volumes) -> None:
        self.sql = connection
        self.fetched: dict[tuple[str, int], bytes] | None = None
        """Where it is set, `data` and `node` fetch nothing, and an old entry must be in here."""
        self._opener = opener
        self._volumes: Volumes | None = None
        self._older: dict[str, PitVolumes | None] = {}
        self._heads: dict[str, Head] = {}
        self._checksums: Checksums | None = None

    def save(self) -> None:
        """Called before a read. A writer has something to do here."""

    @property
    def is_searchable(self) -> bool:
        return self.has_flag("searchable")

    @property
    def rejoined_topic(self) -> str | None:
        """The id of the restored ledger topic that this file follows."""
        query = "SELECT substr(flag, 7) FROM flags WHERE flag GLOB 'topic:*'"
        row = self.sql.execute(query).fetchone()
        return str(row[0]) if row else None

    def has_flag(self, flag: str) -> bool:
        return bool(self.sql.execute("SELECT 1 FROM flags WHERE flag = ?", (flag,)).fetchone())

    @property
    def path(self) -> Path | None:
        """None for a temporary store."""
        _, _, file = self.sql.execute("PRAGMA database_list").fetchone()
        return Path(file) if file else None

    def volumes_of(self, pit: str) -> "PitVolumes | None":
        """Those that stand in for the pit's older entries. This fetches nothing."""
        if pit not in self._older:
            row = bookmarks.bookmark_row(self.sql, pit)
            self._check(("volumes", pit), row)
            self._older[pit] = self._volumes_at(pit, row) if row else None
        return self._older[pit]

    def use_volumes(self, volumes: "Volumes") -> None:
        """In place of the location that the file names."""
        self._volumes, self._older = volumes, {}

    def follows_kafka(self) -> bool:
        """A pit's first entry says so too, and no audit would pass without it."""
        return self.has_flag("copy") or any(map(self.source_of, self.pits()[:1]))

    def source_of(self, pit: str) -> SourcePartition | None:
        return self._genesis(pit).source

    def sizes(self) -> dict[str, int]:
        """What the file says of each pit, unchecked."""
        return dict(self.sql.execute("SELECT pit, size FROM pits WHERE typeof(size) = 'integer'"))

    def size_of(self, pit: str) -> int:
        query = "SELECT total(size) FROM pits WHERE pit = ?"
        return int(self.sql.execute(query, (pit,)).fetchone()[0])

    def node(self, pit: str, level: int, position: int) -> bytes:
        """The hash of a complete subtree, unchecked."""
        query = "SELECT hash FROM nodes WHERE pit = ? AND level = ? AND position = ?"
        row = self.sql.execute(query, (pit, level, position)).fetchone()
        older = None if row or self.fetched is not None else self.volumes_of(pit)
        if older and (position + 1) << level <= older.last:
            return older.node(level, position)
        if row is None or type(row[0]) is not bytes:
            raise DamagedIndex("nodes", pit)
        return row[0]

    def note(self, pit: str) -> str | None:
        """The latest signed checkpoint."""
        row = self.sql.execute("SELECT note FROM checkpoints WHERE pit = ?", (pit,)).fetchone()
        return str(row[0]) if row else None

    def cosigned_notes(self, pit: str) -> Iterator[str]:
        """Newest first."""
        return iter(cosigned_notes(self.sql, pit))

    def pits(self, table: str = "entries") -> list[str]:
        """From the entries themselves, so that no index can hide one."""
        self.save()
        pits: list[str] = []
        first = f"SELECT min(pit) FROM {table}"
        (pit,) = self.sql.execute(first).fetchone()
        while pit is not None:
            if type(pit) is not str or pit <= (pits[-1] if pits else ""):
                problem = f"The ledger file is damaged: `{table}` has rows that belong to no pit."
                raise Tampered(None, None, problem)
            pits.append(pit)
            (pit,) = self.sql.execute(f"{first} WHERE pit > ?", (pit,)).fetchone()
        return pits

    def head(self, pit: str) -> Head | None:
        head = self._heads.get(pit) or self._load_head(pit)
        if head:
            self._heads[pit] = head
        return head

    def head_without_jackpot(self, pit: str) -> Head | None:
        """Enough to read entries, even if the one with the latest figures is damaged."""
        return self._load_head(pit, with_jackpot=False)

    def entries(self, pit: str, start: int = -(2**63)) -> Iterator[tuple[int, bytes]]:
        """Each `seq` and its stored bytes, unchecked."""
        self.save()
        older = self.volumes_of(pit)
        rows = self.sql.execute(
            "SELECT seq, CAST(entry AS BLOB) FROM entries WHERE pit = ? AND seq >= ? ORDER BY seq",
            (pit, max(start, older.last + 1) if older else start),
        )
        return chain(older.entries(start), rows) if older else rows

    def _in_sequence(self, pit: str, start: int) -> Iterator[tuple[int, bytes]]:
        """From `start` to the pit's end, with none missing. Their hashes are not checked."""
        head, expected = self.head(pit), start
        for seq, data in self.entries(pit, start) if start > 1 else self.entries(pit):
            if head is None or seq != expected:
                raise Tampered(pit, expected, "is missing")
            expected += 1
            yield seq, data or b""
        if head and expected <= head.size:
            raise Tampered(pit, expected, "is missing")
        if head:
            head.check_whole()

    def checked_data(self, pit: str, start: int = 1) -> Iterator[bytes]:
        """A pit's entries, each checked against its hash and its place."""
        secret = head.secret if (head := self.head(pit)) else b""
        for seq, data in self._in_sequence(pit, start):
            checked_leaf(data, salt_of(secret, seq), pit, seq)
            yield data

    def data(self, pit: str, seq: int) -> bytes:
        query = "SELECT CAST(entry AS BLOB) FROM entries WHERE pit = ? AND seq = ?"
        row = self.sql.execute(query, (pit, seq)).fetchone()
        if row:
            return bytes(row[0] or b"")
        if (older := self.volumes_of(pit)) and 0 < seq <= older.last:
            if self.fetched is None:
                return older.data(seq)
            if (pit, seq) not in self.fetched:
                raise NotFetched(pit, seq)
            return self.fetched[pit, seq]
        raise Tampered(pit, seq, "is missing")

    def entry(self, head: Head, seq: int) -> Entry:
        """One entry, checked against its hash."""
        return checked_entry(self.data(head.pit, seq), salt_of(head.secret, seq), head.pit, seq)

    def cause_at(self, head: Head, seq: int) -> Entry:
        """The entry itself, or the event of which it is a result."""
        entry = self.entry(head, seq)
        return self.entry(head, entry.cause) if isinstance(entry, ResultEntry) else entry

    def landing_at(self, head: Head, seq: int) -> Arrival | None:
        """Where a worker read the record that this entry answers, or is a result of."""
        return landing_of(self.cause_at(head, seq))

    def round_entries(self, head: Head, round_id: str | None) -> list[LinkedEntry]:
        """A round's entries, oldest first, found by their links from the last one."""
        return self.chain(head, round_id, self.last_of(head, round_id or ""), "prev")

    def table_entries(self, head: Head, round_id: str) -> list[LinkedEntry]:
        """Only those that belong to no player."""
        seq = self.last_of(head, round_id)
        last = self.entry(head, seq) if seq else None
        if isinstance(last, InstructionEntry) or (
            isinstance(last, EventEntry) and last.is_of_a_player
        ):
            seq = last.prev_table
        return self.chain(head, round_id, seq, "prev_table")

    def chain(
        self, head: Head, round_id: str | None, seq: int | None, link: Link
    ) -> list[LinkedEntry]:
        return list(self.walk_back(head, round_id, seq, link))[::-1]

    def walk_back(
        self, head: Head, round_id: str | None, seq: int | None, link: Link
    ) -> Iterator[LinkedEntry]:
        """From entry `seq` along one kind of link, newest first."""
        while seq is not None:
            entry = self.entry(head, seq)
            prev = getattr(entry, link, seq)
            is_earlier = prev is None or (type(prev) is int and prev < seq)
            if not isinstance(entry, LinkedEntry) or entry.round != round_id or not is_earlier:
                raise Tampered(head.pit, seq, "is linked to a round that it is no part of")
            yield entry
            seq = prev

    def opening(self, pit: str, round_id: str) -> Entry | None:
        """The entry that opened a round."""
        head = self.head(pit)
        if head is None:
            return None
        seq = self.opened_in(head, round_id)
        return self.entry(head, seq) if seq else None

    def opened_in(self, head: Head, round_id: str) -> int | None:
        """The `seq` of that entry."""
        unsaved = head.unsaved_rounds.get(round_id)
        return (unsaved and unsaved.opened) or self._round_row(head.pit, round_id)[1]

    def controls_of(self, head: Head) -> int | None:
        """The `seq` of the controls in force."""
        return next(self.controls_history(head), None)

    def controls_history(self, head: Head) -> Iterator[int]:
        """The `seq` of all that were accepted, newest first. Each names those that judged it."""
        seq = self.last_of(head, "")
        while seq:
            entry = self.entry(head, seq)
            if isinstance(entry, EventEntry):
                if entry.type == "controls_published" and entry.verdict == "accepted":
                    yield seq
                earlier = entry.controls
            else:
                earlier = entry.cause if isinstance(entry, JackpotEntry) else seq
            if earlier and earlier >= seq:
                raise Tampered(head.pit, seq, "does not lead back to the pit's controls")
            seq = earlier

    def case_entries(self, pit: str, event_id: str) -> list[int]:
        """The `seq` of each event with the id of this case. It needs the search index."""
        self.save()
        return self._case_rows(pit, event_id)

    def open_rounds(self, pit: str) -> list[str]:
        """Oldest first."""
        self.save()
        query = "SELECT round FROM rounds WHERE pit = ? AND status = 'open' ORDER BY opened"
        rounds = [round_id for (round_id,) in self.sql.execute(query, (pit,))]
        head = self._checksums and self.head(pit)
        if head and head.open_rounds != len(rounds):
            raise DamagedIndex("open_rounds", pit)
        return rounds

    def pits_with_round(self, round_id: str, only: str | None = None) -> list[str]:
        """Where it was opened or, failing that, where it was merely named."""
        self.save()
        query = "SELECT pit, opened FROM rounds WHERE pit IN (SELECT pit FROM pits) AND round = ?"
        rows = self.sql.execute(query, (round_id,)).fetchall() if round_id else []
        if round_id and not self.has_every_round:
            places = ((pit, self._round_row(pit, round_id)) for pit in self._pits_or(only))
            rows = [(pit, opened) for pit, (last, opened, _) in places if last]
        rows = [row for row in rows if only in (None, row[0])]
        return [pit for pit, opened in rows if opened] or [pit for pit, _ in rows]

    def meter(self, head: Head) -> Meter | None:
        """The pit's latest figures, if it has rules."""
        head.check_whole()
        if head.rules is None or head.jackpot is None:
            return None
        if head.unit is None:  # It never changes.
            seeded = self.entry(head, head.rules + 1)
            if not isinstance(seeded, JackpotEntry):
                raise DamagedIndex("pits", head.pit)
            head.unit = seeded.currency, seeded.decimals
        return {
            "v": 1,
            "pit": head.pit,
            "seq": head.size,
            "currency": head.unit[0],
            "decimals": head.unit[1],
            **structs.asdict(head.jackpot),
            "open_rounds": head.open_rounds,
        }

    def positions(self) -> dict[int, Position]:
        rows = self.sql.execute("SELECT * FROM positions ORDER BY partition").fetchall()
        self._check(("positions",), rows or None)
        return {row[0]: Position(*row[1:]) for row in rows}

    def last_of(self, head: Head, round_id: str) -> int | None:
        if unsaved := head.unsaved_rounds.get(round_id):
            return unsaved.last
        return self._round_row(head.pit, round_id)[0]

    def stamp(self) -> object:
        """It changes with any entry or index that a writer adds, even one of release 1."""
        totals = self.sql.execute("SELECT count(*), total(size) FROM pits").fetchone()
        return *totals, self.is_searchable

    def _check(self, key: Key, values: object) -> None:
        if self._checksums:
            self._checksums.check(key, values)

    def _round_row(self, pit: str, round_id: str) -> RoundPlace:
        query = "SELECT last, opened, status FROM rounds WHERE pit = ? AND round = ?"
        row = self.sql.execute(query, (pit, round_id)).fetchone()
        self._check(("rounds", pit, round_id), row)
        if row and type(row[0]) is not int:
            raise DamagedIndex("rounds", pit)
        if not (row or self.has_every_round):
            row = self._older_round_row(pit, round_id)
        return row or (None, None, None)

    def _older_round_row(self, pit: str, round_id: str) -> RoundPlace | None:
        row = older.row("rounds", round_id) if (older := self.volumes_of(pit)) else None
        return (row[2], row[3], row[4]) if row else None

    def _pits_or(self, only: str | None) -> list[str]:
        return [only] if only else self.pits()

    def _volumes_at(self, pit: str, row: tuple[int, int, str]) -> "PitVolumes":
        from roundproof_ledger.volumes.documents import Bookmark
        from roundproof_ledger.volumes.pit_volumes import PitVolumes

        place = self._volumes.url if self._volumes else bookmarks.location_of(self.sql)
        if not place or [type(each) for each in row] != [int, int, str]:
            raise DamagedIndex("volumes", pit)
        self._volumes = self._volumes or self._opener(place)
        return PitVolumes(self._volumes, pit, Bookmark(*row))

    def _case_rows(self, pit: str, event_id: str) -> list[int]:
        query = (
            "SELECT seq FROM lookups WHERE pit = ? AND field = 'case' AND value = ? ORDER BY seq"
        )
        seqs = [seq for (seq,) in self.sql.execute(query, (pit, event_id))]
        self._check(("lookups", pit, event_id), seqs or None)
        if not self.has_every_round and (older := self.volumes_of(pit)):
            return [row[-1] for row in older.rows("lookups", "case", event_id)] + seqs
        return seqs

    def _load_head(self, pit: str, *, with_jackpot: bool = True) -> Head | None:
        row = self.sql.execute("SELECT * FROM pits WHERE pit = ?", (pit,)).fetchone()
        self._check(("pits", pit), row)
        if row is None:
            return None
        _, size, edge, *counts = row
        numbers = size, *(count or 0 for count in counts)
        if type(edge) is not bytes or any(type(number) is not int for number in numbers):
            raise DamagedIndex("pits", pit)
        hashes = [edge[at : at + HASH_BYTES] for at in range(0, len(edge), HASH_BYTES)]
        head = Head(pit, bytes.fromhex(self._genesis(pit).secret), size, hashes, *counts)
        head.saved_size = size
        if head.figures and with_jackpot:
            latest = self.entry(head, head.figures)
            if not isinstance(latest, JackpotEntry | RevisionEntry):
                raise DamagedIndex("pits", pit)
            head.jackpot = latest.after
        if self._checksums:
            self.entry(head, size)  # A writer must refuse an engine that is newer than its own.
        head.wallet_seqs = self._wallet_rows(pit)
        return head

    def _genesis(self, pit: str) -> GenesisEntry:
        data = self.data(pit, 1)
        entry = checked_entry(data, salt_of(secret_in(data, pit), 1), pit, 1)
        if not isinstance(entry, GenesisEntry):
            raise MisshapenEntry(pit, 1, "it does not start a pit")
        return entry

    def _wallet_rows(self, pit: str) -> dict[str, int]:
        rows = dict(self.sql.execute("SELECT operator, seq FROM wallets WHERE pit = ?", (pit,)))
        self._check(("wallets", pit), len(rows) or None)
        for operator, seq in rows.items() if self._checksums else ():
            self._check(("wallets", pit, operator), seq)
        return rows
