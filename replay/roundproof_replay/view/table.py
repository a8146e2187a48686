"""What a round is waiting for, and what its cards make. The engine is asked, and not imitated."""

from collections.abc import Sequence

from roundproof_engine.poker.hands import best_five, kind_of, strength
from roundproof_engine.refusals import ANTES_PER_BET, cards_needed, of_choice
from roundproof_engine.round import Player, Round
from roundproof_engine.rule_set import Stakes
from roundproof_schemas.events import BETS, STREETS, Bet, Place
from roundproof_schemas.rules import Rules
from roundproof_schemas.views import BestHand, Choice, PlaceView, StakeLimits, Window

_AFTER_THE_SEATS: tuple[Place, ...] = (*STREETS, "dealer")


def window_of(round: Round) -> Window | None:
    if round.status != "open":
        return None
    if not round.betting_closed:
        return "betting"
    return next((street for street in STREETS if street not in round.cards), None)


def places_to_deal(round: Round) -> list[Place]:
    if round.status != "open":
        return []
    needed = cards_needed(round.rule_set.rules, round.players.values())
    places = [*sorted(round.seats), *(each for each in _AFTER_THE_SEATS if each in needed)]
    return [place for place in places if place not in round.cards]


def choices_of(round: Round, player: Player, *, is_progressive_open: bool) -> list[Choice]:
    bets = [bet for bet in BETS if bet != "progressive" or is_progressive_open]
    is_open = round.status == "open"
    return [
        _choice(round, player, bet) for bet in bets if is_open and not of_choice(round, player, bet)
    ]


def board_of(round: Round) -> list[str]:
    return [card for street in STREETS for card in round.cards.get(street, ())]


def hand_at(round: Round, place: Place) -> BestHand | None:
    """None before the flop, and while a mis-scan puts one card in it twice."""
    cards = [*round.cards.get(place, ()), *board_of(round)]
    if place not in round.cards or len(cards) < 5 or len({*cards}) < len(cards):
        return None
    return BestHand(kind=kind_of(strength(cards)), best_five=best_five(cards))


def place_view(place: Place, cards: Sequence[str] = ()) -> PlaceView:
    if isinstance(place, int):
        return PlaceView(to="seat", seat=place, cards=list(cards))
    return PlaceView(to=place, seat=None, cards=list(cards))


def limits_of(rules: Rules, by_currency: dict[str, Stakes]) -> dict[str, StakeLimits]:
    return {
        code: StakeLimits(
            decimals=rules.currencies[code].decimals,
            ante_min=stakes.ante[0],
            ante_max=stakes.ante[-1],
            bonus_min=stakes.bonus[0],
            bonus_max=stakes.bonus[-1],
            progressive=stakes.progressive,
        )
        for code, stakes in by_currency.items()
    }


def _choice(round: Round, player: Player, bet: Bet) -> Choice:
    stakes = round.stakes[player.currency]
    if bet == "bonus":
        return Choice(bet=bet, min=stakes.bonus[0], max=stakes.bonus[-1], otherwise=None)
    if bet == "progressive":
        return Choice(bet=bet, min=stakes.progressive, max=stakes.progressive, otherwise=None)
    stake = ANTES_PER_BET[bet] * player.bets["ante"][0]
    return Choice(bet=bet, min=stake, max=stake, otherwise="fold" if bet == "flop" else "check")
