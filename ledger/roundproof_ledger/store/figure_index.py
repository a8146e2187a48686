"""Finding the voids and corrections among the entries that hold the jackpot's figures."""

from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.search_index import NO_TIME


def amendments_before(store: LedgerReader, pit: str, before: int, limit: int) -> list[int]:
    """Newest first. They are filed by their rounds' times, so all their rows are sorted."""
    query = (
        "SELECT seq FROM lookups AS hit WHERE pit = ? AND field = 'status' "
        "AND value IN ('voided', 'amended') AND seq < ? AND (value = 'voided' OR EXISTS ("
        "SELECT 1 FROM lookups WHERE pit = hit.pit AND field = 'figures' AND value = '' "
        "AND at = ? AND seq = hit.seq)) ORDER BY seq DESC LIMIT ?"
    )
    return [seq for (seq,) in store.sql.execute(query, (pit, before, NO_TIME, limit))]
