"""What a note says: all that readers still need to know of the records before its cut."""

from typing import NamedTuple

from msgspec import Struct

from roundproof_schemas.entries import Figures, SourcePartition


class Note(Struct, frozen=True, kw_only=True):
    """Of one partition."""

    cut: int
    """The first offset that stays. It is 0 where a restore never wrote the older records."""
    location: str


class PitNote(Struct, frozen=True, kw_only=True):
    """How a pit stood after its last entry before the cut."""

    size: int
    root: bytes
    held_by: tuple[int, int, str] | None
    """The bookmark of volumes that hold those entries."""
    rules: int | None
    controls: int | None
    jackpot: Figures | None
    open_rounds: dict[str, int]
    """Each one's last entry, oldest round first."""


class LedgerNote(Note, frozen=True, kw_only=True):
    pits: dict[str, PitNote]
    last_pit: str | None = None
    """Whose entry lay just before the cut."""
    source: SourcePartition | None = None
    plan: str | None = None
    """With `source`, what the partition's first record told: the header of a restore's plan."""
    next_event: int = 0
    """The entries before the cut answer every record of the events partition before this."""
    events_gone: dict[str, int] = {}
    """By pit: no entry up to this one answers a record that the events partition still has."""


class LastInstruction(NamedTuple):
    """Of one pit and operator, before the cut."""

    seq: int
    offset: int
    copies: dict[str, int]
    """Of those that a restore wrote: the last `seq` under each value of its header."""


class WalletNote(Note, frozen=True, kw_only=True):
    sizes: dict[str, int]
    """By pit: the instructions before the cut are those of the entries up to this one."""
    lasts: dict[str, dict[str, LastInstruction]]
    """By pit, and then by operator."""
    is_restored: bool = False
    has_deliverer: bool = False
    """Kafka forgets a deliverer that is down for a week, but its instructions are still due."""

    def lasts_of(self, operator: str) -> dict[str, LastInstruction]:
        """By pit."""
        return {pit: each[operator] for pit, each in self.lasts.items() if operator in each}
