"""The part of each search that volumes answer. A store without any gives nothing here."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from roundproof_ledger.store.reader import LedgerReader

if TYPE_CHECKING:
    from roundproof_ledger.volumes.pit_volumes import PitVolumes

Key = tuple[str | int, ...]
"""The start of a row of the search index: a field, its value, a time, and a `seq`."""


def let_go_of(store: LedgerReader, pit: str) -> int:
    """The `seq` up to which volumes answer, and the store's own rows do not count."""
    return older.last if (older := store.volumes_of(pit)) else 0


def kept_of_older(store: LedgerReader, pit: str) -> list[int]:
    """The few entries up to there that the store still holds."""
    query = "SELECT seq FROM entries WHERE pit = ? AND seq <= ? ORDER BY seq"
    return [seq for (seq,) in store.sql.execute(query, (pit, let_go_of(store, pit)))]


def older_hits(
    store: LedgerReader,
    pit: str,
    low: Key,
    high: Key,
    *,
    operator: str | None = None,
    backwards: bool = False,
) -> Iterator[tuple[str, str, int]]:
    """The value, time and `seq` of each row from `low` until just before `high`."""
    if older := _searched(store, pit):
        rows = older.between(("lookups", *low), ("lookups", *high), backwards=backwards)
        for _, _, value, at, seq in rows:
            if not operator or older.row_beside(seq, "lookups", "operator", operator, at, seq):
                yield value, at, seq


def older_seqs(store: LedgerReader, pit: str, *start: str) -> Iterator[tuple[str, int]]:
    """The time and `seq` of each row that starts so."""
    older = _searched(store, pit)
    return (row[-2:] for row in (older.rows("lookups", *start) if older else ()))


def older_word(store: LedgerReader, pit: str, field: str, start: str) -> str | None:
    """The first value of the field, or id of a round, that does not sort before `start`."""
    older = _searched(store, pit)
    if older is None or (field == "round" and store.has_every_round):
        return None
    table = ("rounds",) if field == "round" else ("lookups", field)
    row = next(older.rows_from(table, start), None)
    return str(row[len(table)]) if row else None


def older_instructions_like(store: LedgerReader, pit: str, instruction_id: str) -> list[int]:
    """The `seq` of each entry that may be this instruction."""
    return older.instructions_like(instruction_id) if (older := _searched(store, pit)) else []


def older_instructions_of(store: LedgerReader, pit: str, operator: str, own: range) -> list[int]:
    """The `seq` of the entries with those that the operator numbers so."""
    if not (own and (older := store.volumes_of(pit))):
        return []
    rows = older.between(("wallets", operator, own.start), ("wallets", operator, own.stop))
    return [row[-1] for row in rows]


def _searched(store: LedgerReader, pit: str) -> "PitVolumes | None":
    return store.volumes_of(pit) if store.searches_volumes else None
