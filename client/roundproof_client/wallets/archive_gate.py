"""Holding an instruction back until an archive has it, so that no wallet is paid what can be lost.

The archiver audits each entry before it commits it, and a commit is on disk before any reader can
see it. So whatever can be read from the file is safe.
"""

import time
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import msgspec

from roundproof_ledger.codec import checked_leaf, instruction_in, salt_of
from roundproof_ledger.recorded import opening_in
from roundproof_ledger.store.search.index import NO_TIME
from roundproof_ledger.store.search.queries import seqs_at
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.locations import is_location
from roundproof_schemas.display import printable
from roundproof_schemas.errors import BadInput, RoundproofError, Unsafe
from roundproof_schemas.fields import utc_text

RETRY_SECONDS = 0.05
LOCATION_RETRY_SECONDS = 1
"""Each look costs requests for every pit, and volumes come seldom."""
STALL_SECONDS = 10
LOOKED_AHEAD = 2000


class _Payment(msgspec.Struct):
    """The fields by which an instruction is found."""

    seq: int
    pit: str
    table: str | None
    round: str
    operator: str
    player: str
    at: str

    def __str__(self) -> str:
        return printable(f"instruction {self.seq} of pit {self.pit} for {self.operator}"[:400])


_decode = msgspec.json.Decoder(_Payment).decode


class NotArchived(Unsafe):
    """The archive will never hold this instruction, since it has another in its place."""


class ArchiveGate:
    """For one reader, who asks in order."""

    def __init__(self, archive: Path, operator: str | None) -> None:
        self._archive = archive
        self._operator = operator
        self._held: set[bytes] = set()
        self._waiting_since: float | None = None
        self._has_stalled = False
        self.why = ""
        """What it last waited for."""

    @property
    def waited_seconds(self) -> float:
        return 0 if self._waiting_since is None else time.monotonic() - self._waiting_since

    @property
    def retry_seconds(self) -> float:
        return LOCATION_RETRY_SECONDS if is_location(self._archive) else RETRY_SECONDS

    def has_seen(self, instruction: bytes) -> bool:
        return instruction in self._held

    def holds(self, instruction: bytes, following: Iterable[bytes]) -> bool:
        """Those that follow it are looked up too, since opening the file costs the most."""
        self._held = set()
        try:
            with Store.reading(self._archive) as store:
                held = self._look_up(store, instruction, islice(following, LOOKED_AHEAD))
            self._held = held  # Only now: a reader without locks learns last that the file changed.
        except NotArchived:
            self._waiting_since = None
            raise
        except RoundproofError as error:
            self.why = f"It cannot be read: {error}"
        if self._held:
            self._waiting_since, self._has_stalled = None, False
        elif self._waiting_since is None:
            self._waiting_since = time.monotonic()
        return bool(self._held)

    def stall(self) -> str | None:
        """Once in each long wait: what to tell a person."""
        if self._has_stalled or self.waited_seconds < STALL_SECONDS:
            return None
        self._has_stalled = True
        return f"Payouts have waited {self.waited_seconds:.0f} s for the archive. {self.why}"

    def _look_up(self, store: Store, first: bytes, following: Iterable[bytes]) -> set[bytes]:
        """Up to the first that is not there."""
        if not (store.has_flag("copy") and store.is_searchable):
            raise BadInput(f"{self._archive} was not written by `roundproof archive`.")
        time_of = lru_cache(partial(_opening_time, store))
        payment = _payment_in(first)
        if payment and not _has_reached(store, payment):
            self.why = (
                f"{self._archive} does not yet hold {payment}. Check that `roundproof archive "
                "--follow` is running, and read its log."
            )
            return set()
        if not (payment and _has_the_bytes(store, payment, first, time_of)):
            raise NotArchived(
                f"{self._archive} does not hold {payment or 'this record'} as the wallet topic has "
                "it: no worker wrote that record, or the archive is of another ledger."
            )
        held = {first}
        for instruction in following:
            if (payment := _payment_in(instruction)) and self._operator in (None, payment.operator):
                if not _has_the_bytes(store, payment, instruction, time_of):
                    break
                held.add(instruction)
        return held


def _payment_in(instruction: bytes) -> _Payment | None:
    try:
        return _decode(instruction)
    except (ValueError, RecursionError):
        return None


def _has_reached(store: Store, payment: _Payment) -> bool:
    head = store.head(payment.pit)
    return head is not None and head.wallet_seqs.get(payment.operator, 0) >= payment.seq


def _has_the_bytes(
    store: Store, payment: _Payment, instruction: bytes, time_of: Callable[[str, str], str]
) -> bool:
    """The index only says where to look. The entry is checked against its hash."""
    pit, head = payment.pit, store.head(payment.pit)
    at = time_of(pit, payment.round) if payment.table else payment.at
    for seq in reversed(seqs_at(store, pit, ("player", payment.player), at)):
        if head and instruction_in(data := store.data(pit, seq)) == instruction:
            checked_leaf(data, salt_of(head.secret, seq), pit, seq)
            return True
    return False


def _opening_time(store: Store, pit: str, round_id: str) -> str:
    opening = store.opening(pit, round_id)
    return utc_text(opening_in(opening).at) if opening else NO_TIME
