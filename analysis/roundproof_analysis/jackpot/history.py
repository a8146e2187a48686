"""A meter's history, from a bounded number of entries however many the pit has."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import NamedTuple

from roundproof_analysis.jackpot.movements import movement_at
from roundproof_analysis.memo import Memo
from roundproof_engine.jackpot import SCALE
from roundproof_ledger.codec import value_of
from roundproof_ledger.errors import VolumeMissing
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.search.figures import amendments_before
from roundproof_ledger.store.search.queries import seqs_before
from roundproof_replay.periods import Period
from roundproof_schemas.errors import Tampered
from roundproof_schemas.fields import utc_text

SAMPLES = 64
MARKS = 30
_NEIGHBOURS = 4
"""So many entries are tried in turn for a time, in case one is damaged."""


class Reading(NamedTuple):
    """The meter on both sides of one entry, in whole minor units."""

    seq: int
    at: datetime
    cause: str
    round: str | None
    before: int
    after: int
    has_moved: bool


_READINGS: Memo[Reading] = Memo(100_000)
_LATEST: Memo[list[int]] = Memo(100_000)
"""Each holds the samples of a thousand pits, so that no chart fetches its points twice."""


class MeterHistory:
    def __init__(self, reader: PitReader) -> None:
        self._reader, self._store, self._pit = reader, reader.store, reader.pit
        self.unread: set[int] = set()
        """The damaged entries that were left out."""

    def reading(self, seq: int) -> Reading:
        # A file's bytes are in the key, so that later damage is still noticed.
        source = self._location_with(seq) or hash(self._store.data(self._pit, seq))
        return _READINGS.get((self._reader.head.secret, seq, source), lambda: self._read(seq))

    def readings(self, seqs: Iterable[int]) -> list[Reading]:
        return list(filter(None, map(self._unless_damaged, sorted(set(seqs)))))

    def last_before(self, before: int) -> Reading | None:
        seqs = self._before("figures", before, _NEIGHBOURS)
        return next(filter(None, map(self._unless_damaged, seqs)), None)

    def span(self, period: Period) -> range:
        """The stretch of the ledger that a period covers, taking its times to rise."""
        seqs = range(self._reader.head.size + 1)

        def time_at(seq: int) -> str:
            return utc_text(last.at) if (last := self.last_before(seq + 1)) else ""

        if not period.is_bounded:
            return seqs
        return range(*(bisect_left(seqs, at, key=time_at) for at in (period.start, period.end)))

    def samples(self, span: range) -> set[int]:
        return self._latest_at("figures", [span.start + 1, *_steps(span, SAMPLES)], span)

    def marks(self, span: range) -> tuple[set[int], bool]:
        """Awards, adjustments and new rules, and whether that is all. Too many are thinned."""
        seqs = self._within(span, self._before("jackpot", span.stop, MARKS))
        if len(seqs) < MARKS:
            return seqs, True
        return self._latest_at("jackpot", _steps(span, MARKS), span), False

    def amendments(self, span: range) -> set[int]:
        return self._within(span, amendments_before(self._store, self._pit, span.stop, MARKS))

    def movements(self, span: range, count: int) -> list[int]:
        """Newest first: the marks, and every void and correction, even one that moved nothing."""
        amendments = amendments_before(self._store, self._pit, span.stop, count)
        seqs = self._before("jackpot", span.stop, count) + amendments
        return sorted(self._within(span, seqs), reverse=True)[:count]

    def _latest_at(self, field: str, steps: list[int], span: range) -> set[int]:
        return self._within(span, (seq for step in steps for seq in self._before(field, step, 1)))

    def _before(self, field: str, before: int, count: int) -> list[int]:
        search = partial(seqs_before, self._store, self._pit, field, before, count)
        if not (location := self._location_with(before - 1)):
            return search()
        return _LATEST.get((location, self._reader.head.secret, field, before, count), search)

    def _location_with(self, seq: int) -> str | None:
        """What is in volumes never changes."""
        older = self._store.volumes_of(self._pit)
        return older.volumes.url if older and seq <= older.last else None

    @staticmethod
    def _within(span: range, seqs: Iterable[int]) -> set[int]:
        return {seq for seq in seqs if seq in span}

    def _unless_damaged(self, seq: int) -> Reading | None:
        try:
            return self.reading(seq)
        except (Tampered, VolumeMissing):
            self.unread.add(seq)
            return None

    def _read(self, seq: int) -> Reading:
        entry, cause = movement_at(self._reader, seq)
        before, after = (value_of(each.meter) // SCALE for each in (entry.before, entry.after))
        has_moved = entry.before != entry.after
        return Reading(seq, cause.at, cause.type, entry.round, before, after, has_moved)


def _steps(span: range, most: int) -> list[int]:
    """Multiples of a power of two, so that they stay in place while the pit grows."""
    stride = 1 << (len(span) // most).bit_length()
    return [*range(span.start // stride * stride + stride, span.stop, stride), span.stop]
