"""A pit's jackpot under a limit. All who share it see every amount, but only their own rounds."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from roundproof_analysis.jackpot.chart import Chart, chart_of
from roundproof_analysis.jackpot.history import MARKS, MeterHistory, Reading
from roundproof_analysis.jackpot.movements import Part, movement_at, parts_of
from roundproof_analysis.memo import Memo
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Period
from roundproof_replay.wording import Words
from roundproof_schemas.entries import Figures, PaidAward, RevisionEntry
from roundproof_schemas.fields import utc_text
from roundproof_schemas.rules import P1Hand
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visible.round import may_know_of
from roundproof_services.console.visible.terms import approval_at

_KNOWN: Memo[bool] = Memo(20_000)


class Movement(NamedTuple):
    seq: int
    at: datetime
    cause: str
    round: str | None
    awards: dict[P1Hand, PaidAward]
    approval: str | None
    before: Figures
    parts: list[Part]
    after: Figures


class VisibleJackpot:
    def __init__(self, store: Store, reader: PitReader, limit: Limit) -> None:
        self._store, self._reader, self._limit = store, reader, limit
        self._history = MeterHistory(reader)
        self.span, self.movements = self._history.span, self._history.movements

    def last(self, length: timedelta) -> Period:
        """It ends with the latest play, so that a pit that is closed still has a last day."""
        latest = self._history.last_before(self._reader.head.size + 1)
        return Period(utc_text(latest.at - length)) if latest else Period()

    def chart(self, period: Period, *, with_marks: bool) -> Chart | None:
        history, span = self._history, self.span(period)
        marked, has_every_mark = history.marks(span)
        amended = history.amendments(span) if with_marks else set()
        if len(amended) >= MARKS:  # Marking only the latest would say that there were none before.
            has_every_mark = False
        else:
            marked |= {each.seq for each in history.readings(amended) if each.has_moved}
        readings = self._to_the_edges(
            history.readings(history.samples(span) | marked), period, span
        )
        if not (chart := chart_of(readings, marked if with_marks else ())):
            return None
        marks = [
            mark._replace(reading=mark.reading._replace(round=self._shown(mark.reading.round)))
            for mark in chart.marks
        ]
        has_every_mark &= chart.has_every_mark
        return replace(
            chart, marks=marks, has_every_mark=has_every_mark, unread=len(history.unread)
        )

    def is_listed(self, seq: int) -> bool:
        """All but a void or a correction that left the jackpot as it was."""
        reading = self._history.reading(seq)
        return reading.round is None or reading.has_moved

    def movement(self, seq: int, say: Words) -> Movement:
        entry, cause = movement_at(self._reader, seq)
        return Movement(
            seq,
            cause.at,
            cause.type,
            self._shown(entry.round),
            entry.awards if isinstance(entry, RevisionEntry) else {},
            approval_at(self._reader, entry.cause, self._limit, say),
            entry.before,
            parts_of(self._reader, entry, cause),
            entry.after,
        )

    def _to_the_edges(self, readings: list[Reading], period: Period, span: range) -> list[Reading]:
        """The meter stood still from the period's start to the first, and after the last."""

        def still(reading: Reading, at: str) -> Reading:
            return reading._replace(seq=0, at=datetime.fromisoformat(at), before=reading.after)

        if period.start and (earlier := self._history.last_before(span.start)):
            readings = [still(earlier, period.start), *readings]
        if readings and span.stop <= self._reader.head.size:
            readings = [*readings, still(readings[-1], period.end)]
        return readings

    def _shown(self, round_id: str | None) -> str | None:
        if round_id is None or not self._limit.is_set:
            return round_id
        store, head, limit = self._store, self._reader.head, self._limit
        key = head.secret, round_id, store.last_of(head, round_id), limit
        is_known = _KNOWN.get(key, lambda: may_know_of(store, head, round_id, limit))
        return round_id if is_known else None
