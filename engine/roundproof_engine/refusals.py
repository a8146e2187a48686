"""Why an event is refused. Where several codes apply, the first that is checked here is given.

Each function returns a code, or None to accept. `decide` has already ruled out a known id.
"""

from collections.abc import Callable, Collection
from typing import Any, cast

from roundproof_engine.pit import Pit
from roundproof_engine.round import Player, Round
from roundproof_schemas.events import (
    STREETS,
    Approval,
    Bet,
    BetPlaced,
    BettingClosed,
    CardsCorrected,
    CardsDealt,
    Deal,
    DecisionMade,
    Event,
    Place,
    PlayerAdjusted,
    RoundClosed,
    RulesPublished,
)
from roundproof_schemas.rules import Rules
from roundproof_schemas.verdicts import Code

MAX_PLAYERS = 20_000
ANTES_PER_BET = {"flop": 2, "turn": 1, "river": 1}
_COMES_AFTER: dict[str, Place] = {"turn": "flop", "river": "turn"}
_AMENDMENTS = {"round_voided", "cards_corrected", "player_adjusted"}


def of_pit_event(pit: Pit, event: Event) -> Code | None:
    if isinstance(event, Approval) and is_one_person(event):
        return "needs_second_person"
    if event.type == "rules_published":
        return "currency_changed" if _changes_a_currency(pit, event) else None
    if pit.rule_set is None:
        return "no_rules"
    if event.type == "jackpot_adjusted":
        adjusted = pit.jackpot.adjusted(event.meter, event.reserve)
        if not adjusted.is_within(pit.bounds):
            return "jackpot_out_of_range"
    return None


def of_round_event(pit: Pit, round: Round, event: Event) -> Code | None:
    kind, status = event.type, round.status
    if type(event) is BetPlaced:
        if (event.operator, event.player, event.bet, event.debit) in round.debits:
            return "debit_reused"
    elif kind in _AMENDMENTS and is_one_person(cast(Approval, event)):
        return "needs_second_person"
    if pit.rule_set is None:
        return "no_rules"
    if kind == "round_opened":
        return None if status == "unopened" else "round_exists"
    if status == "unopened":
        return "unknown_round"
    if status == "voided" and kind != "player_adjusted":
        return "round_voided"
    if status == "closed" and kind not in _AMENDMENTS:
        return "round_closed"
    return _BY_TYPE[kind](round, event)


def is_one_person(approval: Approval) -> bool:
    return approval.requested_by.strip().casefold() == approval.approved_by.strip().casefold()


def _changes_a_currency(pit: Pit, event: RulesPublished) -> bool:
    if pit.rule_set and pit.rule_set.rules.base_currency != event.rules.base_currency:
        return True
    currencies = event.rules.currencies.items()
    return any(pit.decimals.get(code, new.decimals) != new.decimals for code, new in currencies)


def _bet(round: Round, event: BetPlaced) -> Code | None:
    player, bet = round.players.get((event.operator, event.player)), event.bet
    if player is None:
        return _ante(round, event) if bet == "ante" else "no_ante"
    if code := of_choice(round, player, bet):
        return code
    if event.currency != player.currency:
        return "bad_currency"
    if bet == "bonus":
        allowed = event.amount in round.stakes[player.currency].bonus
    elif bet == "progressive":
        allowed = event.amount == round.stakes[player.currency].progressive
    else:
        allowed = event.amount == ANTES_PER_BET[bet] * player.bets["ante"][0]
    return None if allowed else "bad_amount"


def _ante(round: Round, event: BetPlaced) -> Code | None:
    rules, seat, stakes = round.rule_set.rules, event.seat, round.stakes.get(event.currency)
    if round.betting_closed:
        return "too_late"
    if seat is None or not 1 <= seat <= rules.seats:
        return "bad_seat"
    if seat in round.seats and not rules.shared_seats:
        return "seat_taken"
    if len(round.players) >= MAX_PLAYERS:
        return "round_full"
    if stakes is None:
        return "bad_currency"
    return None if event.amount in stakes.ante else "bad_amount"


def _decision(round: Round, event: DecisionMade) -> Code | None:
    player = round.players.get((event.operator, event.player))
    if player is None:
        return "no_ante"
    impossible = "check" if event.bet == "flop" else "fold"
    return of_choice(round, player, event.bet) or (
        "not_allowed" if event.action == impossible else None
    )


def of_choice(round: Round, player: Player, bet: Bet) -> Code | None:
    """Whether this player may still make this bet or turn it down."""
    if bet in ANTES_PER_BET:
        if _COMES_AFTER.get(bet, player.seat) not in round.cards:
            return "too_early"
        if bet in round.cards:
            return "too_late"
    elif round.betting_closed:
        return "too_late"
    if player.folded:
        return "player_folded"
    return "already_placed" if bet in player.chosen else None


def _betting_closed(round: Round, _: BettingClosed) -> Code | None:
    return "too_late" if round.betting_closed else None


def _deal(round: Round, event: CardsDealt) -> Code | None:
    to, dealt = event.to, round.cards
    if event.place in dealt:
        return "already_dealt"
    if not round.betting_closed:
        return "too_early"
    if to == "flop" and not round.seats <= dealt.keys():
        return "too_early"
    if to in _COMES_AFTER and _COMES_AFTER[to] not in dealt:
        return "too_early"
    if to == "seat" and "flop" in dealt:
        return "too_late"
    return "bad_seat" if _is_for_no_seat(round, event) else None


def cards_needed(rules: Rules, players: Collection[Player]) -> set[Place]:
    """To settle these players, beyond their own."""
    needed: set[Place] = set()
    if any(not each.folded or "progressive" in each.bets for each in players):
        needed.update(STREETS)
    if any(
        not each.folded or (rules.bonus.survives_fold and "bonus" in each.bets) for each in players
    ):
        needed.add("dealer")
    return needed


def _close(round: Round, _: RoundClosed) -> Code | None:
    if not cards_needed(round.rule_set.rules, round.players.values()) <= round.cards.keys():
        return "cards_missing"
    return "duplicate_card" if round.seen_twice(round.cards) else None


def _correction(round: Round, event: CardsCorrected) -> Code | None:
    if any(_is_for_no_seat(round, change) for change in event.changes):
        return "bad_seat"
    if any(change.place not in round.cards for change in event.changes):
        return "not_dealt"
    if round.status == "closed" and round.seen_twice(round.cards_with(event.changes)):
        return "duplicate_card"
    return None


def _adjustment(round: Round, event: PlayerAdjusted) -> Code | None:
    return None if event.currency in round.stakes else "bad_currency"


def _is_for_no_seat(round: Round, deal: Deal) -> bool:
    return deal.seat is not None and not 1 <= deal.seat <= round.rule_set.rules.seats


_BY_TYPE: dict[str, Callable[[Round, Any], Code | None]] = {
    "bet_placed": _bet,
    "decision_made": _decision,
    "betting_closed": _betting_closed,
    "cards_dealt": _deal,
    "round_closed": _close,
    "round_voided": lambda _round, _event: None,
    "cards_corrected": _correction,
    "player_adjusted": _adjustment,
}
