"""The holds of a player's row, as they stand now."""

from dataclasses import dataclass
from typing import Literal

from roundproof_analysis.controls.holds import find_hold
from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.store.hold_index import HoldStatus
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_replay.wording import Words
from roundproof_schemas.entries import InstructionEntry, LinkedEntry


@dataclass(frozen=True, slots=True)
class HoldSummary:
    hold: str
    of: Literal["win", "refund"]
    status: HoldStatus
    amount: int
    """What it withholds, or what its release paid."""
    currency: str
    decimals: int | None

    def in_words(self, say: Words) -> str:
        amount, of = say.money(self.amount, self.currency, self.decimals), say(f"hold.of_{self.of}")
        standing = say(f"hold.{self.status}", amount=amount, of=of)
        return say("note.hold", standing=standing, id=self.hold)


def holds_named_in(reader: PitReader, entries: list[LinkedEntry]) -> list[HoldSummary]:
    """A hold's end may be filed under another time than these, so the index of holds is asked."""
    ids = (each.instruction.hold for each in entries if isinstance(each, InstructionEntry))
    return [_summary(reader, each) for each in dict.fromkeys(ids) if each]


def _summary(reader: PitReader, hold_id: str) -> HoldSummary:
    hold = find_hold(reader, hold_id)
    if hold is None:
        raise DamagedIndex("holds", reader.pit)
    unit = hold.latest.currency, hold.decimals
    return HoldSummary(
        hold_id, "win" if hold.is_of_a_win else "refund", hold.status, hold.amount, *unit
    )
