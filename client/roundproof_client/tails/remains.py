"""What a trim has left of one pit's older entries."""

from dataclasses import dataclass, field

from roundproof_client.connection.cluster import Cluster
from roundproof_client.tails.standing import Standing
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import LedgerNote, PitNote
from roundproof_client.trimmed.notes import has_notes
from roundproof_client.trimmed.records import NoteRecords
from roundproof_ledger.codec import decode_at
from roundproof_ledger.pit_state import EntryGone, PitState
from roundproof_schemas.entries import Entry


@dataclass(frozen=True, slots=True)
class Remains:
    """With only a pit, those of a topic that lacks nothing."""

    pit: str
    cut: int = 0
    note: PitNote | None = None
    location: str = ""
    kept: dict[tuple[str, int], bytes] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """No entry up to this one is looked for in the ledger topic."""
        return self.note.size if self.note else 0

    def standing(self) -> Standing:
        if not (note := self.note):
            return Standing(self.pit)
        terms = note.rules, note.controls
        state = PitState(self.pit, note.size, *terms, note.jackpot, list(note.open_rounds))
        return Standing.at(state, note.open_rounds)

    def entry(self, seq: int) -> Entry:
        if (data := self.kept.get((self.pit, seq))) is None:
            raise EntryGone(
                f"Entry {seq} of pit {self.pit} is trimmed from Kafka. It is in the volumes at "
                f"{self.location}."
            )
        return decode_at(data, self.pit, seq)


def remains_of(cluster: Cluster, topic: Topic, partition: int, pit: str, start: int) -> Remains:
    """`start` is the log start."""
    if not start and not has_notes(cluster, topic):
        return Remains(pit)
    records = NoteRecords(cluster, topic, partition, only_pit=pit)
    if note := records.note_for(start, LedgerNote):
        return Remains(pit, note.cut, note.pits.get(pit), note.location, records.entries)
    return Remains(pit)
