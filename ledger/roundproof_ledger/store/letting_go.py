"""A file that leans on volumes: by letting go of what they hold, or by starting from them.

Both leave the same file. Of the volumes' entries it keeps those that new events need, so only an
event that names an old round causes a fetch. It keeps the id of every round, since a wrong "this
round is new" would pay twice. Both go in short steps, inside the store's open transaction.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, Self, TypeVar

from roundproof_ledger.errors import VolumeDamaged
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store import database
from roundproof_ledger.store.head import LOWEST_STORED_LEVEL
from roundproof_ledger.store.hold_index import HoldRow, put_hold
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.tables import Row
from roundproof_schemas.errors import BrokenInvariant

ROWS_PER_STEP = 1000
Item = TypeVar("Item")


class Handover(NamedTuple):
    """All that `let_go` must know of some volumes, so that it need fetch nothing itself."""

    older: PitVolumes
    root: bytes
    pinned: frozenset[int]

    @classmethod
    def of(cls, older: PitVolumes) -> Self:
        return cls(older, older.root(older.last), frozenset(seq for seq, _ in older.pinned()))


def let_go(store: Store, handover: Handover) -> Iterator[None]:
    """The caller must trust the volumes' signer. Nothing changes unless they hold these entries."""
    older, root, pinned = handover
    pit, last, before = older.pit, older.last, store.volumes_of(older.pit)
    head, start = store.head(pit), before.last + 1 if before else 1
    if head is None or not start <= last <= head.size:
        return
    if Tree(store, pit).root(last) != root:
        raise VolumeDamaged(older.url, "is of another history than the local file")
    standing = store.walk_back(head, None, store.last_of(head, ""), "prev")
    kept = pinned | {entry.seq for entry in standing}
    store.lean_on(older)
    query = "SELECT seq FROM entries WHERE pit = ? AND seq < ?"
    once_pinned = [seq for (seq,) in store.sql.execute(query, (pit, start))]
    for seqs in _in_steps(chain(once_pinned, range(start, last + 1))):
        rows = [(pit, seq) for seq in seqs if seq not in kept]
        store.sql.executemany("DELETE FROM entries WHERE pit = ? AND seq = ?", rows)
        yield
    store.sql.execute(
        "DELETE FROM lookups WHERE pit = ? AND seq <= ? AND field != 'case'", (pit, last)
    )
    store.sql.execute(  # Proofs of later entries need only the volumes' right edge.
        "DELETE FROM nodes WHERE pit = :pit AND position < :last >> level "
        "AND NOT (position = (:last >> level) - 1 AND :last >> level & 1)",
        {"pit": pit, "last": last},
    )


def take_up(store: Store, older: PitVolumes) -> Iterator[None]:
    """Start a pit where its volumes end, to write on. The caller must trust their signer."""
    pit = older.pit
    stand_at(store, older)
    standing = ((seq, data) for _, seq, data in older.rows("standing"))
    for entries in _in_steps(chain(older.pinned(), standing)):
        _put_entries(store, pit, entries)
        yield
    if not store.has_every_round:
        return
    for rows in _in_steps(older.rows("rounds")):
        _put_rounds(store, pit, [row[1:] for row in rows])
        yield
    for row in older.rows("holds"):
        put_hold(store.sql, HoldRow(pit, *row[1:]))
        yield
    if store.is_searchable:
        cases = older.rows("lookups", "case")
        store.save_lookups([(pit, field, case, at, seq) for _, field, case, at, seq in cases])


def stand_at(store: Store, older: PitVolumes) -> None:
    """Only as much as a reader needs, which is one small fetch."""
    pit, last, state, sql = older.pit, older.last, older.state, store.sql
    if store.size_of(pit):
        raise BrokenInvariant(f"Pit {pit} has entries already, so it cannot start from volumes.")
    levels = [level for level in range(last.bit_length())[::-1] if last >> level & 1]
    if len(levels) != len(state.edge):
        raise VolumeDamaged(older.url, "has a state that does not fit its size")
    store.lean_on(older)
    open_rounds = sum(status == "open" for *_, status in state.rounds)
    row = pit, last, b"".join(state.edge), state.rules, state.figures, open_rounds, 0
    database.insert(sql, "pits", [row])
    store.put_checksum(("pits", pit), row)
    edge = zip(levels, state.edge, strict=True)
    nodes = [(pit, at, (last >> at) - 1, its) for at, its in edge if at >= LOWEST_STORED_LEVEL]
    database.insert(sql, "nodes", nodes)
    database.insert(sql, "wallets", [(pit, *each) for each in state.wallets.items()])
    for operator, seq in state.wallets.items():
        store.put_checksum(("wallets", pit, operator), seq)
    store.put_checksum(("wallets", pit), len(state.wallets) or None)
    _put_rounds(store, pit, state.rounds)
    _put_entries(store, pit, state.entries.items())
    for hold in state.holds:
        put_hold(sql, HoldRow(pit, *hold))


def _put_entries(store: Store, pit: str, entries: Iterable[tuple[int, bytes]]) -> None:
    rows = [(pit, seq, data) for seq, data in entries]
    store.sql.executemany("REPLACE INTO entries VALUES (?, ?, CAST(? AS TEXT))", rows)


def _put_rounds(store: Store, pit: str, rows: Sequence[Row]) -> None:
    store.sql.executemany("REPLACE INTO rounds VALUES (?, ?, ?, ?, ?)", [(pit, *r) for r in rows])
    for round_id, *values in rows:
        store.put_checksum(("rounds", pit, round_id), values)


def _in_steps(rows: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(rows)
    while step := list(islice(rest, ROWS_PER_STEP)):
        yield step
