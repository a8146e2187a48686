"""The refusals that controls add. Each takes its place in the one order of codes."""

from typing import get_args

from roundproof_engine import refusals
from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.pit import Pit
from roundproof_engine.round import Round
from roundproof_schemas.events import BetPlaced, Event, HoldResolved
from roundproof_schemas.signed.events import SignedRoundClosed
from roundproof_schemas.verdicts import Code

_PLACE_IN_ORDER = {code: place for place, code in enumerate(get_args(Code))}


def of_pit_event(pit: Pit, event: Event) -> Code | None:
    code = refusals.of_pit_event(pit, event)
    return None if code == "no_rules" and event.type == "controls_published" else code


def of_round_event(pit: Pit, controls: ControlSet, round: Round, event: Event) -> Code | None:
    if type(event) is HoldResolved:
        return _resolution(pit, round, event)
    usual, added = refusals.of_round_event(pit, round, event), _added(controls, round, event)
    return min(usual, added, key=_PLACE_IN_ORDER.__getitem__) if usual and added else usual or added


def _added(controls: ControlSet, round: Round, event: Event) -> Code | None:
    if type(event) is BetPlaced:
        if event.bet == "ante":
            return None if controls.lists_operator(event.operator) else "unknown_operator"
        is_shut = event.bet == "progressive" and not controls.controls.progressive_open
        return "not_allowed" if is_shut else None
    if event.type == "round_opened":
        return None if controls.lists_table(event.table) else "unknown_table"
    if event.type == "player_adjusted":
        has_ante = (event.operator, event.player) in round.players
        return None if has_ante or controls.lists_operator(event.operator) else "unknown_operator"
    if type(event) is SignedRoundClosed and event.deals is not None:
        signed = {deal.place: sorted(deal.cards) for deal in event.deals}
        dealt = {place: sorted(cards) for place, cards in round.cards.items()}
        return None if signed == dealt else "cards_differ"
    return None


def _resolution(pit: Pit, round: Round, event: HoldResolved) -> Code | None:
    if refusals.is_one_person(event):
        return "needs_second_person"
    if pit.rule_set is None:
        return "no_rules"
    hold = round.holds.get(event.hold)
    if not hold or hold.player != (event.operator, event.player) or not hold.is_waiting:
        return "not_held"
    return None if event.amount == hold.withheld else "bad_amount"
