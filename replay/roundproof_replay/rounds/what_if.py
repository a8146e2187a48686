"""What other rules would have paid. Nothing here is money that moved.

The bets, choices and cards stand as they were accepted, and each round starts from the jackpot
that it really found. So a what-if does not follow a changed meter from round to round.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from roundproof_engine import refusals
from roundproof_engine.apply import StatedPosition, start_from
from roundproof_engine.round import FirstClose
from roundproof_engine.rule_set import RuleSet
from roundproof_ledger.engines import ENGINES
from roundproof_ledger.recorded import RecordedRound, RuleSets
from roundproof_replay.rounds.record import RoundRecord
from roundproof_schemas.errors import BadInput
from roundproof_schemas.rules import Rules


@dataclass(frozen=True, slots=True)
class WouldPay:
    """One player of one closed round. Amounts are totals returned, in minor units."""

    pit: str
    round: str
    operator: str
    player: str
    currency: str
    decimals: int
    paid: int
    would_pay: int | None
    """None where the other rules need cards that were never dealt."""
    bets: dict[str, tuple[int, int]]
    """Per bet: what it returned, and what it would have."""
    withheld: int
    """The part of `paid` that is held or was forfeited, and so is in no wallet."""

    @property
    def difference(self) -> int:
        return 0 if self.would_pay is None else self.would_pay - self.paid


def what_if(record: RoundRecord, rules: Rules) -> Iterator[WouldPay]:
    """Of a verified round. One that is open or voided pays the same under any rules."""
    real = _taken_in(record, record.rule_sets).round
    if real.status != "closed" or real.first_close is None:
        return
    _check_currencies(real.rule_set.rules, rules, {each.currency for each in real.players.values()})
    other, (jackpot, bounds) = RuleSet(rules, 0), real.first_close
    if other.bounds != real.rule_set.bounds:
        bounds = other.bounds
    state = _taken_in(record, lambda _: other)
    round, first_close = state.round, FirstClose(jackpot, bounds)
    start_from(state.pit, round, StatedPosition(other, jackpot, first_close=first_close))
    engine = next(each.entry.engine for each in reversed(record.events) if each.revision)
    lines = ENGINES[engine].settle(state.pit, round, round.cards).lines
    paid = {
        (each.operator, each.player): each.lines
        for recorded in record.events
        for each in recorded.instructions
        if each.revision
    }
    for key, player in real.players.items():
        pairs = zip(paid[key], lines[key], strict=True)
        bets: dict[str, tuple[int, int]] = {
            was.bet: (was.returned, now.returned) for was, now in pairs
        }
        is_known = refusals.cards_needed(rules, [round.players[key]]) <= round.cards.keys()
        total = sum(now for _, now in bets.values()) if is_known else None
        unit = player.currency, rules.currencies[player.currency].decimals
        withheld = real.holds[player.hold].withheld if player.hold else 0
        yield WouldPay(
            record.pit, record.round, *key, *unit, player.returned, total, bets, withheld
        )


def _taken_in(record: RoundRecord, rule_sets: RuleSets) -> RecordedRound:
    state = RecordedRound(record.pit, record.round, rule_sets)
    for recorded in record.events:
        state.take(recorded)
    return state


def _check_currencies(real: Rules, other: Rules, used: set[str]) -> None:
    if other.base_currency != real.base_currency:
        raise BadInput(f"The other rules must keep the base currency, {real.base_currency}.")
    for code in sorted(used | {real.base_currency}):
        decimals = real.currencies[code].decimals
        if code not in other.currencies or other.currencies[code].decimals != decimals:
            raise BadInput(f"The other rules must have {code}, with {decimals} decimals.")
