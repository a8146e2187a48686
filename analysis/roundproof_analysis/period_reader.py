"""The events of a pit that matter to a period. Reports, statements and anomalies all read so.

It gives at least those, in the ledger's order, and whoever reads them still judges each by its own
times. What no index covers is read whole, so an index changes only the cost.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain
from operator import attrgetter

from roundproof_ledger.codec import checked_leaf, decode_at, salt_of
from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.recorded import RecordedEvent, recorded_events
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.hours.index import filed_in, is_filed, spans_under
from roundproof_ledger.store.hours.times import ANY_HOUR, Matter, Timed, buckets_with, hour_of
from roundproof_ledger.store.pit_reader import ENTRIES_PER_REPORT, PitReader
from roundproof_ledger.store.reader import LedgerReader
from roundproof_replay.periods import Period
from roundproof_schemas.entries import Entry, EventEntry, ResultEntry
from roundproof_schemas.errors import Tampered

JOINED_GAP = 16
"""Spans with no more entries between them are read as one."""
SHORT_SPAN = 64
"""One of no more entries is read entry by entry, from blocks that stay at hand."""
_EPOCH, _END_OF_TIME = datetime.fromtimestamp(0, UTC), 2**31


class PeriodReader(PitReader):
    """`also` adds what is carried across the period's edges, or matters to any period."""

    def __init__(
        self, store: LedgerReader, pit: str, period: Period, also: Iterable[Matter] = ()
    ) -> None:
        super().__init__(store, pit)
        self._period = period
        self._spans = _joined(self._spans_of(also))
        if not self.is_whole:
            self._check_edges()

    @property
    def is_whole(self) -> bool:
        return self.covers(1, self.head.size)

    def covers(self, first: int, last: int | None = None) -> bool:
        """Whether it reads these entries, and all between them."""
        at = bisect_right(self._spans, first, key=attrgetter("start")) - 1
        return at >= 0 and (last or first) < self._spans[at].stop

    def period_events(self, progress: Progress = lambda _: None) -> Iterator[RecordedEvent]:
        for span in self._spans:
            if span.stop > self.head.size:
                yield from self.events(span.start, progress)
            else:
                yield from self._whole_events(self._entries_in(span, progress))
        self.head.check_whole()

    def open_rounds(self) -> list[str]:
        """Now, and oldest first."""
        rounds = self.store.open_rounds(self.pit)
        if len(rounds) != self.head.open_rounds:
            raise DamagedIndex("open_rounds", self.pit)
        return rounds

    def event_at(self, seq: int) -> RecordedEvent:
        """With its results, wherever it lies."""
        entry = self.entry_at(seq)
        if not isinstance(entry, EventEntry):
            raise Tampered(self.pit, seq, "is named as an event, and is not one")
        results = map(self.entry_at, range(seq + 1, seq + 1 + entry.caused))
        return next(recorded_events([entry, *results]))

    def _spans_of(self, also: Iterable[Matter]) -> Iterator[range]:
        older, size = self.store.volumes_of(self.pit), self.head.size
        filed = max(filed_in(self.store, self.pit).size, older.last if older else 0)
        if not (filed and self._period.is_bounded):
            yield range(1, size + 1)
            return
        if filed > size:
            raise DamagedIndex("hours", self.pit)
        for matter in "events", *also:
            for level, buckets in self._buckets_of(matter):
                yield from spans_under(self.store, self.pit, matter, level, buckets)
        if filed < size:
            entry = self.entry_at(filed + 1)
            yield range(entry.cause if isinstance(entry, ResultEntry) else entry.seq, size + 1)

    def _check_edges(self) -> None:
        """A file's rows have no hashes. A lost one mostly shows beside what the others give."""
        store, older = self.store, self.store.volumes_of(self.pit)
        own = range(older.last + 1 if older else 1, filed_in(store, self.pit).size + 1)
        edges = (seq for span in self._spans for seq in (span.start - 1, span.stop))
        for seq in {*edges, own.stop - 1}:
            if seq in own and (event := self._timed_at(seq)):
                for hour in set(event.hours):
                    if not is_filed(store.sql, self.pit, hour, event.first):
                        raise DamagedIndex("hours", self.pit)

    def _timed_at(self, seq: int) -> Timed | None:
        with suppress(Tampered):  # It is not of the period.
            entry = self.entry_at(seq)
            event = self.entry_at(entry.cause) if isinstance(entry, ResultEntry) else entry
            return Timed.of(event) if isinstance(event, EventEntry) else None
        return None

    def _buckets_of(self, matter: Matter) -> list[tuple[int, range]]:
        period = self._period
        start = datetime.fromisoformat(period.start) if period.start else None
        end = None if period.end == Period().end else datetime.fromisoformat(period.end)
        if matter == "events":
            stop = -(-(end - _EPOCH) // timedelta(hours=1)) if end else _END_OF_TIME
            return [(0, range(hour_of(start) if start else 0, stop))]
        if matter in ("currencies", "unstamped"):
            return [(0, range(ANY_HOUR, ANY_HOUR + 1))]
        edge = end if matter == "rounds" else start
        buckets = buckets_with(max(0, hour_of(edge))) if edge else ()
        return [(level, range(bucket, bucket + 1)) for level, bucket in buckets]

    def _entries_in(self, span: range, progress: Progress) -> Iterator[Entry]:
        pit, secret = self.pit, self.head.secret
        rows = self._rows_in(span)
        for seq in span:
            found, data = next(rows, (None, b""))
            if found != seq:
                raise Tampered(pit, seq, "is missing")
            checked_leaf(data or b"", salt_of(secret, seq), pit, seq)
            yield decode_at(data, pit, seq)
            if seq % ENTRIES_PER_REPORT == 0:
                progress(ENTRIES_PER_REPORT)

    def _rows_in(self, span: range) -> Iterator[tuple[int, bytes]]:
        store, pit = self.store, self.pit
        if len(span) <= SHORT_SPAN:
            return ((seq, store.data(pit, seq)) for seq in span)
        if older := store.volumes_of(pit):  # Told where to stop, they fetch no more.
            own = store.entries(pit, max(span.start, older.last + 1))
            return chain(older.entries(span.start, span[-1]), own)
        return store.entries(pit, span.start)

    def _whole_events(self, entries: Iterator[Entry]) -> Iterator[RecordedEvent]:
        for recorded in recorded_events(entries):
            if len(recorded.results) < recorded.entry.caused:
                raise DamagedIndex("hours", self.pit)
            yield recorded


def _joined(spans: Iterable[range]) -> list[range]:
    joined: list[range] = []
    for span in sorted(filter(None, spans), key=attrgetter("start")):
        if joined and span.start <= joined[-1].stop + JOINED_GAP:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, span.stop))
        else:
            joined.append(span)
    return joined
