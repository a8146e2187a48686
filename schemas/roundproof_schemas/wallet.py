"""What wallets are told to do."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, PlainSerializer, SerializerFunctionWrapHandler, model_serializer

from roundproof_schemas.events import Bet
from roundproof_schemas.fields import Tolerant, utc_text
from roundproof_schemas.instructions import InstructionKind, Outcome


def _is_none(value: object) -> bool:
    return value is None


class InstructionLine(Tolerant):
    """One bet and what came of it."""

    bet: Bet | str
    debit: str
    stake: int
    returned: int
    """Includes the stake."""
    outcome: Outcome | str
    prize: str | None = Field(default=None, exclude_if=_is_none)
    """The line that paid a side bet, such as `ak_suited` or `p2:full_house`."""
    from_meter: int | None = Field(default=None, exclude_if=_is_none)
    """The winner's share of the meter, converted. Only for a P1 prize."""


class Instruction(Tolerant):
    """Add `amount` to the player's balance, once per `id`, whatever the `kind`."""

    v: int
    id: str
    seq: int
    """1, 2, 3 and so on with no gaps, per pit and operator."""
    kind: InstructionKind | str
    pit: str
    table: str | None
    round: str
    operator: str
    player: str
    currency: str
    revision: int
    """1 for a round's first close or void, then 2, 3; 0 for any other kind."""
    amount: int
    """In minor units, and the only figure to apply. It may be 0 or negative."""
    staked: int
    returned: int
    lines: list[InstructionLine]
    reason: str | None
    at: Annotated[datetime, PlainSerializer(utc_text, when_used="json")]
    withheld: int = 0
    """All that the hold keeps back from now on. It is never in `amount`. Only under controls."""
    hold: str | None = None
    """The id of the instruction that began the hold. Only under controls."""

    @model_serializer(mode="wrap")
    def _as_it_came(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """Engine 1 sets neither. With a return type, pydantic would give that as the schema."""
        fields = dump(self)
        for name in {"withheld", "hold"} - self.model_fields_set:
            fields.pop(name, None)
        return fields
