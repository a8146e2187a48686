"""One revision explained: each hand, the rule that paid each bet, and its arithmetic."""

from dataclasses import dataclass
from datetime import datetime

from msgspec import structs

from roundproof_engine.payouts import fixed_prize
from roundproof_engine.poker.hands import best_five, kind_of, strength
from roundproof_engine.poker.showdown import showdown
from roundproof_engine.round import Player, PlayerKey, Round
from roundproof_replay.wording import Words
from roundproof_schemas.display import figure, major_units, money
from roundproof_schemas.entries import RevisionEntry
from roundproof_schemas.events import STREETS, Place
from roundproof_schemas.instructions import Instruction, Line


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
    round: Round,
    at: datetime,
    revision: RevisionEntry,
    instructions: list[Instruction],
    signed: str | None,
    say: Words,
) -> RevisionStory:
    base = round.rule_set.rules.base_currency
    unit = base, round.rule_set.rules.currencies[base].decimals
    payouts = [_payout(round, revision, instruction, say) for instruction in instructions]
    board = [card for street in STREETS for card in round.cards.get(street, ())]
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
        board=board if round.status == "closed" else [],
        hands=[
            _hand(round, place, board, say)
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


def _hand(round: Round, place: Place, board: list[str], say: Words) -> Hand:
    name = say("place.dealer") if place == "dealer" else say("place.seat", seat=place)
    seven = [*round.cards[place], *board]
    if len(seven) < 7:
        return Hand(place, name, round.cards[place], [], "")
    kind = say(f"hand.{kind_of(strength(seven))}")
    return Hand(place, name, round.cards[place], best_five(seven), kind)


def _payout(round: Round, revision: RevisionEntry, instruction: Instruction, say: Words) -> Payout:
    key = instruction.operator, instruction.player
    player = round.players[key]
    amounts = {name: getattr(instruction, name) for name in ("staked", "returned", "amount")}
    amounts["withheld"] = withheld = instruction.withheld or 0
    amounts["before"] = instruction.returned - withheld - instruction.amount
    totals = (
        "revision.payout" + "_held" * bool(instruction.hold) + "_again" * (revision.revision > 1)
    )
    shown = {name: _amount(round, value, player.currency) for name, value in amounts.items()}
    bets = [
        BetStory(
            say(f"bet.{line.bet}"),
            line.debit,
            _amount(round, line.stake, player.currency),
            line.outcome,
            *_reasoning(round, revision, player, line, say),
        )
        for line in instruction.lines
    ]
    return Payout(
        key,
        player.seat,
        bets,
        say(totals, **shown),
        say("revision.instruction", seq=instruction.seq, operator=key[0], **shown),
        instruction.id,
    )


def _reasoning(
    round: Round, revision: RevisionEntry, player: Player, line: Line, say: Words
) -> tuple[str, str]:
    """The rule that decided a bet, and the sum that gives its return."""
    rules, bet, outcome = round.rule_set.rules, line.bet, line.outcome
    stake, returned = (
        _amount(round, amount, player.currency) for amount in (line.stake, line.returned)
    )
    if outcome == "lose":
        lost = f"{bet}_loses" if bet in ("bonus", "progressive") else "dealer_wins"
        if player.folded and not (bet == "bonus" and rules.bonus.survives_fold):
            lost = "progressive_folded" if bet == "progressive" else "folded"
        return say(f"why.{lost}"), returned
    if outcome == "void":
        return say("why.void"), returned
    if bet == "progressive":
        why, prize = _prize(round, revision, player, line.prize or "", say)
        with_stake = f" + {say('why.stake', stake=stake)}" * rules.progressive.stake_returned
        return why, f"{prize}{with_stake} = {returned}"
    needed = say(f"hand.{rules.ante_pays_from}")
    if outcome == "push":
        is_tie = showdown(rules, round.cards, player.seat).streets == "push"
        return say("why.tie" if is_tie else "why.ante_pushes", needed=needed), returned
    odds, why = 1, say("why.ante_wins" if bet == "ante" else "why.street_wins", needed=needed)
    if bet == "bonus":
        odds = line.returned // line.stake - 1
        why = say("why.bonus_wins", odds=odds, line=say(f"bonus.{line.prize}"))
    return why, f"{stake} x {odds} + {say('why.stake', stake=stake)} = {returned}"


def _prize(
    round: Round, revision: RevisionEntry, player: Player, name: str, say: Words
) -> tuple[str, str]:
    rules = round.rule_set.rules
    table, _, hand = name.partition(":")
    seat = showdown(rules, round.cards, player.seat)
    prize, _ = fixed_prize(rules.progressive, seat, folded=player.folded)
    if table == "p1" and seat.p1:
        share = revision.awards[seat.p1].share
        table, prize = "p1_topped_up" if prize > share else "p1", max(prize, share)
    text = _amount(round, prize, rules.base_currency)
    if player.currency != rules.base_currency:
        converted = _amount(
            round, round.rule_set.converted(prize, player.currency), player.currency
        )
        text = f"{converted} ({text} x {rules.currencies[player.currency].multiplier})"
    return say(f"why.{table}", hand=say(f"hand.{hand}")), text
