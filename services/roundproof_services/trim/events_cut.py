"""Checking an events partition's oldest records against the entries in volumes that answer them.

It never passes the ledger's cut. It may stay behind that, where publishers' transactions overlap.
"""

from collections.abc import Iterator
from heapq import merge
from typing import NamedTuple

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import Topic
from roundproof_ledger.codec import decode_at, is_result
from roundproof_ledger.entry_builder import KeptRecord
from roundproof_ledger.sources import Progress
from roundproof_schemas.entries import EventEntry, MalformedEntry, RecordEntry, landing_of
from roundproof_services.trim.cuts import Cut
from roundproof_services.trim.edges import Edge, records_and_edges
from roundproof_services.trim.held import Held
from roundproof_services.trim.ledger_cut import LedgerCut


class _Answer(NamedTuple):
    landed: int
    entry: RecordEntry


def events_cut(
    cluster: Cluster, topic: Topic, start: int, ledger: LedgerCut, held: Held, progress: Progress
) -> tuple[Cut, dict[str, int]]:
    """With the `events_gone` of the ledger's new note."""
    partition, note = ledger.cut.partition, ledger.note
    cut, why = Cut(topic.name, partition, start, start), None
    gone = dict(note.events_gone)
    since: dict[str, int] = {}
    streams = [_answers(held, pit, gone.get(pit, 0), size) for pit, size in ledger.sizes.items()]
    answers = (each for each in merge(*streams, key=lambda it: it.landed) if each.landed >= start)
    for each in records_and_edges(cluster, topic, partition, start):
        if isinstance(each, Edge):
            cut.move_to(each.offset)
            gone |= since
            since.clear()
            continue
        if each.offset >= note.next_event:
            why = ledger.cut.kept_because or "not settled yet"
            break
        landed, entry = next(answers, (None, None))
        if landed != each.offset or not entry or not _holds(entry, each.value):
            raise held.lacks(topic, each)
        since[entry.pit] = entry.seq + (entry.caused if isinstance(entry, EventEntry) else 0)
        cut.count()
        progress(1)
    cut.stop(why)
    return cut, gone


def _answers(held: Held, pit: str, after: int, size: int) -> Iterator[_Answer]:
    for seq, data in held.entries(pit, after, size):
        entry = None if is_result(data) else decode_at(data, pit, seq)
        if isinstance(entry, RecordEntry) and (landing := landing_of(entry)):
            yield _Answer(landing.offset, entry)


def _holds(entry: RecordEntry, value: bytes) -> bool:
    if isinstance(entry, EventEntry):
        return entry.text.encode() == value
    if isinstance(entry, MalformedEntry):
        start = entry.base64 or (entry.text or "").encode()
        return KeptRecord(start, entry.length, entry.sha256) == KeptRecord.of(value)
    return True  # A forward. Its copy committed with it, and is checked where that landed.
