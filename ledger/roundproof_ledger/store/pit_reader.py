"""One pass over a pit's events, for whatever reads a ledger from end to end."""

from collections.abc import Callable, Iterator
from functools import partial

from roundproof_engine.controls.control_set import ControlSet
from roundproof_ledger.codec import decode_at
from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.recorded import RecordedEvent, control_sets, recorded_events, rule_sets
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.reader import LedgerReader
from roundproof_schemas.entries import Entry

ENTRIES_PER_REPORT = 1_000


class PitReader:
    """Every entry is checked against its hash. Links and `entry_at` lead to older ones."""

    def __init__(self, store: LedgerReader, pit: str, head: Head | None = None) -> None:
        head = head or store.head(pit)
        if head is None:
            raise DamagedIndex("pits", pit)
        self.store = store
        self.head = head
        self.pit = pit
        self.entry_at = partial(store.entry, head)
        self.rule_set_at = rule_sets(self.entry_at)
        self.control_set_at = control_sets(self.entry_at)

    def current_controls(self) -> ControlSet | None:
        seq = self.store.controls_of(self.head)
        return self.control_set_at(seq) if seq else None

    def entries(
        self, start: int = 1, progress: Callable[[int], None] = lambda _: None
    ) -> Iterator[Entry]:
        for seq, data in enumerate(self.store.checked_data(self.pit, start), start):
            yield decode_at(data, self.pit, seq)
            if seq % ENTRIES_PER_REPORT == 0:
                progress(ENTRIES_PER_REPORT)

    def events(
        self, start: int = 1, progress: Callable[[int], None] = lambda _: None
    ) -> Iterator[RecordedEvent]:
        """The well-formed ones, with their results. `start` must not be a result's `seq`."""
        return recorded_events(self.entries(start, progress))
