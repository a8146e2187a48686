"""A pit's latest entries and how it stands, kept level with the ledger topic.

It starts from the landmarks on the pit's latest meter. Older entries are looked up when asked for.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from roundproof_client.connection.clients import partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.meters import latest_meter_of
from roundproof_client.reader import Record, TopicReader
from roundproof_client.tails.landmarks import Landmark, landmarks_in
from roundproof_client.tails.search import EntrySearch
from roundproof_client.topics import find_topics
from roundproof_ledger.pit_state import PitState
from roundproof_schemas.entries import (
    Entry,
    EventEntry,
    Figures,
    JackpotEntry,
    LinkedEntry,
    RevisionEntry,
)
from roundproof_schemas.errors import Unsafe

KEPT_ENTRIES = 50_000
RECENT_OFFSETS = 20_000
"""A round that has ended is found if it has an entry this near the pit's last."""
RECENT_ROUNDS = 10_000
UNMARKED_OFFSETS = 5000
"""A transaction shows on the meters topic a moment apart from the ledger's, so these are read."""


class PitTail:
    def __init__(self, reader: TopicReader, search: EntrySearch, partition: int, pit: str) -> None:
        self.size = 0
        self._reader, self._search, self._partition, self._pit = reader, search, partition, pit
        self._rules: int | None = None
        self._controls: int | None = None
        self._jackpot: Figures | None = None
        self._open: dict[str, int] = {}
        self._others: OrderedDict[str, int] = OrderedDict()
        """With `_open`: each round's last entry."""
        self._kept: OrderedDict[int, tuple[Entry, int]] = OrderedDict()
        self._landmarks: dict[int, Landmark] = {}
        self._end = 0
        """The offset after the last entry that was taken."""
        self._unread = range(0)
        """The recent offsets from before the start, whose rounds are not known yet."""

    def start(self, cluster: Cluster) -> None:
        """Reads up to the meter's entry, and then passes over what can only be other pits'."""
        end, meter = self._end_of_topic(), latest_meter_of(cluster, self._pit)
        marks = landmarks_in(meter) if meter else None
        if meter and not marks:
            return
        if meter and marks:
            stated = msgspec.json.decode(meter.value)
            self._jackpot = Figures(*(stated[name] for name in Figures.__struct_fields__))
            self.size, self._rules = marks.last.seq, marks.rules.seq
            self._controls = marks.controls.seq if marks.controls else None
            self._open = {round_id: mark.seq for round_id, mark in marks.open_rounds.items()}
            every = marks.rules, marks.controls, *marks.open_rounds.values()
            self._landmarks = {mark.seq: mark for mark in every if mark}
            self._end = self._keep(self._search.up_to(marks.last, self._end_of_topic()))[-1][1] + 1
            self._unread = range(max(0, self._end - RECENT_OFFSETS), self._end)
            self._reader.seek(self._partition, self._end)
            for records in self._reader.until_now(at_most=500):
                self._take_all(records)
                if self.size >= stated["seq"]:
                    break
        self._reader.seek(self._partition, max(self._end, end - UNMARKED_OFFSETS))

    def catch_up(self) -> None:
        for is_last_try in False, True:
            if all(map(self._take_all, self._reader.catch_up())):
                break
            if is_last_try:
                raise Unsafe(f"The ledger topic lacks entry {self.size + 1} of pit {self._pit}.")
            self._reader.seek(self._partition, self._end)

    def state(self) -> PitState:
        terms = self._rules, self._controls
        return PitState(self._pit, self.size, *terms, self._jackpot, list(self._open))

    def entry(self, seq: int) -> Entry:
        if seq not in self._kept:
            end = self._kept[seq + 1][1] if seq + 1 in self._kept else self._end
            self._keep(self._search.up_to(self._landmarks.get(seq, Landmark(seq)), end))
        return self._kept[seq][0]

    def last_of(self, round_id: str) -> int | None:
        if round_id not in self._open and round_id not in self._others and self._unread:
            lasts = {}
            for entry, _ in self._keep(self._search.between(self._unread.start, self._unread.stop)):
                if isinstance(entry, LinkedEntry) and entry.round and entry.round not in self._open:
                    lasts[entry.round] = entry.seq
            self._others, self._unread = OrderedDict(lasts | self._others), range(0)
        return self._open.get(round_id) or self._others.get(round_id)

    def _end_of_topic(self) -> int:
        return self._reader.ends()[self._partition]

    def _take_all(self, records: Iterable[Record]) -> bool:
        """False at a gap."""
        key = self._pit.encode()
        for record in (each for each in records if each.key == key):
            entry = entry_in(record)
            if entry.seq > self.size + 1:
                return False
            if entry.seq > self.size:
                self.size, self._end = entry.seq, record.offset + 1
                self._remember(entry, record.offset)
                self._take(entry)
        return True

    def _take(self, entry: Entry) -> None:
        if isinstance(entry, JackpotEntry | RevisionEntry):
            self._rules, self._jackpot = entry.rules, entry.after
        accepted = (
            entry.type if isinstance(entry, EventEntry) and entry.verdict == "accepted" else None
        )
        if accepted == "controls_published":
            self._controls = entry.seq
        if isinstance(entry, LinkedEntry) and (round_id := entry.round):
            self._others.pop(round_id, None)
            if isinstance(entry, RevisionEntry):
                self._open.pop(round_id, None)
            is_open = accepted == "round_opened" or round_id in self._open
            (self._open if is_open else self._others)[round_id] = entry.seq
            if len(self._others) > RECENT_ROUNDS:
                self._others.popitem(last=False)

    def _keep(self, records: list[Record]) -> list[tuple[Entry, int]]:
        placed = [(entry_in(record), record.offset) for record in records]
        for each in placed:
            self._remember(*each)
        return placed

    def _remember(self, entry: Entry, offset: int) -> None:
        self._kept[entry.seq] = entry, offset
        self._kept.move_to_end(entry.seq)
        if len(self._kept) > KEPT_ENTRIES:
            self._kept.popitem(last=False)


@contextmanager
def tail_of(cluster: Cluster, pit: str) -> Iterator[PitTail]:
    (topic,) = find_topics(cluster, cluster.ledger)
    partition = partition_of(pit, topic.partitions)
    with (
        TopicReader(cluster, topic, {partition: 0}) as reader,
        TopicReader(cluster, topic, {partition: 0}) as history,
    ):
        tail = PitTail(reader, EntrySearch(history, partition, pit), partition, pit)
        tail.start(cluster)
        yield tail
