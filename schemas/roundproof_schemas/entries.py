"""Ledger entries as Roundproof writes them. The order of the fields is that of their bytes.

The ledger's codec adds each one's hash. `entry_models.py` has the published models, which say what
the fields mean, and a test holds the two together.
"""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from roundproof_schemas.instructions import Instruction, Written
from roundproof_schemas.rules import P1Hand
from roundproof_schemas.verdicts import Code, Verdict

FORMAT_VERSION = 1
NO_TIMESTAMP = -1
"""The `arrived_ms` of a record that the broker did not stamp."""

Seq = Annotated[int, Meta(ge=1, le=2**63 - 1)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Partition = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Milliseconds = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Hex256 = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Figure = Annotated[str, Meta(pattern=r"\A-?[0-9]{1,200}\.[0-9]{4}\Z")]
Action = Literal["settlement", "resettlement", "void"]


class Arrival(Written):
    partition: Partition
    offset: Count
    arrived_ms: Milliseconds


class Origin(Arrival):
    """Where a record came from. With `forwarded`, the first arrival is only what it claims."""

    forwarded: Arrival | None = None
    key: str | None = None

    @property
    def landing(self) -> Arrival:
        """Where a worker itself read it."""
        return self.forwarded or self


class SourcePartition(Written):
    partition: Partition
    partitions: Partition
    topic_ids: dict[str, str]


class Figures(Written):
    meter: Figure
    reserve: Figure
    contributed: Figure
    house: Figure
    awarded: Figure


class PaidAward(Written):
    meter: Figure
    winners: Seq
    share: int


class _Entry(Written, kw_only=True):
    v: int
    pit: str
    seq: Seq
    kind: str
    engine: int


class _Linked(_Entry, kw_only=True):
    round: str | None
    prev: Seq | None
    prev_table: Seq | None


class GenesisEntry(_Entry, kw_only=True):
    kind: Literal["genesis"]
    secret: Hex256
    source: SourcePartition | None


class EventEntry(_Linked, kw_only=True):
    """A well-formed event. `prev_player` is unset unless it is a player's."""

    kind: Literal["event"]
    prev_player: Seq | UnsetType | None = UNSET
    rules: Seq | None
    controls: Seq | None = None
    type: str
    id: str
    verdict: Verdict
    code: Code | None
    caused: Count
    warning: str | None = None
    text: str
    key: str | None = None
    partition: Partition | None = None
    offset: Count | None = None
    arrived_ms: Milliseconds | None = None
    forwarded: Arrival | None = None

    @property
    def is_of_a_player(self) -> bool:
        return self.prev_player is not UNSET

    @property
    def origin(self) -> Origin | None:
        """None for an event that was settled from a file."""
        if self.offset is None or self.partition is None or self.arrived_ms is None:
            return None
        return Origin(self.partition, self.offset, self.arrived_ms, self.forwarded, self.key)


class MalformedEntry(_Entry, kw_only=True):
    """A record that is no event. It counts for nothing, so it has no round and no links."""

    kind: Literal["event"]
    round: None
    rules: Seq | None
    controls: Seq | None = None
    type: None
    id: None
    verdict: Literal["refused"]
    code: Literal["malformed"]
    caused: Literal[0]
    reason: Annotated[str, Meta(min_length=1)]
    text: str | None
    base64: bytes | None = None
    length: Count | None = None
    sha256: Hex256 | None = None
    key: str | None = None
    partition: Partition
    offset: Count
    arrived_ms: Milliseconds
    forwarded: Arrival | None = None

    @property
    def origin(self) -> Origin:
        return Origin(self.partition, self.offset, self.arrived_ms, self.forwarded, self.key)


class JackpotEntry(_Linked, kw_only=True):
    kind: Literal["jackpot"]
    round: None
    cause: Seq
    rules: Seq
    currency: str
    decimals: Annotated[int, Meta(ge=0, le=30)]
    before: Figures
    after: Figures


class RevisionEntry(_Linked, kw_only=True):
    kind: Literal["revision"]
    round: str
    cause: Seq
    revision: Seq
    action: Action
    round_rules: Seq
    rules: Seq
    seed: int
    ceiling: int | None
    players: Count
    progressive_bets: Count
    awards: dict[P1Hand, PaidAward]
    before: Figures
    after: Figures
    movement: Figures


class InstructionEntry(_Linked, kw_only=True):
    kind: Literal["instruction"]
    round: str
    prev_player: Seq
    cause: Seq
    instruction: Instruction


class ForwardEntry(_Entry, kw_only=True):
    kind: Literal["forward"]
    partition: Partition
    offset: Count
    arrived_ms: Milliseconds
    to_pit: str
    to_partition: Partition

    @property
    def origin(self) -> Origin:
        return Origin(self.partition, self.offset, self.arrived_ms)


ResultEntry = JackpotEntry | RevisionEntry | InstructionEntry
"""What an event caused."""
LinkedEntry = EventEntry | ResultEntry
RecordEntry = EventEntry | MalformedEntry | ForwardEntry
"""The one entry that each incoming record gets."""
Entry = GenesisEntry | RecordEntry | ResultEntry


def landing_of(entry: Entry) -> Arrival | None:
    """Where a worker read the record that this entry answers, if it answers one from Kafka."""
    origin = entry.origin if isinstance(entry, RecordEntry) else None
    return origin.landing if origin else None
