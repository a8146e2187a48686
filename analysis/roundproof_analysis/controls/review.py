"""What differs between two sets of controls, and what in them is likely to be a mistake."""

from collections.abc import Iterator
from typing import Any

from roundproof_analysis.rule_diffs import Change, changes_between
from roundproof_replay.wording import Words
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls


def control_changes(old: Controls | None, new: Controls) -> list[Change]:
    """The order of a list means nothing, and an empty table differs from an absent one."""
    return changes_between(_settings(old) if old else {}, _settings(new))


def warnings_of(controls: Controls, rules: Rules | None, say: Words) -> Iterator[str]:
    if (count := sum("controls_published" in each.may for each in controls.officers)) < 3:
        yield say("control_warning.few_officers", count=count)
    yield from _about_tables(controls, say)
    if controls.hold_from is None:
        yield say("control_warning.no_thresholds")
    elif rules and (codes := [code for code in rules.currencies if code not in controls.hold_from]):
        yield say("control_warning.no_threshold", currencies=say("signed.separator").join(codes))


def _about_tables(controls: Controls, say: Words) -> Iterator[str]:
    listed = say("signed.separator").join
    if controls.table_keys is None and controls.tables:
        yield say("control_warning.unsigned_tables", tables=listed(controls.tables))
    elif controls.table_keys is None:
        yield say("control_warning.unsigned")
    elif controls.tables is None:
        yield say("control_warning.any_table")
    elif keyless := [each for each in controls.tables if each not in controls.table_keys]:
        yield say("control_warning.keyless_tables", tables=listed(keyless))


def _settings(controls: Controls) -> dict[str, Any]:
    keys, thresholds = controls.table_keys, controls.hold_from
    return {
        "officers": {
            each.name: {"key": each.key, "may": sorted({*each.may})} for each in controls.officers
        },
        "tables": "any" if controls.tables is None else sorted({*controls.tables}),
        "operators": "any" if controls.operators is None else sorted({*controls.operators}),
        "closes are signed": keys is not None,
        "table_keys": {table: sorted(its) for table, its in (keys or {}).items()},
        "large amounts are held": thresholds is not None,
        "hold_from": thresholds or {},
        "progressive_open": controls.progressive_open,
    }
