"""Settling events straight into a ledger file, with no Kafka."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from roundproof_ledger.book import Book
from roundproof_ledger.event_files import Parsed
from roundproof_ledger.store import Store
from roundproof_schemas.errors import BadInput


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


def settle_batches(
    batches: Iterable[list[Parsed]], ledger: Path, progress: Callable[[int], None] = lambda _: None
) -> Settled:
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
    if store.positions():
        raise BadInput(
            f"{ledger} is a copy of a ledger on Kafka, and adding to it here would fork it: "
            "use --kafka."
        )
    return Book(store)
