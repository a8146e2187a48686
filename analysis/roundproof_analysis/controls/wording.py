"""The settings of controls as people say them."""

from collections.abc import Iterable

from roundproof_analysis.rule_diffs import Change
from roundproof_analysis.rule_wording import Setting
from roundproof_replay.wording import Words
from roundproof_schemas.rules import Rules


def controls_in_words(changes: Iterable[Change], rules: Rules | None, say: Words) -> list[Setting]:
    return [
        Setting(
            *control_name(path, say), *(control_value(rules, path, each, say) for each in values)
        )
        for path, *values in changes
    ]


def control_name(path: str, say: Words) -> tuple[str, str]:
    """Its group's name, and its own."""
    group, _, which = path.partition(".")
    if group == "officers":
        name, _, part = which.rpartition(".")
        return say("control.officers"), say(f"control.officer_{part}", name=name)
    if which:
        return say(f"control.{group}"), which
    return say("control.play"), say(f"control.{path.replace(' ', '_')}")


def control_value(rules: Rules | None, path: str, value: object, say: Words) -> str | None:
    group, _, which = path.partition(".")
    if isinstance(value, bool):
        return say("rule_value.yes" if value else "rule_value.no")
    if isinstance(value, int):
        currency = rules.currencies.get(which) if rules else None
        return say.money(value, which, currency.decimals if currency else None)
    if isinstance(value, list):
        items = [say(f"may_sign.{each}") for each in value] if group == "officers" else value
        return say("signed.separator").join(items) if items else say("control.none")
    if value is None:
        return None
    return str(value) if which else say("control.any")
