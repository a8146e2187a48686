"""Engine 1's question, asked after the signatures and answered with large amounts withheld."""

from roundproof_engine import decide as engine_1
from roundproof_engine.controls import refusals
from roundproof_engine.controls.authority import SIGNED_TYPES, is_authorised
from roundproof_engine.controls.holds import withhold
from roundproof_engine.decision import ACCEPTED, Decision
from roundproof_engine.instructions import InstructionBuilder
from roundproof_engine.pit import Pit
from roundproof_engine.round import Round
from roundproof_schemas.events import BetPlaced, Event, HoldResolved
from roundproof_schemas.parsing import Parser, same_content
from roundproof_schemas.verdicts import Code


def decide(pit: Pit, round: Round | None, event: Event, text: bytes, parse: Parser) -> Decision:
    """The pit has controls, unless this event brings its first."""
    known = (round or pit).known.get(event.id)
    if known and same_content(known[0], text, parse):
        return Decision("duplicate", known[1])
    if event.type in SIGNED_TYPES and not is_authorised(pit.controls, round, event):
        return Decision("refused", "not_authorised")
    if round is None:
        if code := "id_conflict" if known else refusals.of_pit_event(pit, event):
            return Decision("refused", code)
        is_controls = event.type == "controls_published"
        return ACCEPTED if is_controls else engine_1.move_jackpot(pit, event)
    controls = pit.current_controls
    if code := "id_conflict" if known else refusals.of_round_event(pit, controls, round, event):
        return refuse(pit, round, event, code)
    if type(event) is BetPlaced:
        return ACCEPTED
    if type(event) is HoldResolved:
        builder = InstructionBuilder(pit, round, event, event.reason)
        return Decision("accepted", instructions=[builder.resolution(event)])
    decision = engine_1.accept(pit, round, event)
    return _withholding(pit, round, decision) if decision.instructions else decision


def refuse(pit: Pit, round: Round, event: Event, code: Code) -> Decision:
    return _withholding(pit, round, engine_1.refuse(pit, round, event, code))


def _withholding(pit: Pit, round: Round, decision: Decision) -> Decision:
    controls = pit.current_controls
    for instruction in decision.instructions:
        withhold(controls, round, instruction)
    return decision
