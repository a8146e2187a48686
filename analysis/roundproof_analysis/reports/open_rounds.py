"""Rounds that were open at the end of the period, and the stakes that they held."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

from roundproof_analysis.reports.reported_pit import ReportedPit, is_accepted
from roundproof_analysis.reports.scope import ReportScope, Row
from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.recorded import RecordedEvent, opening_in, recorded_events
from roundproof_schemas.entries import EventEntry
from roundproof_schemas.events import BetPlaced

COLUMNS = "opened pit table round dealer operator players currency staked ended"


def left_open(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    period, found = scope.period, []
    for round_id, ended in _not_ended_in_time(pit, scope):
        entry = pit.opening_of(round_id)
        if not isinstance(entry, EventEntry):
            raise DamagedIndex("rounds", pit.name)
        if (at := scope.counted_at(RecordedEvent(entry))) < period.end:
            row: Row = opening_in(entry).model_dump(include={"table", "round", "dealer"})
            row |= {"opened": period.shown(at), "ended": period.shown(ended)}
            found.append((entry.seq, round_id, row))
    for _, round_id, row in sorted(found, key=itemgetter(0)):
        stakes = list(_stakes(pit, scope, round_id))
        yield from (row | each for each in stakes)
        if not stakes and scope.operator is None:
            yield row


def _not_ended_in_time(pit: ReportedPit, scope: ReportScope) -> Iterator[tuple[str, str | None]]:
    """Rounds that ended after the period, with that time, and those that are open still."""
    for recorded in pit.events():
        end = recorded.revision
        if end and end.revision == 1 and (at := scope.counted_at(recorded)) >= scope.period.end:
            yield end.round, at
    yield from ((round_id, None) for round_id in pit.reader.open_rounds())


def _stakes(pit: ReportedPit, scope: ReportScope, round_id: str) -> Iterator[Row]:
    players, staked = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for recorded in recorded_events(pit.reader.store.round_entries(pit.reader.head, round_id)):
        bet = recorded.event if is_accepted(recorded, "bet_placed") else None
        if isinstance(bet, BetPlaced) and scope.counted_at(recorded) < scope.period.end:
            players[bet.operator, bet.currency] += bet.bet == "ante"
            staked[bet.operator, bet.currency] += bet.amount
    for (operator, currency), amount in sorted(staked.items()):
        if scope.shows(operator):
            unit = pit.unit(currency)
            row: Row = {"operator": operator, "players": players[operator, currency]}
            yield row | {"currency": unit.name, "staked": unit.of(amount)}
