"""Reading verdicts from the ledger topic, for game servers.

Each record of an events partition gives one entry on the ledger partition of the same number, in
order. So a receipt's entry is found by where the record landed, never by what a header claims,
and an old one by bisection. If it is a `forward` entry, it says where the copy landed.
"""

import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import Self

from msgspec import structs

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.origins import LANDED_HEADER
from roundproof_client.publisher import Receipt
from roundproof_client.reader import Record, TopicReader, Trimmed, despite_trims
from roundproof_client.receipts import ReceiptCheck, check_arrival
from roundproof_client.restored.headers import is_copy
from roundproof_client.topics import find_topics
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.notes import notes_of, trimmed_away
from roundproof_schemas.entries import (
    ForwardEntry,
    RecordEntry,
    landing_of,
)
from roundproof_schemas.entry_models import EventEntry
from roundproof_schemas.errors import Unfinished

REMEMBERED_VERDICTS = 100_000
USUAL_WAIT_SECONDS = 0.25
"""A fresh verdict usually comes within this, and then costs no search."""
SCANNED_OFFSETS = 500
BEFORE_ALL = -1
"""Where the record of an entry that a restore copied counts as having landed."""
CLOCK_SLACK_MS = 60_000
"""How far two workers' clocks may differ."""


class VerdictReader:
    """Finds the verdict of any receipt, whether it is decided already or not. For one thread."""

    def __init__(
        self, kafka: str | None = None, *, prefix: str | None = None, from_start: bool = False
    ) -> None:
        self._cluster = cluster = Cluster.at(kafka, prefix)
        (self._topic,) = find_topics(cluster, cluster.ledger)
        self._readers = ExitStack()
        self._tail = self._readers.enter_context(
            TopicReader(cluster, self._topic, "oldest" if from_start else "newest")
        )
        self._receipts = ReceiptCheck(cluster, self._topic)
        self._seen: OrderedDict[Receipt, Record] = OrderedDict()
        self._furthest: dict[int, tuple[int, int]] = {}
        """By partition: the last record known to be decided, and its entry's offset."""
        self._answered: dict[int, tuple[int, int]] = {}
        """By partition: a log start, and the first record that no entry before it answers."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._readers.close()

    def verdict_of(self, receipt: Receipt, *, timeout: float = 60) -> EventEntry:
        """The record's entry, with its `verdict`, `code` and, if it is malformed, `reason`."""
        deadline = time.monotonic() + timeout
        self._receipts.check(receipt)
        if not 0 <= receipt.partition < self._topic.partitions:
            raise Unfinished(f"{self._topic.name} has no partition {receipt.partition}.")
        record = self._record_for(receipt, deadline)
        if record:
            self._receipts.check(receipt)  # The topic may have been empty, and told nothing.
            check_arrival(receipt, entry_in(record))
        while record and isinstance(entry := entry_in(record), ForwardEntry):
            if landed := dict(record.headers).get(LANDED_HEADER):
                record = self._record_for(Receipt(entry.to_partition, int(landed)), deadline)
            else:
                record = self._record_claiming(entry, record.timestamp, deadline)
        if record is None:
            raise Unfinished(
                f"No verdict came within {timeout:g} seconds for offset {receipt.offset} of "
                f"partition {receipt.partition}; is a worker running? `roundproof status` shows "
                "that, and any open transaction that holds it up. The event is stored, and will be "
                "decided."
            )
        return EventEntry.model_validate_json(record.value)

    @cached_property
    def _history(self) -> TopicReader:
        return self._readers.enter_context(TopicReader(self._cluster, self._topic, {0: 0}))

    def _record_for(self, receipt: Receipt, deadline: float) -> Record | None:
        self._follow(receipt, min(deadline, time.monotonic() + USUAL_WAIT_SECONDS))
        if receipt not in self._seen:
            self._look_up(receipt)
            self._follow(receipt, deadline)
        if not self._is_passed(receipt):  # The tail may be far behind a verdict given meanwhile.
            self._look_up(receipt)
        if receipt not in self._seen and self._is_passed(receipt):
            raise Unfinished(
                f"Workers found no committed record at offset {receipt.offset} of partition "
                f"{receipt.partition}: its transaction was aborted, or the receipt is from "
                "another cluster or prefix."
            )
        return self._seen.get(receipt)

    def _is_passed(self, receipt: Receipt) -> bool:
        furthest = self._furthest.get(receipt.partition)
        return furthest is not None and furthest[0] >= receipt.offset

    def _follow(self, receipt: Receipt, deadline: float) -> None:
        while not self._is_passed(receipt) and (seconds := deadline - time.monotonic()) > 0:
            try:
                for record in self._tail.poll(min(seconds, 0.2)):
                    self._remember(record)
            except Trimmed:
                for partition, start in self._tail.overtaken().items():
                    self._tail.seek(partition, start)
                self._look_up(receipt)

    def _look_up(self, receipt: Receipt) -> None:
        start = despite_trims(lambda: self._search(receipt))
        if start and receipt not in self._seen:
            self._check_not_trimmed(receipt, start)

    def _check_not_trimmed(self, receipt: Receipt, start: int) -> None:
        at = receipt.partition
        if self._answered.get(at, (0, 0))[0] != start:
            if note := notes_of(self._cluster, self._topic, LedgerNote, [at]).get(at):
                self._answered[at] = start, note.next_event if note.cut == start else 0
            elif first := next(self._landings(at, start, self._history.span(at).stop), None):
                self._answered[at] = start, first[0]
        if receipt.offset < self._answered.get(at, (0, 0))[1]:
            raise Trimmed(
                f"The record at offset {receipt.offset} of partition {at} was decided, but Kafka "
                f"has not kept its verdict. {trimmed_away(self._cluster, self._topic, at)} "
                "Publishing the event again, unchanged, is also safe."
            )

    def _search(self, receipt: Receipt) -> int:
        """Gives the log start."""
        partition, history = receipt.partition, self._history
        span = history.span(partition)
        low, high = span.start, span.stop
        if partition in self._furthest and not self._is_passed(receipt):
            low = max(low, self._furthest[partition][1])
        while high - low > SCANNED_OFFSETS:
            middle = (low + high) // 2
            landed, place = next(self._landings(partition, middle, high), (None, high))
            if landed is None or landed > receipt.offset:
                high = middle
            elif landed < receipt.offset:
                low = place
            else:
                low, high = place, place + 1
        for record in history.between({partition: range(low, high)}):
            self._remember(record)
        if not self._is_passed(receipt):  # The next entry, if any, shows that none will come.
            next(self._landings(partition, high, span.stop), None)
        return span.start

    def _landings(self, partition: int, start: int, end: int) -> Iterator[tuple[int, int]]:
        for record in self._history.between({partition: range(start, end)}, at_most=20):
            if (landed := self._remember(record)) is not None:
                yield landed, record.offset

    def _record_claiming(
        self, forward: ForwardEntry, sent_ms: int, deadline: float
    ) -> Record | None:
        """Release 1 did not note where a copy landed, so all there is to go by is its header."""
        home, history = forward.to_partition, self._history
        start = history.offset_at(home, sent_ms - CLOCK_SLACK_MS)
        while True:
            end = history.span(home).stop
            for record in history.between({home: range(start, end)}):
                entry = entry_in(record)
                origin = entry.origin if isinstance(entry, RecordEntry) else None
                claim = (
                    origin
                    and origin.forwarded
                    and structs.replace(origin, forwarded=None, key=None)
                )
                if claim == forward.origin and entry.pit == forward.to_pit:
                    return record
            if time.monotonic() > deadline:
                return None
            start = max(start, end)
            time.sleep(0.05)

    def _remember(self, record: Record) -> int | None:
        """Gives the offset of the event that this entry answers, if it answers one."""
        if is_copy(record.headers):
            return BEFORE_ALL
        landing = landing_of(entry_in(record))
        if landing is None:
            return None
        partition, landed = record.partition, landing.offset
        self._seen[receipt := Receipt(partition, landed)] = record
        self._seen.move_to_end(receipt)
        if len(self._seen) > REMEMBERED_VERDICTS:
            self._seen.popitem(last=False)
        here = landed, record.offset
        self._furthest[partition] = max(here, self._furthest.get(partition, here))
        return landed
