"""A file that leans on volumes: by letting go of what they hold, or by starting from them.

Both leave the same file. Of the volumes' entries it keeps those that new events need, so only an
event that names an old round causes a fetch. It keeps the id of every round, since a wrong "this
round is new" would pay twice. Both go in short steps, inside the store's open transaction.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import NamedTuple, Self, TypeVar

from roundproof_ledger.errors import DamagedIndex, OtherHistory, VolumeDamaged
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.steps import Steps, fetched
from roundproof_ledger.store import database
from roundproof_ledger.store.head import LOWEST_STORED_LEVEL, Head
from roundproof_ledger.store.hold_index import HoldRow, put_hold
from roundproof_ledger.store.hours.index import forget_hours
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.tables import Row
from roundproof_ledger.volumes.whole_tables import table_in_pages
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


def check_same_history(store: Store, head: Head, handover: Handover) -> None:
    """Of volumes that end among the entries that the file holds."""
    tree, last = Tree(store, head.pit), handover.older.last
    if (own := tree.root(last)) != handover.root:
        if not tree.extends(last, own, head.size, head.root):
            raise DamagedIndex("nodes", head.pit)
        raise OtherHistory(handover.older.url)


def let_go(store: Store, handover: Handover) -> Iterator[None]:
    """The caller must trust the volumes' signer. Nothing changes unless they hold these entries.

    The store may be read and appended to between its steps, but not committed.
    """
    older, kept = handover.older, set(handover.pinned)
    pit, last, before = older.pit, older.last, store.volumes_of(older.pit)
    head, start = store.head(pit), before.last + 1 if before else 1
    if head is None or not start <= last <= head.size:
        return
    check_same_history(store, head, handover)
    for standing in store.walk_back(head, None, store.last_of(head, ""), "prev"):
        if standing.seq <= last:
            kept.add(standing.seq)
        yield
    store.lean_on(older)
    yield from _drop(store, pit, start, last, kept)


def take_up(store: Store, older: PitVolumes) -> Steps:
    """Bring a pit to where its volumes end, to write on. The caller must trust their signer.

    The file may lack the pit, or hold the start of it. No entry in between is read.
    """
    pit, held = older.pit, store.size_of(older.pit)
    yield from fetched(lambda: older.state)
    if held:
        yield from _set_behind(store, older, held)
    stand_at(store, older)
    pinned = yield from fetched(lambda: list(older.pinned()))
    standing = ((seq, data) for _, seq, data in older.rows("standing"))
    yield from _each(_in_steps(chain(pinned, standing)), partial(_put_entries, store, pit))
    if not store.has_every_round:
        return
    yield from _each(
        table_in_pages(older, "rounds", held),
        lambda rows: _put_rounds(store, pit, [row[1:] for row in rows]),
    )
    yield from _each(table_in_pages(older, "holds", held), partial(_put_holds, store, pit))
    if store.is_searchable:
        cases = yield from fetched(lambda: list(older.rows("lookups", "case")))
        store.save_lookups(
            [(pit, "case", case, at, seq) for *_, case, at, seq in cases if seq > held]
        )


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


def _set_behind(store: Store, older: PitVolumes, held: int) -> Steps:
    """Of the start of a pit, keep only the rows that later ones will replace or join."""
    pit, head = older.pit, store.head(older.pit)
    root = yield from fetched(lambda: older.root(held) if held <= older.last else None)
    if head is None or head.root != root:
        raise OtherHistory(older.url)
    before = store.volumes_of(pit)
    store.forget_head(pit)
    yield from _drop(store, pit, before.last + 1 if before else 1, held, set())
    for table in ("pits", "wallets", "nodes"):
        store.sql.execute(f"DELETE FROM {table} WHERE pit = ?", (pit,))


def _drop(store: Store, pit: str, start: int, last: int, kept: set[int]) -> Iterator[None]:
    """All entries up to `last`. Before `start` there are few."""
    sql = store.sql
    sql.execute("PRAGMA secure_delete = OFF")  # Or every freed page is written again, as zeros.
    for low, high in pairwise(sorted(kept | {0, last + 1})):
        for end in (*range(max(low, start) + ROWS_PER_STEP, high, ROWS_PER_STEP), high):
            sql.execute(
                "DELETE FROM entries WHERE pit = ? AND seq > ? AND seq < ?", (pit, low, end)
            )
            yield
    sql.execute("DELETE FROM lookups WHERE pit = ? AND seq <= ? AND field != 'case'", (pit, last))
    forget_hours(sql, pit, last)
    for level in range(LOWEST_STORED_LEVEL, last.bit_length()):
        unneeded = (last >> level) & ~1  # Proofs of later entries need only the right edge.
        for end in (*range(start >> level, unneeded, ROWS_PER_STEP), unneeded):
            query = "DELETE FROM nodes WHERE pit = ? AND level = ? AND position < ?"
            sql.execute(query, (pit, level, end))
            yield


def _each(parts: Iterator[list[Item]], put: Callable[[list[Item]], None]) -> Steps:
    while (part := (yield from fetched(partial(next, parts, None)))) is not None:
        put(part)


def _put_holds(store: Store, pit: str, rows: Iterable[Row]) -> None:
    for row in rows:
        put_hold(store.sql, HoldRow(pit, *row[1:]))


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
