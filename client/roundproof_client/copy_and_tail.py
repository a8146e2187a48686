"""A ledger as it is now, read from an archive or volumes, and from Kafka only after those end.

The copy must be of this very topic. Wherever the two overlap they are compared, and the topic must
still hold all that the copy lacks.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from roundproof_client.connection.clients import partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.kafka_source import KafkaSource, partitions_with
from roundproof_client.reader import Record, TopicReader
from roundproof_client.sources import Copy
from roundproof_client.topics import Topic, find_topics, log_starts
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.notes import notes_of, trimmed_away
from roundproof_ledger.sources import FileSource, Progress, Strays
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.overlay import writable_on
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.documents import check_trusted
from roundproof_ledger.volumes.locations import is_location
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_ledger.volumes.watermarks import latest_watermark
from roundproof_schemas.errors import BadInput, Unsafe
from roundproof_schemas.signed.keys import Verifier


class _Mark(NamedTuple):
    """A copy lacks nothing of a partition up to this offset, where the pits had these sizes."""

    offset: int
    sizes: Mapping[str, int]


class CopyAndTail(KafkaSource):
    """Only `open` uses the copy."""

    def __init__(self, cluster: Cluster, copy: Copy, progress: Progress) -> None:
        super().__init__(cluster, progress)
        self._copy = copy
        place = copy.ledger or Path(copy.volumes or "")
        is_shelved = copy.ledger is None or is_location(place)
        self._location = Volumes.at(copy.ledger or copy.volumes or "") if is_shelved else None
        self._place, self._name = place, self._location.url if self._location else str(place)

    def open(self, stack: ExitStack, pit: str | None, strays: Strays | None = None) -> Store:
        (topic,) = find_topics(self.cluster, self.cluster.ledger)
        partitions = partitions_with(pit, topic)
        if self._location is None:
            copy, marks = self._open_file(stack, topic, pit)
        elif self._location.pits():
            copy, marks = self._open_location(stack, self._location, topic, partitions, pit)
        else:  # None is sealed yet.
            return super().open(stack, pit, strays)
        for older in filter(None, map(copy.volumes_of, copy.pits() if self._copy.keys else ())):
            check_trusted(older.manifest, self._copy.keys, older.url)
        held = copy.sizes()
        store = writable_on(stack, copy, pit, self._progress)
        store.make_searchable()
        unseen = self._beyond_marks(held, marks, topic, partitions, pit)
        self._check_left_out(topic, [at for at in partitions if at not in marks], held, pit)
        for record in self._tail(topic, partitions, marks):
            entry = entry_in(record)
            if entry.seq <= held.get(entry.pit, 0):
                if record.value != copy.data(entry.pit, entry.seq):
                    raise self._other_ledger(f"has another entry {entry.seq} of pit {entry.pit}")
                unseen.discard((entry.pit, entry.seq))
            elif pit in (None, entry.pit):
                copy_entry(store, entry, record.value)
        for its_pit, seq in sorted(unseen):
            raise self._other_ledger(f"lacks entry {seq} of pit {its_pit}")
        store.save()
        return store

    def _open_file(
        self, stack: ExitStack, topic: Topic, pit: str | None
    ) -> tuple[Store, dict[int, _Mark]]:
        copy = FileSource(self._place, self._progress).open(stack, pit)
        if self._copy.volumes:
            copy.use_volumes(Volumes.at(self._copy.volumes))
        if not (pits := copy.pits()):
            return copy, {}
        if not (source := copy.source_of(pits[0])):
            raise BadInput(
                f"{self._name} was settled without Kafka, so it is no copy of {topic.name}. Give "
                "only --ledger to amend it, or give the archive with --kafka."
            )
        positions = copy.positions()
        if positions and (copy.rejoined_topic or source.topic_ids.get("ledger")) != topic.id:
            raise self._other_ledger("is not the topic that was copied")
        return copy, {at: _Mark(each.offset, copy.sizes()) for at, each in positions.items()}

    def _open_location(
        self,
        stack: ExitStack,
        volumes: Volumes,
        topic: Topic,
        partitions: list[int],
        pit: str | None,
    ) -> tuple[Store, dict[int, _Mark]]:
        """Watermarks come first, since each is written after the volumes that it names."""
        keys = self._copy.keys or {
            Verifier.parse(sealed.manifest.signer)
            for sealed in filter(None, map(volumes.latest, volumes.pits()))
        }
        found = (latest_watermark(volumes, topic.id, at, keys) for at in partitions)
        marks = {
            each.partition: _Mark(each.offset, {pit: its.size for pit, its in each.pits.items()})
            for each in filter(None, found)
        }
        return stack.enter_context(Store.reading(Path(volumes.url), pit, lambda _: volumes)), marks

    def _beyond_marks(
        self,
        held: Mapping[str, int],
        marks: Mapping[int, _Mark],
        topic: Topic,
        partitions: list[int],
        only: str | None,
    ) -> set[tuple[str, int]]:
        """The pits' last entries in the copy, where only the tail can show that they are ours."""
        marked = {pit: size for mark in marks.values() for pit, size in mark.sizes.items()}
        beyond = set()
        for pit in (pit for pit in {*held, *marked} if only in (None, pit) and ":" not in pit):
            size, its_mark = held.get(pit, 0), marked.get(pit, 0)
            if size < its_mark:
                raise Unsafe(f"{self._name} lacks volumes of pit {pit} that its watermark names.")
            if size > its_mark and partition_of(pit, topic.partitions) in partitions:
                beyond.add((pit, size))
        return beyond

    def _check_left_out(
        self, topic: Topic, unmarked: list[int], held: Mapping[str, int], only: str | None
    ) -> None:
        """The copy must have what a restore has left in volumes."""
        for at, note in notes_of(self.cluster, topic, LedgerNote, unmarked).items():
            pits = note.pits.items() if note else ()
            if any(held.get(pit, 0) < each.size for pit, each in pits if only in (None, pit)):
                raise self._too_far_behind(topic, at, None)

    def _tail(
        self, topic: Topic, partitions: list[int], marks: Mapping[int, _Mark]
    ) -> Iterator[Record]:
        """From each mark's own record, if the topic still has that."""
        log_start, starts = log_starts(self.cluster, topic), {}
        for at in partitions:
            if log_start[at] > (marks[at].offset + 1 if at in marks else 0):
                raise self._too_far_behind(topic, at, marks.get(at))
            starts[at] = max(marks[at].offset, log_start[at]) if at in marks else 0
        with TopicReader(self.cluster, topic, starts) as reader:
            if any(at in marks and end <= marks[at].offset for at, end in reader.ends().items()):
                raise self._other_ledger("is shorter")
            for records in reader.until_now():
                yield from records
                self._progress(len(records))

    def _too_far_behind(self, topic: Topic, partition: int, mark: _Mark | None) -> Unsafe:
        if mark:
            lack = f"holds partition {partition} only up to offset {mark.offset}"
        else:
            lack = f"does not say how much of partition {partition} of this topic it holds"
        gone = trimmed_away(self.cluster, topic, partition)
        return Unsafe(f"{self._name} {lack}, so entries may be missing after it. {gone}")

    def _other_ledger(self, difference: str) -> Unsafe:
        return Unsafe(
            f"{self._name} is not a copy of {self.cluster.ledger} at {self.cluster.kafka}, which "
            f"{difference}. Give this deployment's archive or volumes. After a restore, let the "
            "archiver follow the new topics first."
        )
