"""How much of a ledger a monitor reads."""

from roundproof_analysis.anomalies.periods import entries_before
from roundproof_ledger.errors import VolumeDamaged
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Period


class Reach:
    """Each pit from the first event of `since`, or its `recent_entries`, or all of it.

    A volume that cannot be read stops its pit. A subclass may go on without it.
    """

    def __init__(self, recent_entries: int | None = None, since: Period | None = None) -> None:
        self.recent_entries = recent_entries
        self._since = since

    def start_in(self, store: Store, head: Head) -> int:
        """How many of the pit's entries to skip."""
        if self._since:
            return entries_before(store, head.pit, self._since)
        return 0 if self.recent_entries is None else max(0, head.size - self.recent_entries)

    def searches_skipped(self, store: Store) -> bool:
        """Whether each new bet's debit is looked up among the skipped entries."""
        return store.is_searchable

    def pass_over(self, store: Store, pit: str, start: int, end: int | None) -> int | None:
        """A volume failed among these entries. Gives the `seq` after which to go on, if any."""
        return None

    def note(self, pit: str, fault: VolumeDamaged) -> None:
        """Of an older volume that a new event needed, such as for its round's rules."""
