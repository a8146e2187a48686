"""Everything that can happen in a pit. Game servers publish these, one JSON object per record."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from roundproof_schemas.fields import (
    Amount,
    Card,
    CurrencyCode,
    Id,
    Instant,
    Integer,
    LongText,
    PitId,
    Strict,
)
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls, HeldAmount
from roundproof_schemas.signed.signatures import Signed

Bet = Literal["ante", "bonus", "progressive", "flop", "turn", "river"]
Street = Literal["flop", "turn", "river"]
Destination = Literal["seat", "dealer", "flop", "turn", "river"]
Place = int | Literal["dealer", "flop", "turn", "river"]
"""Where cards lie. A number is a seat."""

BETS: tuple[Bet, ...] = get_args(Bet)
STREETS: tuple[Street, ...] = get_args(Street)
CARDS_PER_DESTINATION = {"seat": 2, "dealer": 2, "flop": 3, "turn": 1, "river": 1}


class BaseEvent(Strict):
    v: Annotated[int, Field(strict=True, ge=1, le=1)]
    id: Id
    pit: PitId
    at: Instant
    """When it happened. Evidence only: order in the log decides, never a clock."""
    meta: dict[str, Any] | None = None
    """Kept, and never interpreted."""


class RoundEvent(BaseEvent):
    round: Id


class PlayerEvent(RoundEvent):
    operator: Id
    player: Id


class Approval(Strict):
    reason: Annotated[LongText, Field(min_length=1)]
    requested_by: Id
    approved_by: Id


class SignedApproval(Signed):
    under: Integer
    """How many controls the pit has accepted. New controls cancel a request on its way."""


class Deal(Strict):
    """Cards for one place."""

    to: Destination
    seat: Integer | None = None
    cards: tuple[Card, ...]

    @property
    def place(self) -> Place:
        return self.seat or 0 if self.to == "seat" else self.to

    @model_validator(mode="after")
    def _fits_its_place(self) -> Self:
        if (self.to == "seat") != (self.seat is not None):
            raise ValueError("seat: should be given when, and only when, `to` is `seat`")
        if len(self.cards) != (count := CARDS_PER_DESTINATION[self.to]):
            raise ValueError(f"cards: `{self.to}` takes {count}, not {len(self.cards)}")
        return self


def _each_place_once(deals: tuple[Deal, ...]) -> tuple[Deal, ...]:
    if len({deal.place for deal in deals}) < len(deals):
        raise ValueError("should name no place twice")
    return deals


def _not_empty(changes: tuple[Deal, ...]) -> tuple[Deal, ...]:
    if not changes:
        raise ValueError("should hold at least one change")
    return changes


Deals = Annotated[tuple[Deal, ...], AfterValidator(_each_place_once)]


def _not_zero(amount: int) -> int:
    if amount == 0:
        raise ValueError("should not be 0")
    return amount


class RulesPublished(Approval, BaseEvent):
    """The whole rule set, for rounds that open from now on."""

    type: Literal["rules_published"] = "rules_published"
    rules: Rules


class JackpotAdjusted(Approval, BaseEvent):
    """The house pays into the jackpot, or takes from it, in the base currency."""

    type: Literal["jackpot_adjusted"] = "jackpot_adjusted"
    meter: Integer
    reserve: Integer


class RoundOpened(RoundEvent):
    type: Literal["round_opened"] = "round_opened"
    table: Id
    dealer: Id | None = None
    deck: Id | None = None
    video: LongText | None = None


class BetPlaced(PlayerEvent):
    """A stake that the wallet has already debited, under the id `debit`."""

    type: Literal["bet_placed"] = "bet_placed"
    bet: Bet
    amount: Amount
    currency: CurrencyCode
    debit: Id
    seat: Integer | None = None
    balance: Integer | None = None


class BettingClosed(RoundEvent):
    type: Literal["betting_closed"] = "betting_closed"


class CardsDealt(Deal, RoundEvent):
    type: Literal["cards_dealt"] = "cards_dealt"


class DecisionMade(PlayerEvent):
    """A player does not make the bet named in `bet`."""

    type: Literal["decision_made"] = "decision_made"
    bet: Street
    action: Literal["fold", "check", "no_funds"]
    balance: Integer | None = None


class RoundClosed(RoundEvent):
    type: Literal["round_closed"] = "round_closed"


class RoundVoided(Approval, RoundEvent):
    """Every player gets back exactly their stakes."""

    type: Literal["round_voided"] = "round_voided"


class CardsCorrected(Approval, RoundEvent):
    """The cards are replaced and the players' choices stand. A closed round is settled again."""

    type: Literal["cards_corrected"] = "cards_corrected"
    changes: Annotated[Deals, AfterValidator(_not_empty)]


class PlayerAdjusted(Approval, PlayerEvent):
    """The remedy for an upheld complaint: pays `amount`, or takes it back if it is negative."""

    type: Literal["player_adjusted"] = "player_adjusted"
    amount: Annotated[Integer, AfterValidator(_not_zero)]
    currency: CurrencyCode


class ControlsPublished(SignedApproval, Approval, BaseEvent):
    """All of a pit's controls, for every event that arrives from now on."""

    type: Literal["controls_published"] = "controls_published"
    controls: Controls


class HoldResolved(SignedApproval, Approval, PlayerEvent):
    """What a hold withholds, which `amount` must state, is paid or is forfeited for good."""

    type: Literal["hold_resolved"] = "hold_resolved"
    hold: Id
    action: Literal["release", "forfeit"]
    amount: HeldAmount


UnsignedEvent = (
    RulesPublished
    | JackpotAdjusted
    | RoundOpened
    | BetPlaced
    | BettingClosed
    | CardsDealt
    | DecisionMade
    | RoundClosed
    | RoundVoided
    | CardsCorrected
    | PlayerAdjusted
)
"""All that version 1 has."""
Event = UnsignedEvent | ControlsPublished | HoldResolved
"""Those that have both versions have a subclass for version 2, in `signed/events.py`."""


def models_by_type(union: object) -> dict[str, type[Event]]:
    return {model.model_fields["type"].default: model for model in get_args(union)}


EVENT_MODELS = models_by_type(Event)
APPROVED_TYPES = frozenset(
    name for name, each in EVENT_MODELS.items() if issubclass(each, Approval)
)


def round_of(event: Event) -> str | None:
    return event.__dict__.get("round")  # isinstance is slow on pydantic models.


def player_of(event: Event) -> tuple[str, str] | None:
    fields = event.__dict__
    return (fields["operator"], fields["player"]) if "player" in fields else None
