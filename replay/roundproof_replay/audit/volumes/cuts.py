"""Whether a watermark cuts all of a partition's pits at one moment.

No entry records its offset in the ledger topic. But a partition's entries are written in the order
of their records' offsets in the events topic, and those are recorded. After a restore they are
another topic's, so this can judge only pits that began on the watermark's own.
"""

from collections import defaultdict
from functools import lru_cache

from roundproof_ledger.codec import is_result
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.documents import Watermark
from roundproof_schemas.entries import Arrival


class Cuts:
    def __init__(self, store: Store, verified: list[str]) -> None:
        self._store = store
        self._sizes = {pit: size for pit in verified if (size := store.size_of(pit))}
        self._natives: dict[tuple[str | None, int], list[str]] = defaultdict(list)
        for pit in self._sizes:
            if source := store.source_of(pit):
                self._natives[source.topic_ids.get("ledger"), source.partition].append(pit)
        self._landing = lru_cache(4096)(self._read_landing)
        self._splits_an_event = lru_cache(4096)(self._is_before_a_result)

    def problem_with(self, watermark: Watermark) -> str | None:
        sizes = {pit: marked.size for pit, marked in watermark.pits.items()}
        for pit, size in sizes.items():
            if self._splits_an_event(pit, size):
                return f"ends pit {pit} between an event and its results"
        natives = self._natives[watermark.topic_id, watermark.partition]
        end = watermark.pit in natives and self._landing(watermark.pit, sizes[watermark.pit])
        for pit in natives if end else ():
            size = sizes.get(pit, 0)
            last, following = self._landing(pit, size), self._landing(pit, max(size, 1) + 1)
            if end and last and last.offset > end.offset:
                return f"counts entries of pit {pit} that come after its offset"
            if end and following and _is_surely_before(following, end):
                return f"leaves out entries of pit {pit} that come before its offset"
        return None

    def _is_before_a_result(self, pit: str, size: int) -> bool:
        return size < self._sizes.get(pit, 0) and is_result(self._store.data(pit, size + 1))

    def _read_landing(self, pit: str, seq: int) -> Arrival | None:
        head = self._store.head(pit)
        return self._store.landing_at(head, seq) if head and 1 < seq <= head.size else None


def _is_surely_before(one: Arrival, other: Arrival) -> bool:
    """A restore starts the offsets again, but not the brokers' clock."""
    is_earlier = 0 < one.arrived_ms <= other.arrived_ms
    return is_earlier and one.partition == other.partition and one.offset < other.offset
