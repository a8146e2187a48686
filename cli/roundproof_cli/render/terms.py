"""How new rules or controls differ from those that they would replace."""

from collections.abc import Iterator

from roundproof_cli.render.controls import change_lines, warning_lines
from roundproof_cli.render.rules import difference_lines
from roundproof_services.amendments.amendments import Trial
from roundproof_services.amendments.pits import replaces_other_rules


def new_terms_lines(trial: Trial) -> Iterator[str]:
    event = trial.recorded.event
    rules = trial.rule_set_before.rules if trial.rule_set_before else None
    controls = trial.controls_before.controls if trial.controls_before else None
    if event.type == "rules_published":
        which = "has no rules yet, so these start it." if rules is None else "would change so:"
        yield f"Pit {event.pit} {which}"
        yield from difference_lines(rules, event.rules, controls)
        if replaces_other_rules(event.id, trial.rule_set_before):
            yield "WARNING: the rules have changed since this was requested, and it undoes that."
    elif event.type == "controls_published":
        if not controls:
            yield (
                f"These are the first controls of pit {event.pit}. They can never be taken off, "
                "and release 1 cannot read a ledger that has them: upgrade every reader first."
            )
        yield from change_lines(controls, event.controls, rules)
        yield from warning_lines(event.controls, rules)
