"""A rule set's settings as people say them: in money, percentages and words."""

from collections.abc import Iterator
from typing import NamedTuple

from roundproof_analysis.rule_diffs import rule_changes
from roundproof_analysis.rule_toml import as_money
from roundproof_replay.wording import Words
from roundproof_schemas.display import major_units
from roundproof_schemas.rules import Rules

_PAY_TABLES = {
    "bonus.pays": "bonus",
    "progressive.p1_bp": "hand",
    "progressive.p2": "hand",
    "progressive.p3": "hand",
}
_CHOICES = {"ante_pays_from": "hand", "tie": "rule_value", "no_funds_at_river": "rule_value"}


class Setting(NamedTuple):
    """A value is None where the setting is absent."""

    group: str
    name: str
    before: str | None
    after: str | None


def rules_in_words(old: Rules | None, new: Rules, say: Words) -> Iterator[Setting]:
    """What differs. With no `old`, that is everything."""
    for path, before, after in rule_changes(old, new):
        earlier = rule_value(old, path, before, say) if old else None
        yield Setting(*rule_name(path, say), earlier, rule_value(new, path, after, say))
        if path == "progressive.seed" and old is None and new.progressive.ceiling is None:
            yield Setting(
                *rule_name("progressive.ceiling", say), None, say("rule_value.no_ceiling")
            )


def rule_name(path: str, say: Words) -> tuple[str, str]:
    """Its group's name, and its own. Only the last part of a path cannot hold a dot."""
    within, _, last = path.rpartition(".")
    group, _, which = within.partition(".")
    if lines := _PAY_TABLES.get(within):
        return say(f"rule_group.{which}"), say(f"{lines}.{last}")
    return say(f"rule_group.{group or 'game'}", table=which), say(f"rule.{last}", currency=which)


def rule_value(rules: Rules, path: str, value: object, say: Words) -> str | None:
    if value is None:
        return say("rule_value.no_ceiling") if path == "progressive.ceiling" else None
    if isinstance(value, bool):
        return say("rule_value.yes" if value else "rule_value.no")
    if path in _CHOICES:
        return say(f"{_CHOICES[path]}.{value}")
    if path.startswith("bonus.pays."):
        return say("rule_value.odds", odds=value)
    if path.startswith("currencies.") and path.endswith(".multiplier"):
        return say("rule_value.rate", rate=value, base=rules.base_currency)
    if isinstance(value, int) and path.startswith("progressive.") and "_bp" in path:
        return f"{major_units(value, 2).rstrip('0').rstrip('.')}%"
    return as_money(rules, path, value) or str(value)
