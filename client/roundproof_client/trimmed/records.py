"""The compacted topics that hold notes: one beside the ledger topic, and one beside the wallet's.

    TOPIC_ID/PARTITION/note/CUT/DIGEST/PAGE/PAGES    a page of a note's JSON
    TOPIC_ID/PARTITION/entry/PIT/SEQ                 an entry that is kept within reach

A key never gets a second value, only a tombstone. So two trims at once cannot spoil each other's
notes, and a note that a killed trim left half written is never read.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from hashlib import sha256
from typing import TypeVar

import msgspec

from roundproof_client.connection.clients import PATIENCE_SECONDS, ordered_producer, plain_errors
from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import TopicReader
from roundproof_client.topics import Topic, create_beside, topic_if_any
from roundproof_client.trimmed.formats import Note
from roundproof_ledger.unmarked_formats import refuse_newer
from roundproof_schemas.errors import Tampered

PAGE_BYTES = 500_000
SETTINGS = {"cleanup.policy": "compact", "segment.ms": "3600000"}
"""Compaction spares the active segment, and readers read it all."""
AnyNote = TypeVar("AnyNote", bound=Note)


def notes_topic_of(name: str) -> str:
    return f"{name}-trims"


class NoteRecords:
    """Those about one partition of a topic, as they were when this was made."""

    def __init__(
        self, cluster: Cluster, topic: Topic, partition: int, only_pit: str | None = ""
    ) -> None:
        """Of the kept entries, it holds `only_pit`'s. With None, it holds every pit's."""
        self._cluster, self._topic, self._partition = cluster, topic, partition
        self._start = f"{topic.id}/{partition}/"
        self._pages: dict[str, bytes] = {}
        self.entries: dict[tuple[str, int], bytes] = {}
        self._home = topic_if_any(cluster, notes_topic_of(topic.name))
        for key, value in self._read():
            match key.split("/"):
                case ["note", cut, _, _, _] if cut.isdecimal():
                    self._pages[key] = value
                case ["entry", pit, seq] if seq.isdecimal() and only_pit in (None, pit):
                    self.entries[pit, int(seq)] = value
        self._pages = {key: page for key, page in self._pages.items() if page}
        self.entries = {place: data for place, data in self.entries.items() if data}

    def note_for(self, start: int, kind: type[AnyNote]) -> AnyNote | None:
        """The first whose cut is not before this log start. None if others deleted the records."""
        notes: dict[tuple[int, str, str], dict[str, bytes]] = defaultdict(dict)
        for key, page in self._pages.items():
            _, offset, digest, number, count = key.split("/")
            notes[int(offset), digest, count][number] = page
        for (cut, _, count), pages in sorted(notes.items()):
            # While nothing is deleted, only a restore's note applies.
            if (cut >= start if start else cut == 0) and str(len(pages)) == count:
                return self._decoded(b"".join(page for _, page in sorted(pages.items())), kind)
        return None

    def write(self, note: Note, entries: Iterable[tuple[str, int, bytes]] = ()) -> None:
        """The entries go first, so that a note never names one that is not there."""
        self._home = self._home or create_beside(
            self._cluster, self._topic, notes_topic_of(self._topic.name), SETTINGS
        )
        self._send((f"entry/{pit}/{seq}", data) for pit, seq, data in entries)
        text = msgspec.json.encode(note)
        starts, digest = range(0, len(text), PAGE_BYTES), sha256(text).hexdigest()[:16]
        self._send(
            (f"note/{note.cut}/{digest}/{number:06}/{len(starts)}", text[at : at + PAGE_BYTES])
            for number, at in enumerate(starts)
        )

    def discard(self, cut: int, is_spent: Callable[[str, int], bool] = lambda *_: False) -> None:
        """The notes before this cut, once the log start has reached it, and entries by `seq`."""
        keys = [key for key in self._pages if int(key.split("/")[1]) < cut]
        keys += [f"entry/{pit}/{seq}" for pit, seq in self.entries if is_spent(pit, seq)]
        self._send((key, None) for key in keys)

    def _read(self) -> Iterator[tuple[str, bytes]]:
        if not self._home:
            return
        place = self._partition % self._home.partitions
        with TopicReader(self._cluster, self._home, {place: 0}) as reader:
            for record in reader.between({place: reader.span(place)}):
                if (key := (record.key or b"").decode(errors="replace")).startswith(self._start):
                    yield key.removeprefix(self._start), record.value

    def _send(self, records: Iterable[tuple[str, bytes | None]]) -> None:
        if not (home := self._home):
            return
        place = self._partition % home.partitions
        with plain_errors(self._cluster), closing(ordered_producer(self._cluster)) as producer:
            sent = [
                producer.send(home.name, value, (self._start + key).encode(), partition=place)
                for key, value in records
            ]
            for each in sent:
                each.get(PATIENCE_SECONDS + 5)

    def _decoded(self, text: bytes, kind: type[AnyNote]) -> AnyNote:
        name = notes_topic_of(self._topic.name)
        refuse_newer(text, f"A note in {name}")
        try:
            return msgspec.json.decode(text, type=kind)
        except msgspec.DecodeError as error:
            problem = f"{name} holds a note that `roundproof trim` did not write ({error})."
            raise Tampered(None, None, problem) from None
