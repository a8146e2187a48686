"""Checking a ledger partition's oldest records against volumes, and finding its cut."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.reader import Record
from roundproof_client.restored.headers import LAST_COPY, PLAN, is_copy
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_ledger.codec import is_result
from roundproof_ledger.sources import Progress
from roundproof_schemas.entries import GenesisEntry, landing_of
from roundproof_services.trim.cuts import NOT_SEALED, TOO_YOUNG, Cut
from roundproof_services.trim.edges import Edge, records_and_edges
from roundproof_services.trim.held import Held, pit_of


class LedgerCut(NamedTuple):
    cut: Cut
    note: LedgerNote
    """Its pits are still as they were at the old cut."""
    moved: dict[str, int]
    """The new size of each pit that has entries between the cuts."""

    @property
    def sizes(self) -> dict[str, int]:
        return {pit: each.size for pit, each in self.note.pits.items()} | self.moved


def ledger_cut(
    cluster: Cluster, topic: Topic, base: LedgerNote, held: Held, until_ms: int, progress: Progress
) -> LedgerCut:
    """`base` is the note of the present log start."""
    partition = held.watermark.partition
    cut, why = Cut(topic.name, partition, base.cut, base.cut), None
    gone = _Gone(base)
    streams: dict[str, Iterator[tuple[int, bytes]]] = {}
    for each in records_and_edges(cluster, topic, partition, base.cut):
        if isinstance(each, Edge):
            if each.ends_a_transaction and gone.settle():
                cut.move_to(each.offset)
            continue
        if each.offset > held.watermark.offset or each.timestamp > until_ms:
            why = TOO_YOUNG if each.timestamp > until_ms else NOT_SEALED
            break
        if (pit := pit_of(each)) not in streams:
            streams[pit] = held.entries(pit, base.pits[pit].size if pit in base.pits else 0)
        seq, data = next(streams[pit], (0, None))
        if data != each.value:
            raise held.lacks(topic, each)
        gone.take(each, pit, seq)
        cut.count()
        progress(1)
    cut.stop(why or ("the end of a restore" if gone.ends_a_restore else None))
    return LedgerCut(cut, gone.note(cut.offset, held.volumes.url), gone.sizes)


class _Gone:
    """What the records up to the latest edge said. Those since are held apart."""

    def __init__(self, base: LedgerNote) -> None:
        self._base, self._last_pit = base, base.last_pit
        self.sizes: dict[str, int] = {}
        self.ends_a_restore = False
        self._copied: dict[str, int] = {}
        self._first: Record | None = None
        self._answer: Record | None = None
        """The last that a worker wrote for a record of the events topic."""
        self._since: list[tuple[Record, str, int]] = []

    def take(self, record: Record, pit: str, seq: int) -> None:
        self._since.append((record, pit, seq))
        self.ends_a_restore = LAST_COPY in record.headers

    def settle(self) -> bool:
        """No cut follows a restore's last copy, which tells workers to start at event 0."""
        if self.ends_a_restore:
            return False
        for record, pit, seq in self._since:
            self._first, self._last_pit, self.sizes[pit] = self._first or record, pit, seq
            if is_copy(record.headers):  # The offsets in it are of another events topic.
                self._copied[pit] = seq
            elif not is_result(record.value):
                self._answer = record
        self._since.clear()
        return True

    def note(self, cut: int, location: str) -> LedgerNote:
        base, next_event = self._base, self._base.next_event
        source, plan = base.source, base.plan
        if self._first and not base.cut:
            first, header = entry_in(self._first), dict(self._first.headers).get(PLAN)
            source = first.source if isinstance(first, GenesisEntry) else source
            plan = header.decode() if header else plan
        if self._answer and (landing := landing_of(entry_in(self._answer))):
            next_event = landing.offset + 1
        restored = {} if base.cut else {pit: each.size for pit, each in base.pits.items()}
        return structs.replace(
            base,
            cut=cut,
            location=location,
            last_pit=self._last_pit,
            source=source,
            plan=plan,
            next_event=next_event,
            events_gone=restored | base.events_gone | self._copied,
        )
