"""Wallet instructions as Roundproof writes them. The order of the fields is that of their bytes.

`wallet.py` has the published models, for readers who must allow for later versions.
"""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from roundproof_schemas.events import Bet

InstructionKind = Literal[
    "settlement", "resettlement", "void", "refund", "adjustment", "release", "forfeit"
]
Outcome = Literal["win", "push", "lose", "void", "refund"]
UtcText = Annotated[
    str, Meta(pattern=r"\A2[01]\d\d-(0[1-9]|1[0-2])-[0-3]\dT[0-2]\d:[0-5]\d:[0-5]\d\.\d{6}Z\Z")
]


class Written(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """What Roundproof writes. A field that has its default value is left out of the bytes."""


class Line(Written):
    bet: Bet
    debit: str
    stake: int
    returned: int
    outcome: Outcome
    prize: str | None = None
    from_meter: int | None = None


class Instruction(Written):
    v: int
    id: str
    seq: Annotated[int, Meta(ge=1, le=2**63 - 1)]
    kind: InstructionKind
    pit: str
    table: str | None
    round: str
    operator: str
    player: str
    currency: str
    revision: int
    amount: int
    staked: int
    returned: int
    lines: list[Line]
    reason: str | None
    at: UtcText
    withheld: int | UnsetType = UNSET
    hold: str | UnsetType | None = UNSET
    """Engine 2 always sets these two, and engine 1 neither. Unset is false, like 0 and None."""
