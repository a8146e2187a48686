"""Publishing whole rules to one pit, or new rates to any number."""

from pathlib import Path
from typing import Any, NamedTuple

from roundproof_cli.approval import carry_out
from roundproof_cli.render.terminal import show
from roundproof_ledger.files.rates import Rates
from roundproof_ledger.store.search.index import CASE
from roundproof_schemas.errors import BadInput
from roundproof_schemas.rules import Rules
from roundproof_services.amendments.amendments import Amendments, Route, amendments_at
from roundproof_services.amendments.pits import (
    Terms,
    amending_pit,
    case_for,
    no_such_pit,
    pits_with_rules,
)
from roundproof_services.amendments.rates import (
    RateAmendments,
    check_one_base,
    notes_on,
    with_rates,
)


class Publication(NamedTuple):
    route: Route
    approval: dict[str, Any]
    case: str | None
    yes: bool
    out: Path | None

    def of_rules(self, rules: Rules, pit: str | None) -> None:
        with amending_pit(self.route, pit, may_start=True) as (amendments, terms):
            say_if_new(self.route, amendments, terms)
            self._publish(amendments, [(terms, rules)])

    def of_rates(self, rates: Rates, pit: str | None) -> None:
        with amendments_at(self.route, pit) as amendments:
            store, changes = amendments.store, []
            chosen = [each for each in pits_with_rules(store) if pit in (None, each.pit)]
            check_one_base(each.rules for each in chosen if each.rules)
            for terms in chosen:
                if terms.rules:
                    changes.append((terms, with_rates(terms.pit, terms.rules, rates)))
                    for note in notes_on(terms.pit, terms.rules, rates):
                        show(note)
            if not changes:
                raise BadInput(no_such_pit(self.route, store, pit) if pit else "No pit has rules.")
            self._publish(RateAmendments(store, self.route), changes)

    def _publish(self, amendments: Amendments, changes: list[tuple[Terms, Rules]]) -> None:
        tried = []
        for (pit, current, _), rules in changes:
            fields = {"type": "rules_published", "rules": rules.model_dump()} | self.approval
            case = case_for(fields, current) if self.case is None else self.case
            if (
                current
                and current.rules == rules
                and not amendments.store.case_entries(pit, CASE + case)
            ):
                show(f"Pit {pit} has had these rules since entry {current.seq}: nothing to do.")
            else:
                tried.append(amendments.try_out(case, fields | {"pit": pit}))
        carry_out(amendments, tried, self.yes, self.out)


def say_if_new(route: Route, amendments: Amendments, terms: Terms) -> None:
    if terms.is_new:
        show(f"{no_such_pit(route, amendments.store, terms.pit)} This would start it.")
