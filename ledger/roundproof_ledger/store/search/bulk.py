"""Searching a pit's whole history for many ids at once. What is found says only where to look."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.search.older import let_go_of
from roundproof_ledger.store.search.queries import instruction_ids
from roundproof_ledger.volumes.tables import tag_of

Stretch = tuple[str, str]
"""The values from the first until just before the second."""
STRETCHES_PER_QUERY = 400


def exactly(value: str) -> Stretch:
    return value, value + "\0"


def hits_within(
    store: LedgerReader, pit: str, field: str, stretches: Iterable[Stretch]
) -> Iterator[tuple[str, str, int]]:
    """The value, time and `seq` of each row of the search index, in no order."""
    asked = _apart(stretches)
    if older := store.volumes_of(pit):
        keys = [(("lookups", field, low), ("lookups", field, high)) for low, high in asked]
        yield from (row[2:] for row in older.rows_within(keys))
    let_go = let_go_of(store, pit)
    for start in range(0, len(asked) if store.size_of(pit) > let_go else 0, STRETCHES_PER_QUERY):
        some = asked[start : start + STRETCHES_PER_QUERY]
        rows = store.sql.execute(
            f"WITH asked (low, high) AS (VALUES {', '.join(['(?, ?)'] * len(some))}) "
            "SELECT value, at, seq FROM asked CROSS JOIN lookups "
            "WHERE pit = ? AND field = ? AND value >= low AND value < high AND +seq > ?",
            (*chain.from_iterable(some), pit, field, let_go),
        )
        yield from iter(rows.fetchone, None)


def is_of_operator(store: LedgerReader, pit: str, operator: str, at: str, seq: int) -> bool:
    """Of such a row."""
    if (older := store.volumes_of(pit)) and seq <= older.last:
        return bool(older.row_beside(seq, "lookups", "operator", operator, at, seq))
    query = (
        "SELECT 1 FROM lookups WHERE pit = ? AND field = 'operator' AND value = ? "
        "AND at = ? AND seq = ?"
    )
    return bool(store.sql.execute(query, (pit, operator, at, seq)).fetchone())


def instructions_among(store: LedgerReader, pit: str, ids: Collection[str]) -> Iterator[int]:
    """Those that may have one of these ids. Only volumes index them, so a file is scanned."""
    if older := store.volumes_of(pit):
        tags = sorted(set(map(tag_of, ids)))
        keys = [(("instructions", tag), ("instructions", tag + 1)) for tag in tags]
        yield from (row[-1] for row in older.rows_within(keys))
    wanted = {each.encode() for each in ids}
    own = instruction_ids(store, pit, 0, store.size_of(pit)) if wanted else ()
    yield from (seq for seq, its_id in own if its_id in wanted)


def _apart(stretches: Iterable[Stretch]) -> list[Stretch]:
    apart: list[Stretch] = []
    for low, high in sorted(stretches):
        if apart and low <= apart[-1][1]:
            apart[-1] = apart[-1][0], max(high, apart[-1][1])
        else:
            apart.append((low, high))
    return apart
