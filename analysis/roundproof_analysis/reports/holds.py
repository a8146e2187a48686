"""Each hold, rolled forward over the period.

As for the jackpot, its opening figure is the sum of every change that counts before the period.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from roundproof_analysis.reports.approvals import APPROVAL_COLUMNS, approval_of
from roundproof_analysis.reports.reported_pit import ReportedPit
from roundproof_analysis.reports.scope import ReportScope, Row
from roundproof_ledger.recorded import RecordedEvent
from roundproof_replay.holds import NOTHING, HeldMoney, Posting

COLUMNS = (
    "began pit entry table round operator player of currency opening_held withheld released "
    f"forfeited closing_held status resolved {APPROVAL_COLUMNS} signed_by hold"
)


@dataclass(slots=True)
class _RollForward:
    row: Row
    opening: HeldMoney = NOTHING
    moved: HeldMoney = NOTHING
    is_touched: bool = False


def roll_forward(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    """A row for each hold that waited when the period began, or that an event in it touched."""
    holds: dict[str, _RollForward] = {}
    for recorded in pit.events():
        for posting in pit.postings.values():
            account = posting.account
            if scope.shows(account.operator):
                if account.id not in holds:
                    holds[account.id] = _RollForward(_beginning(scope, recorded, posting))
                _post(pit, scope, holds[account.id], recorded, posting)
    for hold_id, hold in holds.items():
        if hold.is_touched or hold.opening.held:
            unit, closing = pit.unit_of_hold(hold_id), hold.opening.held + hold.moved.held
            yield {
                "status": "waiting" if closing else "empty",
                **hold.row,
                "currency": unit.name,
                "opening_held": unit.of(hold.opening.held),
                "withheld": unit.of(hold.moved.withheld),
                "released": unit.of(hold.moved.released),
                "forfeited": unit.of(hold.moved.forfeited),
                "closing_held": unit.of(closing),
            }


def _beginning(scope: ReportScope, recorded: RecordedEvent, posting: Posting) -> Row:
    paid = posting.entry.instruction
    return {
        "began": scope.period.shown(scope.counted_at(recorded)),
        "entry": posting.entry.seq,
        "table": paid.table,
        "round": paid.round,
        "operator": paid.operator,
        "player": paid.player,
        "of": posting.account.of,
        "hold": posting.account.id,
    }


def _post(
    pit: ReportedPit,
    scope: ReportScope,
    hold: _RollForward,
    recorded: RecordedEvent,
    posting: Posting,
) -> None:
    period, at = scope.period, scope.counted_at(recorded)
    if at >= period.end:
        return
    if at in period:
        hold.moved, hold.is_touched = hold.moved.plus(posting.moved), True
    else:
        hold.opening = hold.opening.plus(posting.moved)
    if recorded.entry.type == "hold_resolved":
        hold.row |= {"status": posting.account.status, "resolved": period.shown(at)}
        hold.row |= approval_of(pit, recorded)
