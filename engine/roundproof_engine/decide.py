"""The engine's one question: given this state, what comes of this event?"""

from collections.abc import Sequence

from roundproof_engine import refusals, revisions
from roundproof_engine.decision import ACCEPTED, Decision
from roundproof_engine.instructions import InstructionBuilder
from roundproof_engine.jackpot import Bounds
from roundproof_engine.pit import Pit
from roundproof_engine.round import Round
from roundproof_schemas.events import (
    BetPlaced,
    CardsDealt,
    Deal,
    Event,
)
from roundproof_schemas.parsing import Parser, same_content
from roundproof_schemas.verdicts import Code


def decide(pit: Pit, round: Round | None, event: Event, text: bytes, parse: Parser) -> Decision:
    """`round` is None for an event of the pit itself. `parse` is what read the event."""
    known = (round or pit).known.get(event.id)
    if known and same_content(known[0], text, parse):
        return Decision("duplicate", known[1])
    if round is None:
        code = "id_conflict" if known else refusals.of_pit_event(pit, event)
        return Decision("refused", code) if code else move_jackpot(pit, event)
    if code := "id_conflict" if known else refusals.of_round_event(pit, round, event):
        return refuse(pit, round, event, code)
    return ACCEPTED if type(event) is BetPlaced else accept(pit, round, event)


def refuse(pit: Pit, round: Round, event: Event, code: Code) -> Decision:
    """A refused bet has been debited, so it is refunded, unless that debit was seen before."""
    if type(event) is not BetPlaced:
        return Decision("refused", code)
    if (event.operator, event.player, event.bet, event.debit) in round.debits:
        return Decision("refused", code)
    refund = InstructionBuilder(pit, round, event, code).refund(event)
    return Decision("refused", code, instructions=[refund])


def move_jackpot(pit: Pit, event: Event) -> Decision:
    jackpot = pit.jackpot
    if event.type == "rules_published":
        bounds = Bounds.of(event.rules.progressive)
        jackpot = jackpot.levelled(bounds).checked(bounds)
    elif event.type == "jackpot_adjusted":
        jackpot = jackpot.adjusted(event.meter, event.reserve).checked(pit.bounds)
    return Decision("accepted", jackpot=jackpot)


def accept(pit: Pit, round: Round, event: Event) -> Decision:
    if type(event) is CardsDealt:
        cards = event.cards
        is_new = round.scanned.isdisjoint(cards) and len({*cards}) == len(cards)
        return ACCEPTED if is_new else _with_any_mis_scan(round, [event])
    if event.type == "round_closed":
        settlement, reason = revisions.settle(pit, round, round.cards), None
    elif event.type == "round_voided":
        settlement, reason = revisions.void(pit, round), event.reason
    elif event.type == "cards_corrected":
        if round.status == "open":
            return _with_any_mis_scan(round, event.changes)
        settlement = revisions.settle(pit, round, round.cards_with(event.changes))
        reason = event.reason
    elif event.type == "player_adjusted":
        adjustment = InstructionBuilder(pit, round, event, event.reason).adjustment(event)
        return Decision("accepted", instructions=[adjustment])
    else:
        return ACCEPTED
    instructions = InstructionBuilder(pit, round, event, reason).revision(settlement)
    return Decision("accepted", revision=settlement.revision, instructions=instructions)


def _with_any_mis_scan(round: Round, deals: Sequence[Deal]) -> Decision:
    """Either sighting of a card may be the wrong one, so play goes on, with a warning."""
    twice = round.seen_twice(round.cards_with(deals))
    counted = [deal for deal in deals if deal.seat is None or deal.seat in round.seats]
    here = [card for card in twice if any(card in deal.cards for deal in counted)]
    return Decision("accepted", warning=f"card seen twice: {' '.join(here)}") if here else ACCEPTED
