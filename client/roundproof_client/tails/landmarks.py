"""Where the entries lie that say how a pit stands, however long ago they were written.

Workers put these in a header of each meter record. They name events' offsets, and not the ledger
topic's, because an entry records the first and a worker never learns the second.
"""

from typing import NamedTuple

import msgspec

from roundproof_client.reader import Record
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.reader import LedgerReader
from roundproof_schemas.entries import Figures

HEADER = "roundproof-landmarks"
MAX_OPEN_ROUNDS = 1000
MAX_BYTES = 64 * 1024
"""With more, the header would be too large to repeat, so readers must read the whole partition."""


class Landmark(msgspec.Struct, array_like=True, frozen=True):
    seq: int
    landed: int | None = None
    """The offset at which the event that is this entry, or caused it, was read."""


class Landmarks(msgspec.Struct, frozen=True):
    """All as of `last`."""

    last: Landmark
    rules: Landmark
    controls: Landmark | None
    open_rounds: dict[str, Landmark]
    """Each one's last entry, oldest round first."""


class MarkedMeter(NamedTuple):
    seq: int
    """With `jackpot`, as of the meter itself, which may be later than its landmarks."""
    jackpot: Figures
    landmarks: Landmarks


def landmarks_header(store: LedgerReader, head: Head) -> list[tuple[str, bytes]]:
    def at(seq: int) -> Landmark:
        landing = store.landing_at(head, seq)
        return Landmark(seq, landing.offset if landing else None)

    if head.rules is None or head.open_rounds > MAX_OPEN_ROUNDS:
        return []
    controls = store.controls_of(head)
    rounds = {each: at(store.last_of(head, each) or 1) for each in store.open_rounds(head.pit)}
    found = Landmarks(at(head.size), at(head.rules), at(controls) if controls else None, rounds)
    text = msgspec.json.encode(found)
    return [(HEADER, text)] if len(text) <= MAX_BYTES else []


def marked_meter_in(record: Record) -> MarkedMeter | None:
    """None where it has no landmarks, as when release 1 or a restore wrote it."""
    try:
        marks = msgspec.json.decode(dict(record.headers).get(HEADER) or b"", type=Landmarks)
        stated = msgspec.json.decode(record.value)
        jackpot = Figures(*(stated[name] for name in Figures.__struct_fields__))
        return MarkedMeter(stated["seq"], jackpot, marks)
    except (msgspec.DecodeError, LookupError, TypeError):
        return None
