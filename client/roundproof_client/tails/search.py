"""Finding one entry of a pit in its partition of the ledger topic, by bisection.

The pit's own entries are in the order of `seq`. Its neighbours' show the way too: a worker's are in
the order of their events' offsets, and a restore's in the order of their pits' names.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice

from roundproof_client.follower import entry_in
from roundproof_client.reader import Record, TopicReader
from roundproof_client.restored.headers import is_copy
from roundproof_client.tails.kept import Placed
from roundproof_client.tails.landmarks import Landmark
from roundproof_ledger.codec import decode
from roundproof_schemas.entries import landing_of
from roundproof_schemas.errors import Unsafe

SCANNED_OFFSETS = 1000
IsBefore = Callable[[Record], bool | None]
"""Whether a record lies before the wanted one. None if it does not show."""


class NotFound(Unsafe):
    pass


class EntrySearch:
    def __init__(self, reader: TopicReader, partition: int, pit: str) -> None:
        self._reader, self._partition, self._pit = reader, partition, pit
        self._key = pit.encode()
        self.start = 0
        """The log start, when it was last asked for."""

    def find_start(self) -> int:
        self.start = self._reader.span(self._partition).start
        return self.start

    def around(self, wanted: Landmark, end: int) -> list[Placed]:
        """The wanted entry, which lies before `end`, is last. Those found with it come before."""
        reach = SCANNED_OFFSETS if wanted.landed is None else end
        for among_copies in (True, False) if self.has_copies else (False,):
            found = self._near(self._guide(wanted, among_copies), end, reach)
            found.sort(key=lambda each: abs(each.entry.seq - wanted.seq), reverse=True)
            if found and found[-1].entry.seq == wanted.seq:
                return found
        raise NotFound(
            f"The ledger topic lacks entry {wanted.seq} of pit {self._pit}. If the topics were "
            "restored meanwhile, open a new LivePit."
        )

    def between(self, start: int, end: int) -> Iterator[Placed]:
        return self.own(self._reader.between({self._partition: range(max(self.start, start), end)}))

    def own(self, records: Iterable[Record]) -> Iterator[Placed]:
        for record in records:
            if record.key == self._key:
                yield Placed(entry_in(record), record.offset, len(record.value))

    @cached_property
    def has_copies(self) -> bool:
        span = {self._partition: self._reader.span(self._partition)}
        return any(is_copy(first.headers) for first in islice(self._reader.between(span, 1), 1))

    def _near(self, is_before: IsBefore, high: int, reach: int) -> list[Placed]:
        """All that lie before `low` are before it, and none that shows from `high` on is.

        A probe reads on until a record shows. If few will, a short `reach` keeps the first near.
        """
        low, shown_from = self.start, high
        while high - low > SCANNED_OFFSETS:
            middle, reach = max((low + high) // 2, high - reach), 2 * reach
            records = self._reader.between({self._partition: range(middle, high)}, at_most=20)
            sides = ((is_before(each), each.offset) for each in records)
            before, offset = next((each for each in sides if each[0] is not None), (None, 0))
            if before:
                low = offset + 1
            else:
                high, shown_from = middle, shown_from if before is None else offset + 1
        scanned = list(self.between(low - SCANNED_OFFSETS // 2, high))
        return scanned + list(self.between(max(high, shown_from - 1), shown_from))

    def _guide(self, wanted: Landmark, among_copies: bool) -> IsBefore:
        def is_before(record: Record) -> bool | None:
            if record.key == self._key:
                return entry_in(record).seq < wanted.seq
            if is_copy(record.headers):
                return not among_copies or (record.key or b"") < self._key
            if among_copies:
                return False
            if wanted.landed is None or (entry := decode(record.value)) is None:
                return None
            landing = landing_of(entry)
            return landing.offset < wanted.landed if landing else None

        return is_before
