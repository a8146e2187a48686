"""Settling events straight into a ledger file, with no Kafka."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from roundproof_ledger.book import Book
from roundproof_ledger.event_files import BadEvent, Parsed, read_events
from roundproof_ledger.sources import Progress
from roundproof_ledger.store import Store
from roundproof_ledger.text_files import name_of, opened
from roundproof_schemas.errors import BadInput, MalformedEvent
from roundproof_schemas.parsing import EventLike, event_bytes, parse_event

EVENTS_PER_COMMIT = 4000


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


def settle_file(events: Path, ledger: Path, progress: Progress = lambda _: None) -> Settled:
    with opened(events) as stream:
        return _settle(read_events(stream, name_of(events)), ledger, progress)


def settle_events(events: Iterable[EventLike], ledger: Path) -> Settled:
    return _settle(_in_batches(events), ledger, lambda _: None)


def _in_batches(events: Iterable[EventLike]) -> Iterator[list[Parsed]]:
    batch: list[Parsed] = []
    for number, event in enumerate(events, 1):
        try:
            text = event_bytes(event)
            batch.append((parse_event(text), text))
        except MalformedEvent as error:
            yield batch
            raise BadEvent(f"Event {number}", error, taken=number - 1) from None
        if len(batch) == EVENTS_PER_COMMIT:
            yield batch
            batch = []
    yield batch


def _settle(batches: Iterable[list[Parsed]], ledger: Path, progress: Progress) -> Settled:
    """Each batch is one transaction, so a kill leaves whole events and all that they caused."""
    settled = Settled()
    with Store.writing(ledger) as store:
        book = embedded_book(store, ledger)
        for batch in batches:
            for event, text in batch:
                entry = book.record(event, text)
                if entry["verdict"] == "accepted":
                    settled.accepted += 1
                elif entry["verdict"] == "duplicate":
                    settled.duplicates += 1
                else:
                    settled.refused[entry["code"]] += 1
            written = book.take_written()
            settled.instructions += sum(entry["kind"] == "instruction" for entry, _ in written)
            store.commit()
            progress(len(batch))
    return settled


def embedded_book(store: Store, ledger: Path) -> Book:
    if store.positions() or store.has_flag("copy"):
        raise BadInput(
            f"{ledger} is a copy of a ledger on Kafka, and adding to it here would fork it: "
            "use --kafka."
        )
    return Book(store)
