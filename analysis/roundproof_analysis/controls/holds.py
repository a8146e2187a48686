"""A pit's holds, read from the entries that its index points to."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.store.hold_index import (
    HoldRow,
    HoldStatus,
    all_holds,
    hold_row,
    waiting_holds,
)
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_replay.arrivals import arrival_of
from roundproof_replay.wording import Words
from roundproof_schemas.entries import EventEntry, InstructionEntry, RevisionEntry
from roundproof_schemas.instructions import Instruction


class MeterShare(NamedTuple):
    base: int
    """In the base currency."""
    converted: int


class HoldView(NamedTuple):
    row: HoldRow
    latest: Instruction
    is_of_a_win: bool
    began_at: datetime
    """When the event that began it reached the broker. For a file's event, its own time."""
    decimals: int | None

    @property
    def status(self) -> HoldStatus:
        return self.row.status

    @property
    def amount(self) -> int:
        """What it withholds, or what its release paid."""
        return self.latest.amount if self.status == "released" else self.latest.withheld or 0

    @property
    def age_seconds(self) -> int:
        return max(0, int((datetime.now(UTC) - self.began_at).total_seconds()))

    def age(self, say: Words) -> str:
        hours, minutes = divmod(self.age_seconds // 60, 60)
        if hours >= 24:
            return say("age.days", days=hours // 24, hours=hours % 24)
        return say("age.hours" if hours else "age.minutes", hours=hours, minutes=minutes)


def holds_in(reader: PitReader, *, ended_too: bool = False) -> Iterator[HoldView]:
    """Oldest first."""
    store, pit = reader.store, reader.pit
    rows = all_holds(store, pit) if ended_too else waiting_holds(store.sql, pit)
    return (view_of(reader, row) for row in rows)


def find_hold(reader: PitReader, hold_id: str) -> HoldView | None:
    row = hold_row(reader.store, reader.pit, hold_id)
    return view_of(reader, row) if row else None


def holds_of_round(reader: PitReader, round_id: str) -> list[HoldView]:
    entries = reader.store.round_entries(reader.head, round_id)
    ids = [each.instruction.hold for each in entries if isinstance(each, InstructionEntry)]
    return list(filter(None, (find_hold(reader, each) for each in dict.fromkeys(ids) if each)))


def meter_share_in(reader: PitReader, hold: HoldView, before: int) -> MeterShare | None:
    """What its player won from the meter, in the last revision before this entry."""
    back = reader.store.walk_back(reader.head, hold.latest.round, hold.row.latest, "prev_player")
    for entry in back if hold.is_of_a_win else ():
        if (
            isinstance(entry, InstructionEntry)
            and entry.instruction.revision
            and entry.seq < before
        ):
            revision = reader.entry_at(entry.cause + 1)
            line = next((each for each in entry.instruction.lines if each.from_meter), None)
            if not (line and line.from_meter and isinstance(revision, RevisionEntry)):
                return None
            shares = {f"p1:{hand}": award.share for hand, award in revision.awards.items()}
            return MeterShare(shares[line.prize or ""], line.from_meter)
    return None


def why_held(reader: PitReader, hold: HoldView, say: Words) -> str:
    """By the controls under which it began, which need not be those in force."""
    paid, first = hold.latest, _instruction_at(reader, hold.row, hold.row.begun)
    cause = reader.entry_at(first.cause)
    if not (isinstance(cause, EventEntry) and cause.controls):
        raise DamagedIndex("holds", reader.pit)
    control_set = reader.control_set_at(cause.controls)
    if not (hold.is_of_a_win or control_set.lists_operator(paid.operator)):
        return say("why_held.operator")
    if (threshold := (control_set.controls.hold_from or {}).get(paid.currency)) is None:
        return say("why_held.currency", currency=paid.currency)
    phrase = "why_held.win" if hold.is_of_a_win else "why_held.refund"
    return say(phrase, threshold=say.money(threshold, paid.currency, hold.decimals))


def view_of(reader: PitReader, row: HoldRow) -> HoldView:
    first, latest = (_instruction_at(reader, row, seq) for seq in (row.begun, row.latest))
    if row.status != _status_in(reader, row, latest.instruction):
        raise DamagedIndex("holds", reader.pit)
    began_at = arrival_of(reader.entry_at(first.cause)) or first.instruction.at
    return HoldView(
        row,
        latest.instruction,
        is_of_a_win=first.instruction.revision > 0,
        began_at=datetime.fromisoformat(began_at),
        decimals=_decimals_of(reader, first),
    )


def _decimals_of(reader: PitReader, first: InstructionEntry) -> int | None:
    """They never change, but the rules in force may have dropped the currency."""
    paid = first.instruction
    for seq in filter(None, _rules_around(reader, first)):
        if currency := reader.rule_set_at(seq).rules.currencies.get(paid.currency):
            return currency.decimals
    return None


def _rules_around(reader: PitReader, first: InstructionEntry) -> Iterator[int | None]:
    """Those of the hold's beginning, of its round's opening, and of today."""
    for seq in first.cause, reader.store.opened_in(reader.head, first.instruction.round):
        if seq and isinstance(entry := reader.entry_at(seq), EventEntry):
            yield entry.rules
    yield reader.head.rules


def _status_in(reader: PitReader, row: HoldRow, latest: Instruction) -> HoldStatus:
    """By the entries, which are checked, where the index is not."""
    kind = (
        _instruction_at(reader, row, row.resolved).instruction.kind if row.resolved else latest.kind
    )
    if kind in ("release", "forfeit"):
        return "released" if kind == "release" else "forfeited"
    return "waiting" if latest.withheld else "empty"


def _instruction_at(reader: PitReader, row: HoldRow, seq: int) -> InstructionEntry:
    entry = reader.entry_at(seq)
    if not isinstance(entry, InstructionEntry) or entry.instruction.hold != row.id:
        raise DamagedIndex("holds", reader.pit)
    return entry
