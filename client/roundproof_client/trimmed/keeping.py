"""Writing a ledger partition's note, with the entries that a `LivePit` needs however old they are.

What one cut does not need, no later cut needs either. So a trim may discard such entries, even
while another trim is further on.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from msgspec import structs

from roundproof_client.connection.cluster import Cluster
from roundproof_client.tails.standing import Standing
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import LedgerNote, PitNote
from roundproof_client.trimmed.records import NoteRecords
from roundproof_ledger.codec import decode_at
from roundproof_ledger.pit_state import StoredPit
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.location_store import LocationStore
from roundproof_schemas.entries import EventEntry
from roundproof_schemas.errors import BrokenInvariant


class PitAt(NamedTuple):
    """A pit's first entries, which end with all that their last event caused."""

    store: Store
    size: int


class WrittenNote(NamedTuple):
    records: NoteRecords
    note: LedgerNote
    kept: dict[str, set[int]]

    def discard_older(self) -> None:
        """Only once the log start has reached the cut."""

        def is_spent(pit: str, seq: int) -> bool:
            kept = self.kept.get(pit)
            return kept is not None and seq not in kept and seq <= self.note.pits[pit].size

        self.records.discard(self.note.cut, is_spent)


def write_ledger_note(
    cluster: Cluster, ledger: Topic, partition: int, note: LedgerNote, pits: Mapping[str, PitAt]
) -> WrittenNote:
    """With these pits added to it. Those that it has already must have their entries kept."""
    notes = {pit: _pit_note(store, pit, size) for pit, (store, size) in pits.items()}
    kept = {pit: set(_needed(pits[pit].store, pit, each)) - {0} for pit, each in notes.items()}
    records = NoteRecords(cluster, ledger, partition, only_pit=None)
    entries = (
        (pit, seq, pits[pit].store.data(pit, seq))
        for pit, seqs in kept.items()
        for seq in sorted(seqs)
        if (pit, seq) not in records.entries
    )
    note = structs.replace(note, pits=note.pits | notes)
    records.write(note, entries)
    return WrittenNote(records, note, kept)


def _pit_note(store: Store, pit: str, size: int) -> PitNote:
    standing = _last_known(store, pit, size)
    for seq, data in islice(store.entries(pit, standing.size + 1), size - standing.size):
        standing.take(decode_at(data, pit, seq))
    if standing.size != size:
        raise BrokenInvariant(f"Pit {pit} has no entry {size}, so no note can end there.")
    state, older = standing.state(), store.volumes_of(pit)
    return PitNote(
        size=size,
        root=Tree(store, pit).root(size),
        held_by=structs.astuple(older.bookmark) if older and older.last >= size else None,
        rules=state.rules,
        controls=state.controls,
        jackpot=state.jackpot,
        open_rounds={each: standing.last_of(each) or size for each in state.open_rounds},
    )


def _last_known(store: Store, pit: str, size: int) -> Standing:
    """As recorded at the store's end or at a volume's, whichever is nearest before this size."""
    if store.size_of(pit) == size:
        return _at_end_of(store, pit)
    older = store.volumes_of(pit)
    if not (earlier := older and older.up_to(size)):
        return Standing(pit)
    with LocationStore.standing_at([earlier]) as scratch:
        return _at_end_of(scratch, pit)


def _at_end_of(store: Store, pit: str) -> Standing:
    stored = StoredPit(store, pit)
    state = stored.state()
    return Standing.at(state, {each: stored.last_of(each) or 1 for each in state.open_rounds})


def _needed(store: Store, pit: str, note: PitNote) -> Iterator[int]:
    """The rules and controls, and each open round with all the rules that it has been under."""
    yield from (note.rules or 0, note.controls or 0)
    if head := store.head(pit):
        for round_id, last in note.open_rounds.items():
            for entry in store.walk_back(head, round_id, last, "prev"):
                yield entry.seq
                if isinstance(entry, EventEntry):
                    yield entry.rules or 0
