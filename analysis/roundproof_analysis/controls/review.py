"""What differs between two sets of controls, and what in them is likely to be a mistake."""

from collections.abc import Iterator
from typing import Any

from roundproof_analysis.rule_diffs import Change, changes_between
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls


def control_changes(old: Controls | None, new: Controls) -> list[Change]:
    """The order of a list means nothing, and an empty table differs from an absent one."""
    return changes_between(_settings(old) if old else {}, _settings(new))


def warnings_of(controls: Controls, rules: Rules | None) -> Iterator[str]:
    if (count := sum("controls_published" in each.may for each in controls.officers)) < 3:
        yield (
            f"Only {count} officers may sign controls. If one key is lost, they can never be "
            "changed again. Name three or more."
        )
    yield from _about_tables(controls)
    if controls.hold_from is None:
        yield "There is no hold_from, so no win or refund is too large to be paid at once."
    elif rules and (codes := [code for code in rules.currencies if code not in controls.hold_from]):
        yield (
            f"The rules have {', '.join(codes)} and hold_from has no threshold for them, so every "
            "win and refund in those currencies will be held."
        )


def _about_tables(controls: Controls) -> Iterator[str]:
    if controls.table_keys is None:
        which = f"Table {', '.join(controls.tables)} has no key" if controls.tables else ""
        yield f"{which or 'No table has a key'}, so whoever can publish events can close a round."
    elif controls.tables is None:
        yield "Rounds may open at any table, and at one without a key only two officers can close."
    elif keyless := [each for each in controls.tables if each not in controls.table_keys]:
        yield f"Table {', '.join(keyless)} has no key, so only two officers can close its rounds."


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
