"""Each hold, rolled forward over the period.

As for the jackpot, its opening figure is the sum of every change that counts before the period.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter, itemgetter

from roundproof_analysis.reports.approvals import APPROVAL_COLUMNS, approval_of
from roundproof_analysis.reports.hold_postings import held_until
from roundproof_analysis.reports.reported_pit import ReportedPit, Unit
from roundproof_analysis.reports.scope import ReportScope, Row
from roundproof_ledger.errors import DamagedIndex, MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.store.hold_index import hold_row, waiting_holds
from roundproof_replay.holds import NOTHING, HeldMoney, HoldAccounts, Posting
from roundproof_schemas.entries import EventEntry, InstructionEntry

COLUMNS = (
    "began pit entry table round operator player of currency opening_held withheld released "
    f"forfeited closing_held status resolved {APPROVAL_COLUMNS} signed_by hold"
)


@dataclass(slots=True)
class _RollForward:
    row: Row
    unit: Unit
    opening: HeldMoney = NOTHING
    moved: HeldMoney = NOTHING
    is_touched: bool = False


def roll_forward(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    """A row for each hold that waited when the period began, or that an event in it touched."""
    holds: dict[str, _RollForward] = {}
    accounts = HoldAccounts()
    for entry in _instructions_of_holds(pit, scope):
        posting, recorded = accounts.post(entry), _cause_of(pit, entry)
        if posting.account.id not in holds:
            unit = pit.unit_of_hold(entry.instruction.currency, entry.cause)
            holds[posting.account.id] = _RollForward(_beginning(scope, recorded, posting), unit)
        _post(pit, scope, holds[posting.account.id], recorded, posting)
    for hold in holds.values():
        if hold.is_touched or hold.opening.held:
            unit, closing = hold.unit, hold.opening.held + hold.moved.held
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


def _instructions_of_holds(pit: ReportedPit, scope: ReportScope) -> list[InstructionEntry]:
    """In the ledger's order, and from its beginning to its end for each hold that may have a row.

    One that waited at the start was touched in the period, was changed later, or is waiting still.
    """
    reader = pit.reader
    seen = {each.account.id: each.entry.seq for _ in pit.events() for each in pit.postings.values()}
    rows = {row.id: row for row in waiting_holds(reader.store.sql, pit.name)}
    lasts: dict[tuple[str, str, str], int] = {}
    for hold_id in seen | rows:
        row = rows.get(hold_id) or hold_row(reader.store, pit.name, hold_id)
        last = reader.entry_at(row.latest) if row and row.latest >= seen.get(hold_id, 0) else None
        if not isinstance(last, InstructionEntry) or last.instruction.hold != hold_id:
            raise DamagedIndex("holds", pit.name)
        if scope.shows(last.instruction.operator):
            player = last.round, last.instruction.operator, last.instruction.player
            lasts[player] = max(last.seq, lasts.get(player, 0))
    entries = (
        entry
        for (round_id, _, _), last in sorted(lasts.items(), key=itemgetter(1))
        for entry in held_until(reader, round_id, last)
        if entry.instruction.hold in seen or entry.instruction.hold in rows
    )
    return sorted(entries, key=attrgetter("seq"))


def _cause_of(pit: ReportedPit, entry: InstructionEntry) -> RecordedEvent:
    if not isinstance(cause := pit.reader.entry_at(entry.cause), EventEntry):
        raise MisshapenEntry(pit.name, entry.seq, "no event caused it")
    return RecordedEvent(cause)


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
