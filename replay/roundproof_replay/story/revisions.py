"""One revision explained: each hand, the rule that paid each bet, and its arithmetic."""

from dataclasses import dataclass
from datetime import datetime

from msgspec import structs

from roundproof_engine.payouts import fixed_prize
from roundproof_engine.poker.showdown import showdown
from roundproof_engine.round import Player, PlayerKey, Round
from roundproof_replay.view.round import RoundViewer
from roundproof_replay.view.table import board_of, hand_at
from roundproof_replay.wording import Words
from roundproof_schemas.display import figure, major_units, money
from roundproof_schemas.entries import RevisionEntry
from roundproof_schemas.events import Place
from roundproof_schemas.instructions import Instruction
from roundproof_schemas.views import LineResult


@dataclass(slots=True)
class Hand:
    place: Place
    name: str
    cards: tuple[str, ...]
    best: list[str]
    kind: str


@dataclass(slots=True)
class BetStory:
    bet: str
    debit: str
    stake: str
    outcome: str
    why: str
    arithmetic: str


@dataclass(slots=True)
class Payout:
    player: PlayerKey
    seat: int
    bets: list[BetStory]
    totals: str
    instruction: str
    instruction_id: str


@dataclass(slots=True)
class RevisionStory:
    title: str
    seq: int
    at: datetime
    signed: str | None
    """Who approved the amendment, or signed the cards of the close."""
    board: list[str]
    hands: list[Hand]
    payouts: list[Payout]
    jackpot: list[tuple[str, str, str]]
    """Each figure's name, before and after."""
    jackpot_notes: list[str]


def name_of(player: PlayerKey) -> str:
    return "/".join(player)


def explain_revision(
    viewer: RoundViewer,
    at: datetime,
    revision: RevisionEntry,
    instructions: list[Instruction],
    signed: str | None,
    say: Words,
) -> RevisionStory:
    round = viewer.state.round
    base = round.rule_set.rules.base_currency
    unit = base, round.rule_set.rules.currencies[base].decimals
    payouts = [_payout(viewer, revision, instruction, say) for instruction in instructions]
    places: list[Place] = ["dealer", *sorted({payout.seat for payout in payouts})]
    awards = [
        say(
            "revision.award",
            hand=say(f"hand.{line}"),
            percent=major_units(round.rule_set.rules.progressive.p1_bp[line], 2).removesuffix(
                ".00"
            ),
            meter=figure(award.meter, *unit),
            winners=award.winners,
            share=money(award.share, *unit),
        )
        for line, award in revision.awards.items()
    ]
    return RevisionStory(
        title=say(f"revision.{revision.action}", number=revision.revision),
        seq=revision.seq,
        at=at,
        signed=signed,
        board=board_of(round) if round.status == "closed" else [],
        hands=[
            _hand(round, place, say)
            for place in places
            if place in round.cards and round.status == "closed"
        ],
        payouts=payouts,
        jackpot=[
            (
                say(f"figure.{name}"),
                figure(before, *unit),
                figure(getattr(revision.after, name), *unit),
            )
            for name, before in structs.asdict(revision.before).items()
        ],
        jackpot_notes=[say("revision.contributions", count=revision.progressive_bets), *awards],
    )


def _amount(round: Round, amount: int, currency: str) -> str:
    known = round.rule_set.rules.currencies.get(currency)
    return money(amount, currency, known.decimals if known else None)


def _hand(round: Round, place: Place, say: Words) -> Hand:
    name = say("place.dealer") if place == "dealer" else say("place.seat", seat=place)
    if "river" in round.cards and (best := hand_at(round, place)):
        return Hand(place, name, round.cards[place], best.best_five, say(f"hand.{best.kind}"))
    return Hand(place, name, round.cards[place], [], "")


def _payout(
    viewer: RoundViewer, revision: RevisionEntry, instruction: Instruction, say: Words
) -> Payout:
    round, key = viewer.state.round, (instruction.operator, instruction.player)
    player = round.players[key]
    amounts = {name: getattr(instruction, name) for name in ("staked", "returned")}
    amounts["withheld"] = withheld = instruction.withheld or 0
    amounts["before"] = instruction.returned - withheld - instruction.amount
    totals = (
        "revision.payout" + "_held" * bool(instruction.hold) + "_again" * (revision.revision > 1)
    )
    shown = {name: _amount(round, value, player.currency) for name, value in amounts.items()}
    effect = "revision.takes_back" if instruction.amount < 0 else "revision.instruction"
    size = _amount(round, abs(instruction.amount), player.currency)
    bets = [
        BetStory(
            say(f"bet.{line.bet}"),
            line.debit,
            _amount(round, line.stake, player.currency),
            line.outcome,
            *_reasoning(round, revision, player, line, say),
        )
        for line in viewer.results_of(key)
    ]
    return Payout(
        key,
        player.seat,
        bets,
        say(totals, **shown),
        say(effect, seq=instruction.seq, operator=key[0], amount=size),
        instruction.id,
    )


def _reasoning(
    round: Round, revision: RevisionEntry, player: Player, line: LineResult, say: Words
) -> tuple[str, str]:
    """The rule that decided a bet, and the sum that gives its return."""
    rules, prize = round.rule_set.rules, line.prize or ""
    stake, returned = (
        _amount(round, amount, player.currency) for amount in (line.stake, line.returned)
    )
    facts: dict[str, object] = {"needed": say(f"hand.{rules.ante_pays_from}")}
    odds, with_stake = line.returned // line.stake - 1, f" + {say('why.stake', stake=stake)}"
    if line.outcome != "win":
        arithmetic = returned
    elif line.bet == "progressive":
        facts["hand"] = say(f"hand.{prize.partition(':')[2]}")
        won = _prize(round, revision, player, line)
        arithmetic = f"{won}{with_stake * rules.progressive.stake_returned} = {returned}"
    else:
        facts |= {"odds": odds, "line": say(f"bonus.{prize}")} if prize else {}
        arithmetic = f"{stake} x {odds}{with_stake} = {returned}"
    return say(f"why.{line.why}", **facts), arithmetic


def _prize(round: Round, revision: RevisionEntry, player: Player, line: LineResult) -> str:
    """With its conversion from the base currency."""
    rules = round.rule_set.rules
    seat = showdown(rules, round.cards, player.seat)
    prize, _ = fixed_prize(rules.progressive, seat, folded=player.folded)
    if line.why == "p1" and seat.p1:
        prize = revision.awards[seat.p1].share
    text = _amount(round, prize, rules.base_currency)
    if player.currency == rules.base_currency:
        return text
    converted = _amount(round, round.rule_set.converted(prize, player.currency), player.currency)
    return f"{converted} ({text} x {rules.currencies[player.currency].multiplier})"
