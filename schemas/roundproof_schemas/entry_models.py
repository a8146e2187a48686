"""Ledger entries, as their readers see them. docs/reference/ledger-format.md gives the bytes."""

from typing import Annotated, Literal

from pydantic import Field

from roundproof_schemas.fields import Tolerant
from roundproof_schemas.meters import Figure, Figures
from roundproof_schemas.verdicts import Code, Verdict
from roundproof_schemas.wallet import Instruction

Hex256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class BaseEntry(Tolerant):
    v: int
    pit: str
    seq: int
    engine: int
    hash: Hex256
    """The entry's salted Merkle leaf hash."""


class LinkedEntry(BaseEntry):
    """An entry of a round, or, where `round` is null, of the pit itself."""

    round: str | None
    prev: int | None = None
    """The `seq` of the round's previous entry."""
    prev_table: int | None = None
    """The `seq` of the round's previous entry that belongs to no player."""
    prev_player: int | None = None
    """The `seq` of this player's previous entry in the round."""


class Arrival(Tolerant):
    partition: int
    offset: int
    arrived_ms: int
    """The broker's clock, in milliseconds since 1970, or -1 if the broker gave no time."""


class Source(Tolerant):
    """The partition that a ledger is made from. A topic that is made again gets a new id."""

    partition: int
    partitions: int
    topic_ids: dict[str, str]
    """Of the `events`, `ledger` and `wallet` topics."""


class GenesisEntry(BaseEntry):
    """Entry 1. Whoever holds its secret can test guesses at any entry, so evidence omits it."""

    kind: Literal["genesis"]
    secret: Hex256
    source: Source | None


class EventEntry(LinkedEntry):
    """One incoming record and its verdict."""

    kind: Literal["event"]
    rules: int | None
    """The `seq` of the rules that were current in the pit."""
    controls: int | None = Field(default=None, exclude_if=lambda seq: seq is None)
    """The `seq` of the controls that judged it, if the pit had any."""
    type: str | None
    id: str | None
    verdict: Verdict
    code: Code | None
    caused: int
    """How many entries follow because of this event."""
    warning: str | None = None
    reason: str | None = None
    """Why a record is malformed."""
    text: str | None
    """The record as received. Null where it had no value, or is in `base64`."""
    base64: str | None = None
    length: int | None = None
    """Given, with `sha256`, where only the first 64 KiB are kept."""
    sha256: Hex256 | None = None
    key: str | None = None
    """The start of the record's key, where that is not the pit."""
    partition: int | None = None
    """With `offset` and `arrived_ms`: where the record was first published.

    Where `forwarded` is given, these three are only what the record's header claims.
    """
    offset: int | None = None
    arrived_ms: int | None = None
    forwarded: Arrival | None = None
    """Where its copy arrived, if it says that it was first published to another partition."""


class JackpotEntry(LinkedEntry):
    """What new rules, or an adjustment, did to the jackpot."""

    kind: Literal["jackpot"]
    cause: int
    rules: int
    currency: str
    decimals: int
    before: Figures
    after: Figures


class Award(Tolerant):
    """What one P1 line paid: from the meter as it stood, a share in minor units to each winner."""

    meter: Figure
    winners: int
    share: int


class RevisionEntry(LinkedEntry):
    """A close, a void, or a correction of a closed round. One instruction per player follows."""

    kind: Literal["revision"]
    cause: int
    revision: int
    action: Literal["settlement", "resettlement", "void"]
    round_rules: int
    rules: int
    seed: int
    ceiling: int | None
    players: int
    progressive_bets: int
    awards: dict[str, Award]
    before: Figures
    after: Figures
    movement: Figures
    """What the round's next amendment would take back."""


class InstructionEntry(LinkedEntry):
    kind: Literal["instruction"]
    cause: int
    instruction: Instruction


class ForwardEntry(BaseEntry, Arrival):
    """In a partition's stray ledger: a record was sent on to its pit's own partition."""

    kind: Literal["forward"]
    to_pit: str
    to_partition: int


Entry = Annotated[
    GenesisEntry | EventEntry | JackpotEntry | RevisionEntry | InstructionEntry | ForwardEntry,
    Field(discriminator="kind"),
]
