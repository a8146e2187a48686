"""Whether a ledger topic holds all that some files hold, wherever it has put each entry."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.reader import Record, TopicReader, despite_trims
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import LedgerNote, PitNote
from roundproof_client.trimmed.notes import notes_of, trimmed_away
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.reader import Position, open_volumes
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import Entry
from roundproof_schemas.errors import Tampered, Unsafe


class Held(NamedTuple):
    """One pit's entries in one file."""

    store: Store
    head: Head


class NotInTopic(Unsafe):
    """Its message is only the start of a sentence. The caller knows the remedy."""


def held_in(stores: Iterable[Store]) -> dict[str, Held]:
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
    Entries that are trimmed away are compared by their Merkle root.
    """
    return despite_trims(lambda: _find(cluster, ledger, pits, progress, allows_strays))


def _find(
    cluster: Cluster,
    ledger: Topic,
    pits: Mapping[str, Held],
    progress: Progress,
    allows_strays: bool,
) -> dict[int, Position]:
    found, starts = dict.fromkeys(pits, 0), dict.fromkeys(range(ledger.partitions), 0)
    positions: dict[int, Position] = {}
    has_others: set[int] = set()
    for partition, note in notes_of(cluster, ledger, LedgerNote).items():
        if note is None:
            raise trimmed_away(cluster, ledger, partition)
        starts[partition] = note.cut
        for pit, gone in note.pits.items():
            if pit in pits:
                found[pit] = _compare_roots(ledger, pits[pit], gone, note.location)
            if found.get(pit, 0) < gone.size:
                has_others.add(partition)
        if note.last_pit and partition not in has_others:
            positions[partition] = Position(note.cut - 1, note.last_pit, found[note.last_pit])
    with TopicReader(cluster, ledger, starts) as reader:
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


def _compare_roots(ledger: Topic, held: Held, gone: PitNote, location: str) -> int:
    """Gives the number of entries that both have."""
    pit, size, root = held.head.pit, min(held.head.size, gone.size), gone.root
    if size < gone.size:  # Only the volumes know the earlier root.
        from roundproof_ledger.volumes.documents import Bookmark
        from roundproof_ledger.volumes.pit_volumes import PitVolumes

        if not gone.held_by:
            raise NotInTopic(f"{ledger.name} no longer shows the {size} entries of pit {pit}")
        root = PitVolumes(open_volumes(location), pit, Bookmark(*gone.held_by)).root(size)
    if Tree(held.store, pit).root(size) != root:
        raise NotInTopic(f"{ledger.name} had others in place of the {size} entries of pit {pit}")
    return size


def _entry_unless_stray(record: Record, found: Mapping[str, int]) -> Entry | None:
    try:
        entry = entry_in(record)
    except Tampered:
        return None
    return entry if entry.seq > found.get(entry.pit, 0) else None
