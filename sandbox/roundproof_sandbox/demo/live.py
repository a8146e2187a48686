"""Simulated play that goes on, and is signed as an archive would be, while the console shows it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.store.store import Store
from roundproof_ledger.writer import LedgerWriter
from roundproof_sandbox.demo.evening import STARTS
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.pacing import paced
from roundproof_sandbox.simulator.table import Mishaps
from roundproof_schemas.parsing import parse_event

EVENTS_PER_SECOND = 40


@contextmanager
def playing_on(ledger: Path, signer: Signer) -> Iterator[None]:
    stopping = threading.Event()
    play = threading.Thread(target=_play, args=(ledger, signer, stopping))
    play.start()
    try:
        yield
    finally:
        stopping.set()
        play.join()


def _play(ledger: Path, signer: Signer, stopping: threading.Event) -> None:
    plan = Plan(8, None, mishaps=Mishaps(0.005, 0.01, 0.01), start=STARTS + timedelta(minutes=1))
    with Store.writing(ledger) as store:
        writer = LedgerWriter(store)
        for batch in paced(simulate(plan), EVENTS_PER_SECOND):
            if stopping.is_set():
                return
            for text in batch:
                writer.record(parse_event(text), text)
            for pit in {entry.pit for entry in store.take_new().entries}:
                if head := store.head(pit):
                    Checkpoint.sign(pit, head.size, head.root, signer).keep(store)
            store.commit()
