"""Whether a ledger topic holds all that some files hold, wherever it has put each entry."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.reader import Record, TopicReader
from roundproof_client.topics import Topic
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.reader import LedgerReader, Position
from roundproof_schemas.entries import Entry
from roundproof_schemas.errors import Tampered, Unsafe


class Held(NamedTuple):
    """One pit's entries in one file."""

    store: LedgerReader
    head: Head


class NotInTopic(Unsafe):
    """Its message is only the start of a sentence. The caller knows the remedy."""


def held_in(stores: Iterable[LedgerReader]) -> dict[str, Held]:
    """The longest copy of each pit."""
    copies = [
        Held(store, head) for store in stores for head in map(store.head, store.pits()) if head
    ]
    return {each.head.pit: each for each in sorted(copies, key=lambda each: each.head.size)}


def find_in_topic(
    cluster: Cluster,
    ledger: Topic,
    pits: Mapping[str, Held],
    progress: Progress = lambda _: None,
    *,
    allows_strays: bool = False,
) -> dict[int, Position]:
    """By partition: up to where the topic has nothing but these entries. Raises if it lacks one.

    With `allows_strays`, a record that no worker wrote is left for whoever reads on from there.
    """
    found = dict.fromkeys(pits, 0)
    positions: dict[int, Position] = {}
    has_others: set[int] = set()
    with TopicReader(cluster, ledger, "oldest") as reader:
        for records in reader.until_now():
            for record in records:
                entry = _entry_unless_stray(record, found) if allows_strays else entry_in(record)
                if not entry or entry.pit not in pits or entry.seq > pits[entry.pit].head.size:
                    has_others.add(record.partition)
                    continue
                pit, seq = entry.pit, entry.seq
                if seq != found[pit] + 1 or record.value != pits[pit].store.data(pit, seq):
                    raise NotInTopic(
                        f"{ledger.name} has another entry {found[pit] + 1} of pit {pit}"
                    )
                found[pit] = seq
                if record.partition not in has_others:
                    positions[record.partition] = Position(record.offset, pit, seq)
            progress(len(records))
    for pit, count in found.items():
        if count < (size := pits[pit].head.size):
            raise NotInTopic(f"{ledger.name} has only {count} of the {size} entries of pit {pit}")
    return positions


def _entry_unless_stray(record: Record, found: Mapping[str, int]) -> Entry | None:
    try:
        entry = entry_in(record)
    except Tampered:
        return None
    return entry if entry.seq > found.get(entry.pit, 0) else None
