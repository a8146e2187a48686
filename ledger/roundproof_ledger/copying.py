"""Copying entries that were written elsewhere into a store. Nothing is decided again."""

from collections.abc import Iterator
from contextlib import contextmanager

from roundproof_ledger.seals import Entry, checked_leaf, salt_of, secret_in
from roundproof_ledger.store import Store
from roundproof_schemas.errors import Tampered, Unfinished


def copy_entry(store: Store, entry: Entry, data: bytes) -> None:
    """It must be the next of its pit, and be what was hashed."""
    pit, seq = entry["pit"], entry["seq"]
    head = store.head(pit)
    if head is None:
        if seq != 1:
            raise Unfinished(f"The entries of pit {pit} start at {seq}; those before are missing.")
        head = store.start_pit(pit, secret_in(entry))
    if seq != head.size + 1:
        raise Tampered(pit, head.size + 1, f"should come next, but entry {seq} does")
    leaf = checked_leaf(data, salt_of(head.secret, seq), pit, seq)
    try:
        store.append(head, entry, data, leaf)
    except _WRONG_SHAPE as error:
        raise _misshapen(pit, seq) from error


@contextmanager
def expecting_shape(pit: str, seq: int) -> Iterator[None]:
    """Whoever holds a ledger can hash anything, so even a sealed entry may lack a field."""
    try:
        yield
    except _WRONG_SHAPE as error:
        raise _misshapen(pit, seq) from error


_WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


def _misshapen(pit: str, seq: int) -> Tampered:
    return Tampered(pit, seq, "does not have the fields that Roundproof writes")
