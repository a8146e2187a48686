"""The flags with which a command that a page shows finds the ledger."""

import shlex
from contextlib import suppress
from typing import NamedTuple, Self

from roundproof_ledger.store.bookmarks import has_bookmarks
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError
from roundproof_services.console.opening.place import LedgerPlace

BROKERS, LEDGER_FILE = '--kafka "$BROKERS"', '--ledger "$LEDGER"'


class Target(NamedTuple):
    to_read: str = ""
    to_write: str = BROKERS

    @classmethod
    def of(cls, place: LedgerPlace, store: Store) -> Self:
        address = place.address if place.is_location else str(place.path.absolute())
        ledger = shlex.join(["--ledger", address])
        if not _is_on_kafka(place, store):
            return cls(ledger, LEDGER_FILE if place.is_location else ledger)
        # Where there are volumes, the topic may have been trimmed.
        return cls(ledger, f"{BROKERS} {ledger}" if has_bookmarks(store.sql) else BROKERS)

    @property
    def advice(self) -> str | None:
        """The phrase about the variable that it leaves to the reader."""
        if self.to_write == LEDGER_FILE:
            return "holds.ledger_file"
        return "holds.brokers" if self.to_write.startswith(BROKERS) else None


def _is_on_kafka(place: LedgerPlace, store: Store) -> bool:
    if store.has_flag("copy") and not place.is_location:
        return True
    for pit in store.pits():
        with suppress(RoundproofError):  # Any pit that can be read will say.
            return store.source_of(pit) is not None
    return False
