"""Money, as a round's story shows it."""

from roundproof_ledger.recorded import RecordedRound
from roundproof_schemas.display import money


def amount_in(state: RecordedRound, amount: int, currency: str) -> str:
    """A round that was never opened has no rules of its own, so the pit's give the decimals."""
    rule_set = state.pit.rule_set if state.round.status == "unopened" else state.round.rule_set
    known = rule_set and rule_set.rules.currencies.get(currency)
    return money(amount, currency, known.decimals if known else None)
