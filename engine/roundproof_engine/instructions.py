"""Making wallet instructions."""

from hashlib import sha1

from roundproof_engine.payouts import even_money
from roundproof_engine.pit import Pit
from roundproof_engine.revisions import Settlement
from roundproof_engine.round import PlayerKey, Round
from roundproof_schemas.errors import BrokenInvariant
from roundproof_schemas.events import BetPlaced, Event, HoldResolved, PlayerAdjusted
from roundproof_schemas.fields import utc_text
from roundproof_schemas.instructions import Instruction, InstructionKind, Line

INSTRUCTION_VERSION = 1
ID_NAMESPACE = bytes.fromhex("7c1d0b6e52a44f0e9b3a6d8f41c5e297")
_VARIANTS = {digit: "89ab"[int(digit, 16) & 3] for digit in "0123456789abcdef"}


class InstructionBuilder:
    """Writes the instructions that one event causes, numbering them on from the pit's last."""

    __slots__ = ("_at", "_last_seqs", "_pit", "_reason", "_round")

    def __init__(self, pit: Pit, round: Round, cause: Event, reason: str | None) -> None:
        self._pit = pit
        self._round = round
        self._reason = reason
        self._at = utc_text(cause.at)
        self._last_seqs: dict[str, int] = {}

    def refund(self, bet: BetPlaced) -> Instruction:
        lines = [even_money(bet.bet, bet.amount, bet.debit, "refund")]
        name = f"refund\n{bet.bet}\n{bet.debit}"
        return self._write("refund", name, (bet.operator, bet.player), bet.currency, lines)

    def adjustment(self, event: PlayerAdjusted) -> Instruction:
        name, key = f"adjustment\n{event.id}", (event.operator, event.player)
        instruction = self._write("adjustment", name, key, event.currency, [])
        instruction.amount = instruction.returned = event.amount
        return instruction

    def resolution(self, event: HoldResolved) -> Instruction:
        hold = self._round.holds[event.hold]
        instruction = self._write(
            event.action, f"hold\n{event.hold}", hold.player, hold.currency, []
        )
        instruction.amount = hold.withheld if event.action == "release" else 0
        instruction.withheld, instruction.hold = hold.withheld - instruction.amount, event.hold
        return instruction

    def revision(self, settlement: Settlement) -> list[Instruction]:
        revision, instructions = settlement.revision, []
        name = f"revision\n{revision.number}"
        for key, player in self._round.players.items():
            lines = settlement.lines[key]
            if len(lines) != len(player.bets):
                raise BrokenInvariant(f"A bet in round {self._round.id} has no line.")
            instruction = self._write(revision.action, name, key, player.currency, lines)
            instruction.revision = revision.number
            instruction.amount -= player.returned
            instructions.append(instruction)
        return instructions

    def _write(
        self, kind: InstructionKind, name: str, key: PlayerKey, currency: str, lines: list[Line]
    ) -> Instruction:
        pit, round, (operator, player) = self._pit, self._round, key
        last_seq = self._last_seqs.get(operator) or pit.wallet_seqs.get(operator, 0)
        self._last_seqs[operator] = seq = last_seq + 1
        staked = returned = 0
        for line in lines:
            if line.returned < 0:
                raise BrokenInvariant(f"A bet in round {round.id} returns less than nothing.")
            staked += line.stake
            returned += line.returned
        # Ids hold no control characters, so newlines keep the parts apart.
        id = _uuid5(f"{pit.id}\n{round.id}\n{operator}\n{player}\n{name}")
        return Instruction(
            INSTRUCTION_VERSION,
            id,
            seq,
            kind,
            pit=pit.id,
            table=round.table,
            round=round.id,
            operator=operator,
            player=player,
            currency=currency,
            revision=0,
            amount=returned,
            staked=staked,
            returned=returned,
            lines=lines,
            reason=self._reason,
            at=self._at,
        )


def _uuid5(name: str) -> str:
    """As `uuid.uuid5`, whose module would bring a clock and randomness into the engine."""
    h = sha1(ID_NAMESPACE + name.encode(), usedforsecurity=False).hexdigest()
    return f"{h[:8]}-{h[8:12]}-5{h[13:16]}-{_VARIANTS[h[16]]}{h[17:20]}-{h[20:32]}"
