"""Settling events straight into a ledger file, with no Kafka."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from roundproof_ledger.errors import DamagedFile
from roundproof_ledger.files.events import (
    BadEvent,
    EventBatches,
    Notify,
    NotTaken,
    Parsed,
    reading_events,
)
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.store import Store
from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas.entries import EventEntry, InstructionEntry
from roundproof_schemas.errors import MalformedEvent, Tampered
from roundproof_schemas.parsing import EventLike, event_bytes, parse_event

EVENTS_PER_STEP = 250
"""Few enough to stay in the processor's cache between parsing, deciding and sealing."""
ENTRIES_PER_COMMIT = 10_000
"""One small event can cause thousands of entries, which wait in memory for their commit."""


@dataclass(slots=True)
class Settled:
    """What a run added to the ledger."""

    accepted: int = 0
    duplicates: int = 0
    refused: Counter[str] = field(default_factory=Counter)
    """By code."""
    instructions: int = 0

    @property
    def events(self) -> int:
        return self.accepted + self.duplicates + self.refused.total()


def settle_file(
    events: Path,
    ledger: Path,
    progress: Progress = lambda _: None,
    as_is: bool = False,
    notify: Notify = lambda _: None,
) -> Settled:
    with reading_events(events, EVENTS_PER_STEP, as_is, notify) as batches:
        return _settle(batches, ledger, progress)


def settle_events(events: Iterable[EventLike], ledger: Path) -> Settled:
    return _settle(_in_batches(events), ledger, lambda _: None)


def _in_batches(events: Iterable[EventLike]) -> EventBatches:
    batch: list[Parsed] = []
    taken = 0
    try:
        for event in events:
            try:
                text = event_bytes(event)
                batch.append((parse_event(text), text))
            except MalformedEvent as fault:
                yield batch
                raise NotTaken(len(batch), fault) from None
            if len(batch) == EVENTS_PER_STEP:
                yield batch
                batch, taken = [], taken + len(batch)
        yield batch
    except NotTaken as refusal:
        taken += refusal.place_in_batch
        raise BadEvent(f"Event {taken + 1}", refusal.fault, taken) from None


def _settle(batches: EventBatches, ledger: Path, progress: Progress) -> Settled:
    """A transaction ends between events, so a kill leaves whole events and all that they caused."""
    settled = Settled()
    with embedded_store(ledger) as store:
        writer, uncommitted = LedgerWriter(store), 0
        for batch in batches:
            for place, (event, text) in enumerate(batch):
                try:
                    uncommitted += 1 + writer.record(event, text).caused
                except MalformedEvent as fault:
                    store.commit()
                    batches.throw(NotTaken(place, fault))
                if uncommitted >= ENTRIES_PER_COMMIT:
                    _count(store, settled)
                    store.commit()
                    uncommitted = 0
            _count(store, settled)
            if uncommitted and len(batch) < EVENTS_PER_STEP:  # No more has arrived yet.
                store.commit()
                uncommitted = 0
            progress(len(batch))
    return settled


def _count(store: Store, settled: Settled) -> None:
    for entry in store.take_new().entries:
        if not isinstance(entry, EventEntry):
            settled.instructions += isinstance(entry, InstructionEntry)
        elif entry.verdict == "accepted":
            settled.accepted += 1
        elif entry.verdict == "duplicate":
            settled.duplicates += 1
        else:
            settled.refused[entry.code or ""] += 1


@contextmanager
def embedded_store(ledger: Path) -> Iterator[Store]:
    """The file is the only copy of its entries, so damage comes with a way to keep them."""
    try:
        with Store.writing(ledger, embedded=True) as store:
            yield store
    except (Tampered, DamagedFile) as damage:
        remedy = (
            f"Nothing more was written. If only its indexes are damaged, `roundproof reindex "
            f"--ledger {ledger} --out NEW` makes a sound copy; otherwise restore a backup."
        )
        if isinstance(damage, DamagedFile):
            raise DamagedFile(f"{damage} {remedy}") from damage
        raise Tampered(None, None, f"{damage} {remedy}") from damage
