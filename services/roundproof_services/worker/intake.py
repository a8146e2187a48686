"""One record of the events topic becomes entries. No record is dropped, and none stops a pit."""

from collections import deque
from collections.abc import Iterable
from itertools import islice

from roundproof_client.connection.clients import partition_of
from roundproof_client.origins import ORIGIN_HEADER
from roundproof_ledger.entry_builder import KeptRecord
from roundproof_ledger.first_controls import reason_in
from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.events import Event, round_of
from roundproof_schemas.parsing import MAX_EVENT_BYTES, parse_event, usable_pit
from roundproof_services.worker.arrivals import Arrivals
from roundproof_services.worker.kafka.log import Incoming, Outgoing, Transaction
from roundproof_services.worker.volumes.old_rounds import OldRounds

RECORDS_PER_STEP = 1000
PARSED_BYTES_PER_STEP = 128 << 10
"""One 64 KiB record can take 0.1 s, and nothing else runs until the step is parsed."""
ENTRY_BYTES = 600
"""Of a usual entry, beside its event's text."""
ESCAPED_GROWTH = 6
"""A byte that is no text may become `\\u0000`."""
LARGEST_FORWARD = 1_000_000


class Intake:
    def __init__(
        self,
        writer: LedgerWriter,
        partition: int,
        partitions: int,
        arrivals: Arrivals,
        old_rounds: OldRounds,
        *,
        guards_new_pits: bool,
    ) -> None:
        self._guards_new_pits = guards_new_pits
        self._old_rounds = old_rounds
        self._writer = writer
        self._arrivals = arrivals
        self._partition = partition
        self._partitions = partitions
        self._stray_ledger = f"stray:{partition}"  # No pit has a colon in its name.

    async def take(self, records: deque[Incoming], transaction: Transaction, limit: int) -> bool:
        """A few from the front of `records`, or fewer if their entries pass about `limit` bytes.

        False if the next one waits for its round to be fetched.
        """
        writer, arrivals, size, waits = self._writer, self._arrivals, 0, False
        # Parsing them all first is faster than taking turns with the engine.
        step = min(RECORDS_PER_STEP, 1 + limit // (2 * ENTRY_BYTES))
        for event in self._first_parsed(islice(records, step)):
            record = records.popleft()
            if not isinstance(event, MalformedEvent) and (event.v != 1 or self._guards_new_pits):
                event = self._admitted(event, record)
            if isinstance(event, MalformedEvent):
                self._take_malformed(record, event, transaction)
                size += ESCAPED_GROWTH * len(record.value or b"") + ENTRY_BYTES
            elif partition_of(pit := event.pit, self._partitions) != self._partition:
                self._forward(record, pit, transaction)
                size += len(record.value or b"") + ENTRY_BYTES
            else:
                is_loaded = writer.holds_round(pit, round_of(event))
                if waits := not (is_loaded or await self._old_rounds.load_round_of(event)):
                    records.appendleft(record)
                    break
                entry = writer.record(event, record.value or b"", arrivals.origin(record, pit))
                arrivals.check_clock(event.at, record, entry)
                size += len(entry.text) + ENTRY_BYTES * (1 + entry.caused)
            if size >= limit:
                break
        transaction.next_event = record.offset if waits else record.offset + 1
        transaction.size += size
        return not waits

    def _first_parsed(self, records: Iterable[Incoming]) -> list[Event | MalformedEvent]:
        events, size = [], 0
        for record in records:
            events.append(self._parsed(record))
            if (size := size + len(record.value or b"")) >= PARSED_BYTES_PER_STEP:
                break
        return events

    def _parsed(self, record: Incoming) -> Event | MalformedEvent:
        if record.value is None:
            return MalformedEvent("it has no value")
        try:
            return parse_event(record.value)
        except MalformedEvent as error:
            return _bare(error)

    def _admitted(self, event: Event, record: Incoming) -> Event | MalformedEvent:
        """What the parser cannot know: whether its pit takes it. That is for the pit's worker."""
        if event.v == 1 and self._writer.has_pit(event.pit):
            return event
        if partition_of(event.pit, self._partitions) != self._partition:
            return event
        if event.v == 1:
            return MalformedEvent(f"it is a {event.type}")
        try:
            self._writer.check_version(event, record.value or b"")
        except MalformedEvent as error:
            return _bare(error)
        return event

    def _take_malformed(
        self, record: Incoming, error: MalformedEvent, transaction: Transaction
    ) -> None:
        pit, value = usable_pit(record.value, record.key), record.value or b""
        before, after, is_of_a_new_pit = "", "", False
        if pit is None:
            after = "; neither its body nor its key names a pit"
        elif partition_of(pit, self._partitions) != self._partition:
            # Release 1 may read another pit in a large record, and would send it straight back.
            may_bounce = len(value) > MAX_EVENT_BYTES and self._arrivals.first_arrival(record)
            if len(value) < LARGEST_FORWARD - 1024 and not may_bounce:
                self._forward(record, pit, transaction)
                return
            after, pit = f", and too large to forward to pit {pit}", None
        elif is_of_a_new_pit := self._guards_new_pits and not self._writer.has_pit(pit):
            before = f"there is no pit {pit}, and only controls that a root has signed start one; "
            pit = None
        ledger = pit or self._stray_ledger
        reason = (
            error if is_of_a_new_pit else reason_in(self._writer.state_of(ledger), error, value)
        )
        self._writer.record_malformed(
            ledger,
            f"{before}{reason}{after}",
            KeptRecord.of(record.value),
            self._arrivals.origin(record, ledger),
            is_of_a_new_pit=is_of_a_new_pit,
        )

    def _forward(self, record: Incoming, pit: str, transaction: Transaction) -> None:
        key, home = record.key, partition_of(pit, self._partitions)
        headers = [header for header in record.headers if header[0] != ORIGIN_HEADER]
        parts = [key, record.value, *(name.encode() + (text or b"") for name, text in headers)]
        if sum(len(part or b"") + 10 for part in parts) > LARGEST_FORWARD:
            key, headers = pit.encode(), []  # The broker would refuse it, on every retry.
        headers.append(self._arrivals.header_for(record))
        transaction.forwards.setdefault(home, []).append(Outgoing(key, record.value, headers))
        self._writer.record_forward(self._stray_ledger, self._arrivals.landing(record), pit, home)


def _bare(error: MalformedEvent) -> MalformedEvent:
    """Without its frames, which can hold 30 MB of the faults of one record."""
    return type(error)(error.cause, error.field)
