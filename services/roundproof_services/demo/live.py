"""Simulated play that goes on, and is signed as an archive would be, while the console shows it."""

import threading
from datetime import timedelta
from pathlib import Path

from roundproof_ledger.book import Book
from roundproof_ledger.checkpoints import Checkpoint
from roundproof_ledger.notes import Signer
from roundproof_ledger.store import Store
from roundproof_schemas.parsing import parse_event
from roundproof_services.demo.evening import STARTS
from roundproof_services.simulator.casino import Plan, simulate
from roundproof_services.simulator.pacing import paced
from roundproof_services.simulator.table import Mishaps

EVENTS_PER_SECOND = 40


def play_on(ledger: Path, signer: Signer, stopping: threading.Event) -> None:
    plan = Plan(8, None, mishaps=Mishaps(0.005, 0.01, 0.01), start=STARTS + timedelta(minutes=1))
    with Store.writing(ledger) as store:
        book = Book(store)
        for batch in paced(simulate(plan), EVENTS_PER_SECOND):
            if stopping.is_set():
                return
            for text in batch:
                book.record(parse_event(text), text)
            for pit in {entry["pit"] for entry, _ in book.take_written()}:
                if head := store.head(pit):
                    Checkpoint.sign(pit, head.size, head.root, signer).keep(store)
            store.commit()
