"""A pit's latest entries and how it stands, kept level with the ledger topic.

It starts from the landmarks on the pit's latest meter. Older entries are looked up when asked for.
Those that a trim has deleted, before the start or since, are taken from what it has left of them.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from roundproof_client.connection.clients import partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.meters import latest_meter_of
from roundproof_client.reader import Found, Record, TopicReader, Trimmed
from roundproof_client.tails.kept import KeptEntries
from roundproof_client.tails.landmarks import Landmark, MarkedMeter, marked_meter_in
from roundproof_client.tails.remains import Remains, remains_of
from roundproof_client.tails.search import EntrySearch, NotFound
from roundproof_client.tails.standing import Standing
from roundproof_client.topics import Topic, find_topics
from roundproof_client.trimmed.notes import trimmed_away
from roundproof_ledger.pit_state import PitState
from roundproof_schemas.entries import Entry
from roundproof_schemas.errors import Unsafe

RECENT_OFFSETS = 20_000
"""A round that has ended is found if it has an entry this near the landmarks."""
UNMARKED_OFFSETS = 5000
"""A transaction shows on the meters topic a moment apart from the ledger's, so these are read."""


class PitTail:
    def __init__(
        self, cluster: Cluster, topic: Topic, reader: TopicReader, search: EntrySearch, pit: str
    ) -> None:
        self._cluster, self._topic, self._pit = cluster, topic, pit
        self._reader, self._search = reader, search
        self._partition = partition_of(pit, topic.partitions)
        self._remains = Remains(pit)
        self._standing, self._kept = Standing(pit), KeptEntries()
        self._landmarks: dict[int, Landmark] = {}
        self._end = 0
        """The offset after the last entry that was taken."""
        self._read_to = 0
        self._is_level = False
        """False while the reader may have passed records that were not taken."""
        self._unread = range(0)
        """The recent offsets from before the start, whose rounds are not known yet."""
        self._last_given = 0, 0
        """A `seq` and its offset. Readers walk backwards, so the next is usually just before."""
        self._is_replaced = False

    @property
    def size(self) -> int:
        return self._standing.size

    def start(self) -> None:
        self._past_trims(self._start)

    def catch_up(self) -> None:
        """After an error, the next call meets it again or gets past it. It never skips."""
        self._past_trims(self._catch_up)

    def state(self) -> PitState:
        return self._standing.state()

    def entry(self, seq: int) -> Entry:
        return self._past_trims(lambda: self._entry(seq))

    def last_of(self, round_id: str) -> int | None:
        standing = self._standing
        if not (standing.last_of(round_id) or standing.has_forgotten_a_round) and self._unread:
            self._past_trims(lambda: standing.take_earlier(self._kept_from(self._unread)))
            self._unread = range(0)
        return standing.last_of(round_id)

    def _past_trims(self, read: Callable[[], Found]) -> Found:
        while True:
            known = self._search.start, self._remains.cut
            try:
                return read()
            except (Trimmed, NotFound):
                self._find_remains()
                if (self._search.start, self._remains.cut) != known:
                    continue
                if self._search.start > self._remains.cut:  # No trim deleted them.
                    raise trimmed_away(self._cluster, self._topic, self._partition) from None
                raise

    def _find_remains(self) -> None:
        start = self._search.find_start()
        found = remains_of(self._cluster, self._topic, self._partition, self._pit, start)
        self._remains = found if found.cut >= self._remains.cut else self._remains

    def _start(self) -> None:
        """Reads up to the meter's entry, and then passes over what can only be other pits'."""
        if self._search.find_start() or self._search.has_copies:
            self._find_remains()
        end, record = self._end_of_topic(), latest_meter_of(self._cluster, self._pit)
        self._standing, self._end = self._remains.standing(), self._remains.cut
        if not (meter := marked_meter_in(record) if record else None):
            return
        if meter.landmarks.last.seq > self.size:
            self._start_at(meter)
        self._reader.seek(self._partition, self._end)
        for records in self._reader.until_now(at_most=500):
            self._take_all(records)
            if self.size >= meter.seq:
                self._read_to = end - UNMARKED_OFFSETS
                break

    def _catch_up(self) -> None:
        was_level, self._is_level, end = self._is_level, False, self._end_of_topic()
        self._is_replaced |= end < self._read_to
        if self._remains.size > self.size:
            self._standing, self._unread, was_level = self._remains.standing(), range(0), False
        self._end = max(self._end, self._remains.cut)
        if not was_level or self._read_to < self._remains.cut:
            self._reader.seek(self._partition, max(self._end, self._read_to))
        if self._is_replaced or not self._take_until_now(end):
            raise Unsafe(
                f"The ledger topic does not go on from entry {self.size} of pit {self._pit}. If "
                "the topics were restored meanwhile, open a new LivePit."
            )
        self._read_to, self._is_level = end, True

    def _entry(self, seq: int) -> Entry:
        if (placed := self._kept.get(seq)) is None:
            if seq <= self._remains.size:
                return self._remains.entry(seq)
            end = self._last_given[1] if seq < self._last_given[0] else self._end
            *around, placed = self._search.around(self._landmarks.get(seq, Landmark(seq)), end)
            self._kept.add(*around, placed)
        self._last_given = seq, placed.offset
        return placed.entry

    def _start_at(self, meter: MarkedMeter) -> None:
        marks = meter.landmarks
        self._standing.start_at(marks, meter.jackpot)
        every = marks.rules, marks.controls, *marks.open_rounds.values()
        self._landmarks = {mark.seq: mark for mark in every if mark}
        *around, last = self._search.around(marks.last, self._end_of_topic())
        self._kept.add(*around, last)
        self._end = last.offset + 1
        self._unread = range(max(0, self._end - RECENT_OFFSETS), self._end)

    def _end_of_topic(self) -> int:
        return self._reader.ends()[self._partition]

    def _kept_from(self, offsets: range) -> Iterator[Entry]:
        for placed in self._search.between(offsets.start, offsets.stop):
            self._kept.add(placed)
            yield placed.entry

    def _take_until_now(self, end: int) -> bool:
        """What the start passed over is read after all, if it turns out to hide an entry."""
        if end == self._read_to or all(map(self._take_all, self._reader.catch_up())):
            return True
        self._reader.seek(self._partition, self._end)
        return all(map(self._take_all, self._reader.catch_up()))

    def _take_all(self, records: Iterable[Record]) -> bool:
        """False at an entry that is not the next."""
        for placed in self._search.own(records):
            if placed.entry.seq != self.size + 1:
                return False
            self._end = placed.offset + 1
            self._kept.add(placed)
            self._standing.take(placed.entry)
        return True


@contextmanager
def tail_of(cluster: Cluster, pit: str) -> Iterator[PitTail]:
    (topic,) = find_topics(cluster, cluster.ledger)
    partition = partition_of(pit, topic.partitions)
    with (
        TopicReader(cluster, topic, {partition: 0}) as reader,
        TopicReader(cluster, topic, {partition: 0}) as history,
    ):
        tail = PitTail(cluster, topic, reader, EntrySearch(history, partition, pit), pit)
        tail.start()
        yield tail
