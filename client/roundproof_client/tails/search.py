"""Finding one entry of a pit in its partition of the ledger topic, by bisection.

The pit's own entries are in the order of `seq`. Its neighbours' show the way too: a worker's are in
the order of their events' offsets, and a restore's in the order of their pits' names.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import islice

from roundproof_client.follower import entry_in
from roundproof_client.reader import Record, TopicReader
from roundproof_client.restored.headers import is_copy
from roundproof_client.tails.landmarks import Landmark
from roundproof_schemas.entries import landing_of
from roundproof_schemas.errors import Unsafe

SCANNED_OFFSETS = 1000
IsBefore = Callable[[Record], bool | None]
"""Whether a record lies before the wanted one. None if it does not show."""


class EntrySearch:
    def __init__(self, reader: TopicReader, partition: int, pit: str) -> None:
        self._reader, self._partition, self._pit = reader, partition, pit
        self._key = pit.encode()

    def up_to(self, wanted: Landmark, end: int) -> list[Record]:
        """The wanted entry, which lies before `end`, and last in the list. Some before it too."""
        for among_copies in (True, False) if self._is_restored else (False,):
            found = self._near(self._guide(wanted, among_copies), end)
            seqs = [entry_in(each).seq for each in found]
            if wanted.seq in seqs:
                return found[: seqs.index(wanted.seq) + 1]
        raise Unsafe(
            f"The ledger topic lacks entry {wanted.seq} of pit {self._pit}. If the topics were "
            "restored meanwhile, open a new LivePit."
        )

    def between(self, start: int, end: int) -> list[Record]:
        records = self._reader.between({self._partition: range(max(0, start), end)})
        return [each for each in records if each.key == self._key]

    @cached_property
    def _is_restored(self) -> bool:
        span = {self._partition: self._reader.span(self._partition)}
        return any(is_copy(first.headers) for first in islice(self._reader.between(span, 1), 1))

    def _near(self, is_before: IsBefore, high: int) -> list[Record]:
        """All that lie before `low` are before it, and none that shows from `high` on is."""
        low, shown_from = 0, high
        while high - low > SCANNED_OFFSETS:
            middle = (low + high) // 2
            records = self._reader.between({self._partition: range(middle, high)}, at_most=20)
            sides = ((is_before(each), each.offset) for each in records)
            before, offset = next((each for each in sides if each[0] is not None), (None, 0))
            if before:
                low = offset + 1
            else:
                high, shown_from = middle, shown_from if before is None else offset + 1
        return self.between(low - SCANNED_OFFSETS // 2, high) + self.between(
            max(high, shown_from - 1), shown_from
        )

    def _guide(self, wanted: Landmark, among_copies: bool) -> IsBefore:
        def is_before(record: Record) -> bool | None:
            if record.key == self._key:
                return entry_in(record).seq < wanted.seq
            if is_copy(record.headers):
                return not among_copies or (record.key or b"") < self._key
            if among_copies:
                return False
            if wanted.landed is None or not (landing := landing_of(entry_in(record))):
                return None
            return landing.offset < wanted.landed

        return is_before
