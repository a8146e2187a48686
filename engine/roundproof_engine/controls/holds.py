"""What is withheld from an instruction that engine 1 would have paid whole."""

from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.round import Round
from roundproof_schemas.instructions import Instruction


def withhold(controls: ControlSet, round: Round, instruction: Instruction) -> None:
    """Completes an instruction that has just been built."""
    instruction.withheld, instruction.hold = 0, None
    if instruction.revision:
        _from_a_win(controls, round, instruction)
    elif instruction.kind == "refund":
        _from_a_refund(controls, instruction)


def _from_a_win(controls: ControlSet, round: Round, instruction: Instruction) -> None:
    player, returned = (
        round.player((instruction.operator, instruction.player)),
        instruction.returned,
    )
    if player.hold:
        hold = round.holds[player.hold]
        paid = player.returned - hold.withheld
        instruction.withheld = withheld = max(0, returned - hold.floor)
        instruction.hold, instruction.amount = player.hold, returned - withheld - paid
        return
    above_floor = returned - max(instruction.staked, player.returned)
    if controls.is_too_large(above_floor, instruction.currency):
        instruction.withheld, instruction.hold = above_floor, instruction.id
        instruction.amount -= above_floor


def _from_a_refund(controls: ControlSet, instruction: Instruction) -> None:
    """No wallet need have debited a refused bet, so its refund could mint money."""
    stake = instruction.staked
    is_listed = controls.lists_operator(instruction.operator)
    if controls.is_too_large(stake, instruction.currency) or not is_listed:
        instruction.withheld, instruction.hold, instruction.amount = stake, instruction.id, 0
