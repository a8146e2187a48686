"""How far one pit has been read for anomalies."""

from collections.abc import Iterator
from itertools import islice

from roundproof_analysis.anomalies.anomaly import Anomaly
from roundproof_analysis.anomalies.damage import Damage, checked_rows, claimed_in, stored_bytes
from roundproof_analysis.anomalies.pit_monitor import MOST_OPEN_ROUNDS, PitMonitor
from roundproof_ledger.codec import decode_at
from roundproof_ledger.recorded import RecordedEvent, opening_in, rule_sets
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.pit_reader import ENTRIES_PER_REPORT
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import Entry, EventEntry, ResultEntry
from roundproof_schemas.errors import RoundproofError, Tampered


class Cursor:
    """It outlives each look's `store` and `head`. It moves on only when asked for what follows."""

    def __init__(self, store: Store, head: Head, seq: int, heard_at: float) -> None:
        self.store = store
        self.head = head
        self.seq = self.skipped = seq
        """Of the last entry taken or skipped."""
        self.debits_after = seq
        """The debits of later entries are known without the search index."""
        self.heard_at = heard_at
        self.monitor = PitMonitor(head.pit, rule_sets(lambda at: self.store.entry(self.head, at)))

    def find_open_rounds(self) -> Iterator[Anomaly | Damage]:
        """A round that was left open among the skipped entries still matters."""
        pit = self.head.pit
        for round_id in self.store.open_rounds(pit)[:MOST_OPEN_ROUNDS] if self.seq else ():
            try:
                entry = self.store.opening(pit, round_id)
                if entry and entry.seq <= self.seq:
                    yield from self.monitor.open(opening_in(entry), entry.seq, None)
            except Tampered as error:
                yield Damage(pit, error)

    def new_events(self, most: int | None, progress: Progress) -> Iterator[RecordedEvent | Damage]:
        """A read may start or end among an event's results, as a growing copy does."""
        recorded, seq = None, self.seq
        for seq, entry in islice(self._entries(progress), most):
            if isinstance(entry, ResultEntry):
                if recorded:
                    recorded.results.append(entry)
                continue
            if recorded:
                yield recorded
                self.seq = recorded.last_seq
            recorded = RecordedEvent(entry) if isinstance(entry, EventEntry) else None
            if isinstance(entry, Tampered):
                data = stored_bytes(self.store, self.head.pit, seq)
                yield self.giving_up(claimed_in(data, "round"), entry)
                self.seq = seq
        if recorded:
            yield recorded
        self.seq = seq

    def giving_up(self, round_id: str | None, error: RoundproofError) -> Damage:
        """With an entry lost, its round's cards prove nothing. Without a name, it may be any."""
        pit = self.head.pit
        ended = self.monitor.give_up(round_id, lambda: set(self.store.open_rounds(pit)))
        return Damage(pit, error, ended)

    def _entries(self, progress: Progress) -> Iterator[tuple[int, Entry | Tampered]]:
        for seq, data in checked_rows(self.store, self.head, self.seq + 1):
            try:
                entry = data if isinstance(data, Tampered) else decode_at(data, self.head.pit, seq)
            except Tampered as error:
                entry = error
            yield seq, entry
            if seq % ENTRIES_PER_REPORT == 0:
                progress(ENTRIES_PER_REPORT)
