"""Where a ledger says that its records arrived. Only Kafka could prove that, so these are notices.

An audit can still see where the ledger disagrees with itself. Any publisher can write the header
that marks a forward, so a false one must not spoil the ledger's verdict.
"""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from roundproof_ledger.codec import decode_at
from roundproof_ledger.store.store import Store
from roundproof_ledger.store.temporary.large import LargeDict
from roundproof_replay.findings import Notice
from roundproof_schemas.entries import (
    ForwardEntry,
    MalformedEntry,
    Origin,
    RecordEntry,
)
from roundproof_schemas.parsing import usable_pit

LISTED_FORWARDS = 100


def unsent_forwards(store: Store, sizes: dict[str, int]) -> list[Notice]:
    """Entries that claim to be forwards, though no stray ledger records sending them.

    `sizes` gives how many entries were verified, of the stray ledgers and of pits with forwards.
    """
    notices, count = [], 0
    strays = [each for each in sizes.items() if ":" in each[0]]
    with closing(LargeDict()) as sent:  # A wrong partitioner forwards most of all records.
        for entry, origin in _records(store, strays):
            if isinstance(entry, ForwardEntry):
                sent.put((entry.to_pit, origin.partition, origin.offset, origin.arrived_ms))
        for entry, origin in _records(store, list(sizes.items())):
            first = origin.partition, origin.offset, origin.arrived_ms
            if origin.forwarded and not sent.remove((_pit_named_by(entry), *first)):
                count += 1
                if count <= LISTED_FORWARDS:
                    notices.append(_unsent(entry, origin))
    if count > LISTED_FORWARDS:
        notices.append(Notice(f"So do {count - LISTED_FORWARDS:,} more entries."))
    return notices


def _pit_named_by(entry: RecordEntry) -> str:
    """A record that would have started a pit is forwarded like any other, and then kept aside."""
    if not (isinstance(entry, MalformedEntry) and ":" in entry.pit):
        return entry.pit
    value = entry.base64 or (entry.text or "").encode()
    return usable_pit(value, (entry.key or "").encode()) or entry.pit


def _records(store: Store, sizes: list[tuple[str, int]]) -> Iterator[tuple[RecordEntry, Origin]]:
    for pit, size in sizes:
        for seq, data in islice(store.entries(pit), size):
            entry = decode_at(data, pit, seq)
            if isinstance(entry, RecordEntry) and (origin := entry.origin):
                yield entry, origin


def _unsent(entry: RecordEntry, origin: Origin) -> Notice:
    return Notice(
        f"Entry {entry.seq} of pit {entry.pit} says that it was forwarded from offset "
        f"{origin.offset} of partition {origin.partition}, and no stray entry here sent it. Unless "
        "this copy lacks that stray entry, its publisher made up its first arrival.",
        entry.pit,
        entry.seq,
    )
