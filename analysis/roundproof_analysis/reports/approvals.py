"""What two people approved: amendments, the end of holds, and new rules and controls."""

import json
from collections.abc import Iterator

from roundproof_analysis.controls.review import control_changes
from roundproof_analysis.reports.payments import payments_of
from roundproof_analysis.reports.reported_pit import ReportedPit, is_accepted
from roundproof_analysis.reports.scope import ReportScope, Row
from roundproof_analysis.rule_diffs import Change, rule_changes
from roundproof_ledger.recorded import RecordedEvent
from roundproof_replay.signers import signers_of
from roundproof_schemas.events import (
    CardsCorrected,
    ControlsPublished,
    HoldResolved,
    JackpotAdjusted,
    RulesPublished,
)

APPROVAL_COLUMNS = "requested_by approved_by reason"
AMENDMENT_COLUMNS = (
    "at pit entry kind table round operator player players currency paid to_meter to_reserve "
    f"cards {APPROVAL_COLUMNS} signed_by held forfeited hold"
)
SETTING_COLUMNS = f"at pit entry setting before after {APPROVAL_COLUMNS} signed_by"

_KINDS = {
    "round_voided": "void",
    "cards_corrected": "correction",
    "player_adjusted": "adjustment",
    "jackpot_adjusted": "jackpot_adjustment",
}


def amendments(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    """A row for each operator and currency that an amendment touched."""
    for recorded in pit.events():
        if not (is_accepted(recorded, "hold_resolved", *_KINDS) and scope.counts(recorded)):
            continue
        row = _approved(pit, scope, recorded) | _details(pit, recorded)
        payments = payments_of(pit, recorded)
        for (operator, unit), payment in sorted(payments.items()):
            if scope.shows(operator):
                yield row | payment.figures(operator, unit)
        if not payments and (scope.operator is None or isinstance(recorded.event, JackpotAdjusted)):
            yield row


def _details(pit: ReportedPit, recorded: RecordedEvent) -> Row:
    entry, event = recorded.entry, recorded.event
    kind = event.action if isinstance(event, HoldResolved) else _KINDS[entry.type]
    row: Row = {"kind": kind, "table": pit.table_of(entry)}
    row |= event.model_dump(include={"round", "player", "hold"})
    if isinstance(event, CardsCorrected):
        row["cards"] = ", ".join(
            f"{'seat ' * (each.to == 'seat')}{each.place}: {' '.join(each.cards)}"
            for each in event.changes
        )
    if isinstance(event, JackpotAdjusted):
        unit = pit.base_unit(entry)
        row["currency"] = unit.name
        row |= {"to_meter": unit.of(event.meter), "to_reserve": unit.of(event.reserve)}
    return row


def changes_of_rules(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    for recorded in pit.events():
        event = recorded.event if is_accepted(recorded, "rules_published") else None
        if isinstance(event, RulesPublished) and scope.counts(recorded):
            before = recorded.entry.rules
            old = pit.reader.rule_set_at(before).rules if before else None
            yield from _settings(pit, scope, recorded, rule_changes(old, event.rules))


def changes_of_controls(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    for recorded in pit.events():
        event = recorded.event if is_accepted(recorded, "controls_published") else None
        if isinstance(event, ControlsPublished) and scope.counts(recorded):
            before = recorded.entry.controls
            old = pit.reader.control_set_at(before).controls if before else None
            yield from _settings(pit, scope, recorded, control_changes(old, event.controls))


def _settings(
    pit: ReportedPit, scope: ReportScope, recorded: RecordedEvent, changes: list[Change]
) -> Iterator[Row]:
    """A row for each setting that changed, or one row if they were published again unchanged."""
    row = _approved(pit, scope, recorded)
    for setting, before, after in changes:
        yield row | {"setting": setting, "before": _text(before), "after": _text(after)}
    if not changes:
        yield row


def _approved(pit: ReportedPit, scope: ReportScope, recorded: RecordedEvent) -> Row:
    return scope.times(recorded) | {"entry": recorded.entry.seq} | approval_of(pit, recorded)


def approval_of(pit: ReportedPit, recorded: RecordedEvent) -> Row:
    """`signed_by` is empty where the names were only typed."""
    officers = signers_of(recorded, pit.reader.control_set_at).names
    typed = recorded.event.model_dump(include=set(APPROVAL_COLUMNS.split()))
    return typed | {"signed_by": " ".join(officers) or None}


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)
