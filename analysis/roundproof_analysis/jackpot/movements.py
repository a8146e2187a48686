"""One movement of a jackpot, in parts that lead from its figures before to its figures after."""

from collections.abc import Iterator
from typing import NamedTuple

from roundproof_engine.jackpot import SCALE, Jackpot
from roundproof_ledger.codec import jackpot_in
from roundproof_ledger.errors import DamagedIndex, MisshapenEntry
from roundproof_ledger.recorded import event_in
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_schemas.entries import JackpotEntry, RevisionEntry
from roundproof_schemas.events import Event, JackpotAdjusted

_AMENDMENTS = "round_voided", "cards_corrected"
_CAUSES = "rules_published", "jackpot_adjusted", "round_closed", *_AMENDMENTS


class Part(NamedTuple):
    """What it adds to each, in ten-thousandths of a minor unit."""

    name: str
    meter: int
    reserve: int


def movement_at(reader: PitReader, seq: int) -> tuple[JackpotEntry | RevisionEntry, Event]:
    """An entry with the jackpot's figures, and the event that caused it."""
    entry = reader.entry_at(seq)
    if not isinstance(entry, JackpotEntry | RevisionEntry):
        raise DamagedIndex("lookups", reader.pit)
    event = event_in(reader.entry_at(entry.cause))
    if event is None or event.type not in _CAUSES:
        raise MisshapenEntry(reader.pit, seq, "its cause cannot move the jackpot")
    return entry, event


def parts_of(reader: PitReader, entry: JackpotEntry | RevisionEntry, cause: Event) -> list[Part]:
    """Of an amendment they are net: what it counts, less what it takes back."""
    change = jackpot_in(entry.after).minus(jackpot_in(entry.before))
    parts = list(_direct(reader, entry, cause, change))
    meter = change.meter - sum(part.meter for part in parts)
    reserve = change.reserve - sum(part.reserve for part in parts)
    is_first, is_amendment = not any(jackpot_in(entry.before)), cause.type in _AMENDMENTS
    parts += _levelling(meter, reserve, is_first=is_first, is_amendment=is_amendment)
    return [part for part in parts if part.meter or part.reserve]


def _direct(
    reader: PitReader, entry: JackpotEntry | RevisionEntry, cause: Event, change: Jackpot
) -> Iterator[Part]:
    if isinstance(cause, JackpotAdjusted):
        yield Part("adjustment", cause.meter * SCALE, cause.reserve * SCALE)
    elif isinstance(entry, RevisionEntry):
        rules = reader.rule_set_at(entry.round_rules).rules.progressive
        to_meter = change.contributed * rules.meter_bp // (rules.meter_bp + rules.reserve_bp or 1)
        name = "contributions" if change.contributed > 0 else "contributions_back"
        yield Part(name, to_meter, change.contributed - to_meter)
        yield Part("awards" if change.awarded > 0 else "awards_back", -change.awarded, 0)


def _levelling(meter: int, reserve: int, *, is_first: bool, is_amendment: bool) -> list[Part]:
    """What is left is the house's money, and a transfer between the meter and the reserve."""
    house = meter + reserve
    house_to_reserve = sorted((0, reserve, house))[1]
    to_reserve = reserve - house_to_reserve
    top_up = "seed" if is_first else "top_up" if house > 0 else "top_up_back"
    # An amendment may also undo a refill, which its net figures cannot tell from an overflow.
    overflow = "to_reserve" if is_amendment else "over_ceiling"
    return [
        Part(overflow if to_reserve > 0 else "from_reserve", -to_reserve, to_reserve),
        Part(top_up, house - house_to_reserve, 0),
        Part("shortfall" if house > 0 else "top_up_back", 0, house_to_reserve),
    ]
