"""The answer to a dispute: what a player staked, what reached their wallet, and by which steps."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from roundproof_engine.round import PlayerKey
from roundproof_ledger.recorded import RecordedRound
from roundproof_replay.story.amounts import amount_in, effect_of
from roundproof_replay.wording import Words
from roundproof_schemas.events import Approval, Event
from roundproof_schemas.instructions import Instruction
from roundproof_schemas.verdicts import Code
from roundproof_schemas.views import PlayerView

TOTALS = "staked", "paid", "withheld", "forfeited", "net"


class InstructionStory(NamedTuple):
    at: datetime
    kind: str
    effect: str
    why: str
    case: str | None
    id: str


class UnsettledBet(NamedTuple):
    """One that no revision explains: it was refused, or its round has not ended."""

    bet: str
    stake: str
    debit: str
    is_refused: bool


@dataclass(slots=True)
class Statement:
    player: PlayerKey
    totals: list[dict[str, str]]
    """For each currency, those of `TOTALS` that apply."""
    instructions: list[InstructionStory]
    bets: list[UnsettledBet]


def statement_of(
    state: RecordedRound,
    player: PlayerView,
    instructions: list[InstructionStory],
    say: Words,
    *,
    has_ended: bool,
) -> Statement:
    """Until the round has ended there is no net: it would read as a loss of every stake."""
    always = {"staked", "paid", *["net"] * has_ended}
    totals = [
        {
            name: amount_in(state, getattr(its, name), currency, say)
            for name in TOTALS
            if name in always or (name != "net" and getattr(its, name))
        }
        for currency, its in player.totals.items()
    ]
    placed = [] if player.results else player.bets
    bets = [(each, player.currency or "", False) for each in placed]
    unsettled = [
        UnsettledBet(
            say(f"bet.{bet.bet}"), amount_in(state, bet.stake, currency, say), bet.debit, is_refused
        )
        for bet, currency, is_refused in [
            *bets,
            *((each, each.currency, True) for each in player.refused),
        ]
    ]
    return Statement((player.operator, player.player), totals, instructions, unsettled)


def explain_instruction(
    state: RecordedRound,
    paid: Instruction,
    cause: Event,
    code: Code | None,
    case: str | None,
    say: Words,
) -> InstructionStory:
    """`cause` and `case` are as the reader may see them."""
    why = [say("statement.refusal", why=say(f"code.{code}"))] if code else []
    if paid.withheld:
        phrase = "statement.forfeits" if paid.kind == "forfeit" else "statement.withholds"
        why.append(say(phrase, amount=amount_in(state, paid.withheld, paid.currency, say)))
    if isinstance(cause, Approval):
        why.append(cause.reason)
    effect = effect_of(paid.amount, amount_in(state, abs(paid.amount), paid.currency, say), say)
    kind = say(f"instruction_kind.{paid.kind}")
    return InstructionStory(cause.at, kind, effect, " ".join(why), case, paid.id)
