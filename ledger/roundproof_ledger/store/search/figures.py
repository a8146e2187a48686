"""Finding the voids and corrections among the entries that hold the jackpot's figures."""

from collections.abc import Iterator
from itertools import chain, islice

from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.search.index import NO_TIME
from roundproof_ledger.volumes.tables import TOP


def amendments_before(store: LedgerReader, pit: str, before: int, limit: int) -> list[int]:
    """Newest first. They are filed by their rounds' times, so all their rows are sorted."""
    query = (
        "SELECT seq FROM lookups AS hit WHERE pit = ? AND field = 'status' "
        "AND value IN ('voided', 'amended') AND seq < ? AND (value = 'voided' OR EXISTS ("
        "SELECT 1 FROM lookups WHERE pit = hit.pit AND field = 'figures' AND value = '' "
        "AND at = ? AND seq = hit.seq)) ORDER BY seq DESC LIMIT ?"
    )
    own = [seq for (seq,) in store.sql.execute(query, (pit, before, NO_TIME, limit))]
    return list(islice(chain(own, _older_amendments(store, pit, before)), limit))


def _older_amendments(store: LedgerReader, pit: str, before: int) -> Iterator[int]:
    """A run at a time, so that the latest few need no older run."""
    if not (older := store.volumes_of(pit)):
        return
    for run in (run for run in reversed(older.manifest.runs) if run.first < before):
        starts = [("lookups", "status", status) for status in ("voided", "amended")]
        rows = (row for start in starts for row in older.rows_of(run, start, (*start, TOP)))
        for seq, status in sorted(((row[4], row[2]) for row in rows), reverse=True):
            figures = "lookups", "figures", "", NO_TIME, seq
            if seq < before and (status == "voided" or older.row_beside(seq, *figures)):
                yield seq
