"""Money, as a round's story shows it."""

from roundproof_ledger.recorded import RecordedRound
from roundproof_replay.wording import Words


def amount_in(state: RecordedRound, amount: int, currency: str, say: Words) -> str:
    """A round that was never opened has no rules of its own, so the pit's give the decimals."""
    rule_set = state.pit.rule_set if state.round.status == "unopened" else state.round.rule_set
    known = rule_set and rule_set.rules.currencies.get(currency)
    return say.money(amount, currency, known.decimals if known else None)


def effect_of(amount: int, size: str, say: Words) -> str:
    """What an instruction does to a wallet. `size` is the amount as money, without its sign."""
    phrase = "adds" if amount > 0 else "takes_back" if amount else "nothing"
    return say(f"statement.{phrase}", amount=size)
