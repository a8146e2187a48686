"""A meter's history, from a bounded number of entries however many the pit has."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from roundproof_analysis.jackpot.movements import movement_at
from roundproof_analysis.memo import Memo
from roundproof_engine.jackpot import SCALE
from roundproof_ledger.codec import value_of
from roundproof_ledger.store.figure_index import amendments_before
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.searches import seqs_before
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


_READINGS: Memo[Reading] = Memo(20_000)


class MeterHistory:
    def __init__(self, reader: PitReader) -> None:
        self._reader, self._store, self._pit = reader, reader.store, reader.pit
        self.unread: set[int] = set()
        """The damaged entries that were left out."""

    def reading(self, seq: int) -> Reading:
        # The stored bytes are in the key, so that later damage is still noticed.
        key = self._reader.head.secret, seq, hash(self._store.data(self._pit, seq))
        return _READINGS.get(key, lambda: self._read(seq))

    def readings(self, seqs: Iterable[int]) -> list[Reading]:
        return list(filter(None, map(self._unless_damaged, sorted(set(seqs)))))

    def last_before(self, before: int) -> Reading | None:
        seqs = seqs_before(self._store, self._pit, "figures", before, _NEIGHBOURS)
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
        seqs = self._within(span, seqs_before(self._store, self._pit, "jackpot", span.stop, MARKS))
        if len(seqs) < MARKS:
            return seqs, True
        return self._latest_at("jackpot", _steps(span, MARKS), span), False

    def amendments(self, span: range) -> set[int]:
        return self._within(span, amendments_before(self._store, self._pit, span.stop, MARKS))

    def movements(self, span: range, count: int) -> list[int]:
        """Newest first: the marks, and every void and correction, even one that moved nothing."""
        seqs = seqs_before(self._store, self._pit, "jackpot", span.stop, count)
        seqs += amendments_before(self._store, self._pit, span.stop, count)
        return sorted(self._within(span, seqs), reverse=True)[:count]

    def _latest_at(self, field: str, steps: list[int], span: range) -> set[int]:
        found = (seqs_before(self._store, self._pit, field, step, 1) for step in steps)
        return self._within(span, (seq for seqs in found for seq in seqs))

    @staticmethod
    def _within(span: range, seqs: Iterable[int]) -> set[int]:
        return {seq for seq in seqs if seq in span}

    def _unless_damaged(self, seq: int) -> Reading | None:
        try:
            return self.reading(seq)
        except Tampered:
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
