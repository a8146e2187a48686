"""A meter's history as the points of a small chart. It costs the same however long that is."""

from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from roundproof_engine.jackpot import SCALE
from roundproof_ledger.codec import value_of
from roundproof_ledger.errors import DamagedIndex, MisshapenEntry
from roundproof_ledger.recorded import event_in
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.searches import seqs_before
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import JackpotEntry, RevisionEntry
from roundproof_schemas.events import Event

SAMPLES = 60
WIDTH, HEIGHT = 600, 140
_CAUSES = "rules_published", "jackpot_adjusted", "round_closed", "round_voided", "cards_corrected"


@dataclass(frozen=True, slots=True)
class Chart:
    points: str
    lowest: int
    highest: int
    start: datetime
    end: datetime


def movement_at(store: Store, head: Head, seq: int) -> tuple[JackpotEntry | RevisionEntry, Event]:
    """An entry with the jackpot's figures, and the event that caused it."""
    entry = store.entry(head, seq)
    if not isinstance(entry, JackpotEntry | RevisionEntry):
        raise DamagedIndex("lookups", head.pit)
    event = event_in(store.entry(head, entry.cause))
    if event is None or event.type not in _CAUSES:
        raise MisshapenEntry(head.pit, seq, "its cause cannot move the jackpot")
    return entry, event


def meter_chart(store: Store, head: Head) -> Chart | None:
    """Even samples, and both sides of the latest awards and adjustments."""
    seqs = set(seqs_before(store, head.pit, "jackpot", head.size + 1, SAMPLES // 2))
    for step in range(1, SAMPLES + 1):
        seqs.update(seqs_before(store, head.pit, "figures", head.size * step // SAMPLES + 1, 1))
    times, meters = [], []
    for entry, cause in (movement_at(store, head, seq) for seq in sorted(seqs)):
        for figures in (entry.before, entry.after):
            if meter := value_of(figures.meter) // SCALE:
                times.append(cause.at)
                meters.append(meter)
    if len(meters) < 2:
        return None
    times = list(accumulate(times, max))  # Tables' clocks may disagree.
    lowest, highest = min(meters), max(meters)
    seconds = (times[-1] - times[0]).total_seconds() or 1
    points = (
        f"{(at - times[0]).total_seconds() / seconds * WIDTH:.1f},"
        f"{HEIGHT - (meter - lowest) / (highest - lowest or 1) * HEIGHT:.1f}"
        for at, meter in zip(times, meters, strict=True)
    )
    return Chart(" ".join(points), lowest, highest, times[0], times[-1])
