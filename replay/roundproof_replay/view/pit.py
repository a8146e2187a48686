"""A pit's view: what may be staked, and what the jackpot would pay."""

from msgspec.structs import asdict

from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.jackpot import SCALE, Jackpot, after_close
from roundproof_engine.payouts import fixed_prize
from roundproof_engine.poker.showdown import Showdown, progressive_lines
from roundproof_engine.rule_set import RuleSet
from roundproof_ledger.codec import jackpot_in
from roundproof_ledger.pit_state import PitState
from roundproof_replay.view.round import VIEW_VERSION
from roundproof_replay.view.table import limits_of
from roundproof_schemas.meters import Figures
from roundproof_schemas.rules import HANDS, P1Hand
from roundproof_schemas.views import PitView, StakeLimits, Ticker


def pit_view(state: PitState, rule_set: RuleSet | None, controls: ControlSet | None) -> PitView:
    def stakes_at(table: str) -> dict[str, StakeLimits]:
        return limits_of(rule_set.rules, rule_set.stakes_at(table)) if rule_set else {}

    figures = state.jackpot
    return PitView(
        v=VIEW_VERSION,
        pit=state.pit,
        as_of=state.size,
        rules=rule_set.rules if rule_set else None,
        origin=controls.origin if controls else None,
        progressive_open=controls is None or controls.controls.progressive_open,
        jackpot=Figures(**asdict(figures)) if figures else None,
        ticker=ticker_of(rule_set, jackpot_in(figures)) if rule_set and figures else {},
        stakes=stakes_at(""),  # No table has this name.
        table_stakes={each: stakes_at(each) for each in rule_set.rules.table_limits}
        if rule_set
        else {},
        open_rounds=state.open_rounds,
    )


def ticker_of(rule_set: RuleSet, jackpot: Jackpot) -> dict[str, Ticker]:
    tables = rule_set.rules.progressive
    p1 = [line for line in reversed(HANDS) if line in tables.p1_bp]
    prizes = {f"p1:{line}": _p1_prize(rule_set, jackpot, line) for line in p1}
    for name, table in ("p2", tables.p2), ("p3", tables.p3):
        strongest_first = sorted(table, key=HANDS.index, reverse=True)
        prizes |= {f"{name}:{hand}": table[hand] for hand in strongest_first}
    return {
        code: Ticker(
            decimals=currency.decimals,
            meter=rule_set.converted(jackpot.meter // SCALE, code),
            prizes={line: rule_set.converted(prize, code) for line, prize in prizes.items()},
        )
        for code, currency in rule_set.rules.currencies.items()
    }


def _p1_prize(rule_set: RuleSet, jackpot: Jackpot, line: P1Hand) -> int:
    """The winner's own stake feeds the meter first, and the house makes up a share under P2."""
    rules = rule_set.rules
    _, awards = after_close(jackpot, rule_set.bounds, rules.progressive, 1, {line: 1})
    hand = "royal_flush" if line == "royal_flush_on_flop" else line
    _, p2, _ = progressive_lines(rules, hand, "high_card", on_flop=False)
    fixed, _ = fixed_prize(rules.progressive, Showdown("win", "win", None, p2=p2), folded=False)
    return max(awards[line].share, fixed)
