"""New exchange rates for pits, with nothing else in their rules changed."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from pydantic import ValidationError

from roundproof_ledger.files.rates import Rates
from roundproof_replay.view.live import LivePit
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_schemas.rules import Rules
from roundproof_schemas.validation_errors import about_field
from roundproof_services.amendments.amendments import Amendments, Answer, Trial


class RateAmendments(Amendments):
    """New rates go out as whole rules, which would undo any published while the question waited."""

    def record(self, tried: list[Trial]) -> list[Answer]:
        place, prefix = self._route.place, self._route.prefix
        if isinstance(place, str):  # A file has been locked all along.
            for trial in tried:
                with LivePit(trial.pit.id, kafka=place, prefix=prefix) as pit:
                    if trial.rule_set_before and pit.view().rules != trial.rule_set_before.rules:
                        raise Unfinished(
                            f"The rules of pit {trial.pit.id} have changed since they were read, "
                            "so nothing was sent. Run the command again."
                        )
        return super().record(tried)


def with_rates(pit: str, rules: Rules, rates: Rates) -> Rules:
    """A rate for a currency that the rules lack is left out: only new rules can add one."""
    base = rules.base_currency
    if rates.base not in (None, base) or Decimal(rates.multipliers.get(base, 1)) != 1:
        raise BadInput(f"Those rates are not per unit of {base}, the base currency of pit {pit}.")
    if not rates.multipliers.keys() & rules.currencies.keys() - {base}:
        others = ", ".join(code for code in rules.currencies if code != base)
        if others:
            raise BadInput(f"The file has no rate for any currency of pit {pit}: {others}.")
    fields = rules.model_dump()
    for code, currency in fields["currencies"].items():
        if Decimal(new := rates.multipliers.get(code, 0)) not in (
            0,
            Decimal(currency["multiplier"]),
        ):
            currency["multiplier"] = new
    try:
        return Rules.model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        raise BadInput(
            f"Pit {pit} cannot have those rates: {about_field(first, first['loc'])}."
        ) from None


def check_one_base(rules: Iterable[Rules]) -> None:
    """A rate per dollar is close enough to one per euro to pass without a warning."""
    if len(bases := sorted({each.base_currency for each in rules})) > 1:
        raise BadInput(
            f"The pits have different base currencies ({', '.join(bases)}), so one file cannot "
            "serve them all. Name each with --pit."
        )


def notes_on(pit: str, rules: Rules, rates: Rates) -> Iterator[str]:
    known, given = rules.currencies.keys() - {rules.base_currency}, rates.multipliers.keys()
    if kept := sorted(known - given):
        yield f"Pit {pit} keeps its rate for {', '.join(kept)}, which the file does not give."
    if unused := sorted(given - rules.currencies.keys()):
        more = f" and {len(unused) - 5} more" * (len(unused) > 5)
        yield f"Pit {pit} has no {', '.join(unused[:5])}{more}, so those rates are not used."
