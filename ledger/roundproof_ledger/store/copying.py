"""Copying entries that were written elsewhere into a store. Nothing is decided again."""

from roundproof_ledger.codec import checked_leaf, salt_of, secret_in
from roundproof_ledger.errors import MisshapenEntry, NewerEntry
from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import Entry
from roundproof_schemas.errors import Tampered, Unfinished


def copy_entry(store: Store, entry: Entry, data: bytes) -> None:
    """It must be the next of its pit, and be what was hashed."""
    pit, seq = entry.pit, entry.seq
    head = store.head(pit)
    if head is None:
        if seq != 1:
            raise Unfinished(f"The entries of pit {pit} start at {seq}; those before are missing.")
        head = store.start_pit(pit, secret_in(data, pit))
    if seq != head.size + 1:
        raise Tampered(pit, head.size + 1, f"should come next, but entry {seq} does")
    store.append_sealed(head, entry, data, checked_leaf(data, salt_of(head.secret, seq), pit, seq))


def check_newer(newer: NewerEntry, data: bytes, secret: bytes | None, size: int) -> None:
    """Raises `Tampered` if no newer worker can have written it after these `size` entries."""
    pit, seq = newer.pit, newer.seq
    if seq != size + 1:
        raise Tampered(pit, size + 1, f"should come next, but entry {seq} does")
    if newer.is_hashed_as_ours:
        checked_leaf(data, salt_of(secret or secret_in(data, pit), seq), pit, seq)


def check_hash(store: LedgerReader, pit: str, seq: int, data: bytes) -> None:
    """Of an entry that is wrong: whether it was hashed so, or has been changed since."""
    head = store.head(pit)
    if not 0 < seq < 2**63:
        raise Tampered(pit, seq, "is not what was hashed")
    checked_leaf(data, salt_of(head.secret if head else secret_in(data, pit), seq), pit, seq)


def check_hash_of(store: LedgerReader, misshapen: MisshapenEntry) -> None:
    if misshapen.data:
        check_hash(store, misshapen.pit or "", misshapen.seq or 0, misshapen.data)
