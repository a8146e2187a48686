"""What an event says happened, in a sentence or two."""

from collections.abc import Callable

from roundproof_engine.round import Round
from roundproof_ledger.recorded import RecordedRound
from roundproof_replay.story.amounts import amount_in
from roundproof_replay.story.revisions import name_of
from roundproof_replay.wording import Words
from roundproof_schemas.events import (
    BetPlaced,
    CardsCorrected,
    CardsDealt,
    Deal,
    DecisionMade,
    Event,
    HoldResolved,
    Place,
    PlayerAdjusted,
)
from roundproof_schemas.signed.events import SignedRoundClosed


def what_happened(state: RecordedRound, event: Event, say: Words, *, is_accepted: bool) -> str:
    if isinstance(event, BetPlaced | DecisionMade):
        return " ".join(_choice(state, event, say, is_accepted=is_accepted))
    if isinstance(event, CardsDealt):
        return say("event.cards_dealt", **_deal(event, say))
    if isinstance(event, CardsCorrected):
        changes = "; ".join(say("event.change", **_deal(change, say)) for change in event.changes)
        return say("event.cards_corrected", changes=changes or say("hidden.seat"))
    if isinstance(event, PlayerAdjusted):
        amount = amount_in(state, abs(event.amount), event.currency, say)
        phrase = "event.player_charged" if event.amount < 0 else "event.player_adjusted"
        return say(phrase, player=name_of((event.operator, event.player)), amount=amount)
    if isinstance(event, HoldResolved):
        return _resolution(state, event, say)
    return say(f"event.{event.type}", **dict(event))


def where_cards_differ(
    round: Round, close: SignedRoundClosed, say: Words, shows: Callable[[Place], bool]
) -> str:
    stated = {deal.place: deal.cards for deal in close.deals or ()}
    places = (
        say(
            "event.differs",
            place=say("place.seat", seat=place)
            if isinstance(place, int)
            else say(f"place.{place}"),
            stated=" ".join(stated.get(place, ())) or say("event.no_cards"),
            dealt=" ".join(round.cards.get(place, ())) or say("event.no_cards"),
        )
        for place in filter(shows, round.cards | stated)
        if sorted(stated.get(place, ())) != sorted(round.cards.get(place, ()))
    )
    return " ".join(places)


def _resolution(state: RecordedRound, event: HoldResolved, say: Words) -> str:
    """The event gives no currency, and another player's hold must not lend it one."""
    player, hold = (event.operator, event.player), state.round.holds.get(event.hold)
    if hold and hold.player == player:
        amount = amount_in(state, event.amount, hold.currency, say)
    else:
        amount = say("event.minor_units", amount=event.amount)
    return say(f"event.hold_{event.action}", player=name_of(player), amount=amount)


def _choice(
    state: RecordedRound, event: BetPlaced | DecisionMade, say: Words, *, is_accepted: bool
) -> list[str]:
    key = event.operator, event.player
    names = {"player": name_of(key), "bet": say(f"bet.{event.bet}")}
    if isinstance(event, BetPlaced):
        currency: str | None = event.currency
        phrase = "ante" if event.bet == "ante" and event.seat is not None else "bet_placed"
        amount = amount_in(state, event.amount, event.currency, say)
        parts = [say(f"event.{phrase}", **names, amount=amount, seat=event.seat)]
    else:
        player = state.round.players.get(key)
        currency = player.currency if player else None
        parts = [say(f"event.{event.action}", **names)]
        if player and is_accepted and event.action == "no_funds":
            parts.append(say("event.no_funds_folds" if player.folded else "event.no_funds_checks"))
    if event.balance is not None and currency:
        parts.append(say("event.balance", amount=amount_in(state, event.balance, currency, say)))
    return parts


def _deal(deal: Deal, say: Words) -> dict[str, str]:
    return {"place": say(f"place.{deal.to}", seat=deal.seat), "cards": " ".join(deal.cards)}
