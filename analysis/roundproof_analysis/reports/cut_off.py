"""The cut-off: events that one clock puts inside a period, and the other outside it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from roundproof_analysis.reports.payments import payments_of
from roundproof_analysis.reports.reported_pit import ReportedPit, is_refused_bet
from roundproof_analysis.reports.scope import ReportScope, Row, time_of
from roundproof_ledger.recorded import RecordedEvent
from roundproof_replay.arrivals import arrival_of
from roundproof_schemas.events import Approval, BetPlaced, JackpotAdjusted

COLUMNS = (
    "type currency staked paid to_jackpot at arrived inside pit entry round operator player "
    "held forfeited"
)

_COUNTED_BY_NO_REPORT = ("betting_closed", "cards_dealt", "decision_made")
_OF_THE_WHOLE_PIT = ("rules_published", "controls_published", "jackpot_adjusted")


class Crossing(NamedTuple):
    """An event's part for one operator and currency."""

    row: Row
    is_approved: bool
    gap: timedelta
    size: Decimal
    """In the base currency, and only for putting the largest first."""


class CutOff:
    """Gives each event's crossings, and counts the events of which it cannot tell."""

    def __init__(self, scope: ReportScope) -> None:
        self.without_arrival = 0
        """Events that may belong to the period, and whose arrival is unknown."""
        self._scope = scope

    def take(self, pit: ReportedPit, recorded: RecordedEvent) -> list[Crossing]:
        if not self._is_in_question(recorded):
            return []
        entry, event = recorded.entry, recorded.event
        parts = list(self._parts(pit, recorded))
        if not (arrived := arrival_of(entry)):
            self.without_arrival += bool(parts)
            return []
        period, at = self._scope.period, time_of(recorded)
        row: Row = {"at": period.shown(at), "arrived": period.shown(arrived), "pit": pit.name}
        row |= {"inside": "at" if at in period else "arrival", "entry": entry.seq}
        row |= event.model_dump(include={"type", "round", "player"})
        gap = abs(datetime.fromisoformat(arrived) - event.at)
        is_approved = isinstance(event, Approval)
        return [
            Crossing(row | each, is_approved, gap, _size(pit, entry.rules, each)) for each in parts
        ]

    def _is_in_question(self, recorded: RecordedEvent) -> bool:
        period, is_by_arrival = self._scope.period, self._scope.clock == "arrival"
        if not ((is_by_arrival or period.is_bounded) and _is_reported(recorded)):
            return False
        if arrived := arrival_of(recorded.entry):
            return period.is_bounded and (arrived in period) != (time_of(recorded) in period)
        return is_by_arrival or (recorded.entry.offset is not None and time_of(recorded) in period)

    def _parts(self, pit: ReportedPit, recorded: RecordedEvent) -> Iterator[Row]:
        event, payments = recorded.event, payments_of(pit, recorded)
        if isinstance(event, BetPlaced):
            payments[event.operator, pit.unit(event.currency)].staked = event.amount
        for (operator, unit), payment in sorted(payments.items()):
            if self._scope.shows(operator):
                yield payment.figures(operator, unit)
        if isinstance(event, JackpotAdjusted):
            unit = pit.base_unit(recorded.entry)
            yield {"currency": unit.name, "to_jackpot": unit.of(event.meter + event.reserve)}
        elif not payments and (self._scope.operator is None or event.type in _OF_THE_WHOLE_PIT):
            yield {}


def crossings(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    cut_off = CutOff(scope)
    for recorded in pit.events():
        yield from (crossing.row for crossing in cut_off.take(pit, recorded))


def _is_reported(recorded: RecordedEvent) -> bool:
    """Whether some report counts this event."""
    if recorded.entry.verdict == "accepted":
        return recorded.entry.type not in _COUNTED_BY_NO_REPORT
    return is_refused_bet(recorded)


def _size(pit: ReportedPit, rules: int | None, part: Row) -> Decimal:
    currencies = pit.reader.rule_set_at(rules).rules.currencies if rules else {}
    currency = currencies.get(str(part.get("currency")))
    largest = max((abs(cell) for cell in part.values() if isinstance(cell, Decimal)), default=0)
    return largest / Decimal(currency.multiplier if currency else 1)
