"""Version 2 of the events that have both versions. Only a pit with controls takes them."""

from roundproof_schemas import events
from roundproof_schemas.events import ControlsPublished, Deals, HoldResolved, SignedApproval
from roundproof_schemas.signed.signatures import Signed


class SignedRoundClosed(Signed, events.RoundClosed):
    """A close that a table's device, or two officers, vouch for."""

    deals: Deals | None = None
    """Every place that has cards, as the signer saw them."""


class SignedRulesPublished(SignedApproval, events.RulesPublished):
    """New rules, signed by the officers whom it names."""


class SignedJackpotAdjusted(SignedApproval, events.JackpotAdjusted):
    """An adjustment of the jackpot, signed by the officers whom it names."""


class SignedRoundVoided(SignedApproval, events.RoundVoided):
    """A void, signed by the officers whom it names."""


class SignedCardsCorrected(SignedApproval, events.CardsCorrected):
    """A correction, signed by the officers whom it names."""


class SignedPlayerAdjusted(SignedApproval, events.PlayerAdjusted):
    """An adjustment for a player, signed by the officers whom it names."""


SignedEvent = (
    ControlsPublished
    | SignedRulesPublished
    | SignedJackpotAdjusted
    | SignedRoundClosed
    | SignedRoundVoided
    | SignedCardsCorrected
    | SignedPlayerAdjusted
    | HoldResolved
)
SIGNED_MODELS = events.models_by_type(SignedEvent)
