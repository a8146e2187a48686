"""A round and a pit as programs see them. Amounts are in minor units of the currency named."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import PlainSerializer

from roundproof_schemas.events import Bet, Destination
from roundproof_schemas.fields import Tolerant, utc_text
from roundproof_schemas.meters import Figures
from roundproof_schemas.rules import Hand, Rules
from roundproof_schemas.verdicts import Code
from roundproof_schemas.wallet import Instruction, InstructionLine

Window = Literal["betting", "flop", "turn", "river"]
Out = Literal["fold", "timeout", "no_funds"]
Why = Literal[
    "ante_wins",
    "street_wins",
    "ante_pushes",
    "tie",
    "dealer_wins",
    "folded",
    "bonus_wins",
    "bonus_loses",
    "p1",
    "p1_topped_up",
    "p2",
    "p3",
    "progressive_loses",
    "progressive_folded",
    "void",
]


class StakeLimits(Tolerant):
    """What may be staked at one table, in one currency."""

    decimals: int
    ante_min: int
    ante_max: int
    bonus_min: int
    bonus_max: int
    progressive: int
    """The one allowed stake."""


class PlaceView(Tolerant):
    """As in `cards_dealt`."""

    to: Destination
    seat: int | None
    cards: list[str]
    """Empty where they are still to be dealt."""


class BestHand(Tolerant):
    kind: Hand
    best_five: list[str]
    """In the order in which a dealer would show them."""


class PlacedBet(Tolerant):
    bet: Bet
    stake: int
    debit: str


class RefusedBet(PlacedBet):
    """It was debited, and has a refund among the instructions."""

    currency: str
    code: Code


class Choice(Tolerant):
    """A bet that would be accepted now. Only the Bonus has a range of stakes."""

    bet: Bet
    min: int
    max: int
    otherwise: Literal["fold", "check"] | None
    """The action that turns it down, which is also what silence does. None for a side bet."""


class LineResult(InstructionLine):
    why: Why


class Totals(Tolerant):
    """In one currency. `net` is what the round has done to the balance: `paid` less `staked`."""

    staked: int
    """Every debit, refused ones too."""
    paid: int
    """The sum of the instructions' amounts."""
    withheld: int
    forfeited: int
    net: int


class PlayerView(Tolerant):
    operator: str
    player: str
    seat: int | None
    currency: str | None
    """With `seat`, null for someone who has only a refund or an adjustment."""
    bets: list[PlacedBet]
    refused: list[RefusedBet]
    choices: list[Choice]
    out: Out | None
    """Why they folded, if they did."""
    hand: BestHand | None
    """On the cards so far, from the flop on."""
    results: list[LineResult]
    """Of the latest revision."""
    instructions: list[Instruction]
    totals: dict[str, Totals]
    """By currency."""


class RoundView(Tolerant):
    v: int
    pit: str
    round: str
    as_of: int
    """The last entry of the pit's ledger that this takes account of."""
    status: Literal["unopened", "open", "closed", "voided"]
    revision: int
    table: str | None
    opened_at: Annotated[datetime, PlainSerializer(utc_text, when_used="json")] | None
    rules: int | None
    """The `seq` of the rules under which it opened."""
    window: Window | None
    """Which bets are being taken. `betting_closed`, and then each street's cards, end one."""
    stakes: dict[str, StakeLimits]
    """By currency, under the round's own rules."""
    cards: list[PlaceView]
    to_deal: list[PlaceView]
    """What must still be dealt, in order, for the players who are in now."""
    seen_twice: list[str]
    """Mis-scans, which must be corrected before it can close."""
    can_close: bool
    dealer_hand: BestHand | None
    players: list[PlayerView]
    """Those with an ante come first, in the order of their antes."""


class Ticker(Tolerant):
    """The jackpot in one currency."""

    decimals: int
    meter: int
    prizes: dict[str, int]
    """By line, such as `p2:full_house`: what its only winner would get now, beside their stake."""


class PitView(Tolerant):
    v: int
    pit: str
    as_of: int
    rules: Rules | None
    """For rounds that open now. Until there are any, the fields that follow from them are empty."""
    origin: str | None
    """What a close must be signed for, if the pit has controls."""
    progressive_open: bool
    jackpot: Figures | None
    ticker: dict[str, Ticker]
    """By currency."""
    stakes: dict[str, StakeLimits]
    """By currency, at any table that is not in `table_stakes`."""
    table_stakes: dict[str, dict[str, StakeLimits]]
    open_rounds: list[str]
    """Oldest first."""

    def stakes_at(self, table: str) -> dict[str, StakeLimits]:
        """By currency, for a round that opens now."""
        return self.table_stakes.get(table, self.stakes)
