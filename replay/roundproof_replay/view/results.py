"""Which rule decided each bet, and what a round has come to for one player."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import to_builtins

from roundproof_engine.payouts import fixed_prize
from roundproof_engine.poker.showdown import Showdown
from roundproof_engine.round import Hold, Player
from roundproof_schemas.entries import RevisionEntry
from roundproof_schemas.instructions import Instruction, Line
from roundproof_schemas.rules import Rules
from roundproof_schemas.views import LineResult, Totals, Why


def result_of(
    rules: Rules, revision: RevisionEntry, player: Player, seat: Showdown | None, line: Line
) -> LineResult:
    """`seat` is None after a void."""
    why = _why(rules, revision, player, seat, line) if seat else "void"
    return LineResult(**to_builtins(line), why=why)


def totals_of(
    player: Player | None, instructions: Iterable[Instruction], holds: Iterable[Hold]
) -> dict[str, Totals]:
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    if player:
        sums[player.currency]["staked"] = sum(stake for stake, _ in player.bets.values())
    for each in instructions:
        sums[each.currency].update(paid=each.amount, staked=each.staked * (each.kind == "refund"))
    for hold in holds:
        sums[hold.currency]["forfeited" if hold.resolution else "withheld"] += hold.withheld
    names = "staked", "paid", "withheld", "forfeited"
    return {
        code: Totals(**{name: its[name] for name in names}, net=its["paid"] - its["staked"])
        for code, its in sums.items()
    }


def _why(rules: Rules, revision: RevisionEntry, player: Player, seat: Showdown, line: Line) -> Why:
    is_lost = line.outcome == "lose"
    if line.bet == "progressive":
        if is_lost:
            return "progressive_folded" if player.folded else "progressive_loses"
        if line.from_meter is None or seat.p1 is None:
            return "p3" if (line.prize or "").startswith("p3") else "p2"
        fixed, _ = fixed_prize(rules.progressive, seat, folded=False)
        return "p1_topped_up" if fixed > revision.awards[seat.p1].share else "p1"
    if player.folded and not (line.bet == "bonus" and rules.bonus.survives_fold):
        return "folded"
    if line.bet == "bonus":
        return "bonus_loses" if is_lost else "bonus_wins"
    if line.outcome == "push":
        return "tie" if seat.streets == "push" else "ante_pushes"
    return "dealer_wins" if is_lost else "ante_wins" if line.bet == "ante" else "street_wins"
