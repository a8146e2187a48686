"""The pydantic models of what goes in and what comes out."""

from roundproof_schemas.entry_models import EventEntry
from roundproof_schemas.events import (
    BetPlaced,
    BettingClosed,
    CardsCorrected,
    CardsDealt,
    ControlsPublished,
    Deal,
    DecisionMade,
    Event,
    HoldResolved,
    JackpotAdjusted,
    PlayerAdjusted,
    RoundClosed,
    RoundOpened,
    RoundVoided,
    RulesPublished,
)
from roundproof_schemas.meters import Meter
from roundproof_schemas.parsing import parse_event
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls, Officer
from roundproof_schemas.signed.events import (
    SignedCardsCorrected,
    SignedJackpotAdjusted,
    SignedPlayerAdjusted,
    SignedRoundClosed,
    SignedRoundVoided,
    SignedRulesPublished,
)
from roundproof_schemas.signed.signatures import Signature
from roundproof_schemas.views import (
    BestHand,
    Choice,
    LineResult,
    PitView,
    PlacedBet,
    PlaceView,
    PlayerView,
    RefusedBet,
    RoundView,
    StakeLimits,
    Ticker,
    Totals,
)
from roundproof_schemas.wallet import Instruction, InstructionLine

__all__ = [
    "BestHand",
    "BetPlaced",
    "BettingClosed",
    "CardsCorrected",
    "CardsDealt",
    "Choice",
    "Controls",
    "ControlsPublished",
    "Deal",
    "DecisionMade",
    "Event",
    "EventEntry",
    "HoldResolved",
    "Instruction",
    "InstructionLine",
    "JackpotAdjusted",
    "LineResult",
    "Meter",
    "Officer",
    "PitView",
    "PlaceView",
    "PlacedBet",
    "PlayerAdjusted",
    "PlayerView",
    "RefusedBet",
    "RoundClosed",
    "RoundOpened",
    "RoundView",
    "RoundVoided",
    "Rules",
    "RulesPublished",
    "Signature",
    "SignedCardsCorrected",
    "SignedJackpotAdjusted",
    "SignedPlayerAdjusted",
    "SignedRoundClosed",
    "SignedRoundVoided",
    "SignedRulesPublished",
    "StakeLimits",
    "Ticker",
    "Totals",
    "parse_event",
]
