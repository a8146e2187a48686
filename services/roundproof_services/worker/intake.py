"""One record of the events topic becomes entries. No record is dropped, and none stops a pit."""

from collections import deque
from itertools import islice

from roundproof_client.connection.clients import partition_of
from roundproof_client.origins import ORIGIN_HEADER
from roundproof_ledger.entry_builder import KeptRecord
from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.events import Event, round_of
from roundproof_schemas.parsing import MAX_EVENT_BYTES, usable_pit
from roundproof_services.worker.arrivals import Arrivals
from roundproof_services.worker.kafka.log import Incoming, Outgoing, Transaction
from roundproof_services.worker.time_slices import TimeSlices

RECORDS_PER_STEP = 1000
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
        slices: TimeSlices,
    ) -> None:
        self._slices = slices
        self._writer = writer
        self._arrivals = arrivals
        self._partition = partition
        self._partitions = partitions
        self._stray_ledger = f"stray:{partition}"  # No pit has a colon in its name.

    async def take(self, records: deque[Incoming], transaction: Transaction, limit: int) -> None:
        """A few from the front of `records`, or fewer if their entries pass about `limit` bytes."""
        writer, arrivals, size = self._writer, self._arrivals, 0
        # Parsing them all first is faster than taking turns with the engine.
        step = min(RECORDS_PER_STEP, 1 + limit // (2 * ENTRY_BYTES))
        for event in [self._parsed(each) for each in islice(records, step)]:
            record = records.popleft()
            if isinstance(event, str):
                self._take_malformed(record, event, transaction)
                size += ESCAPED_GROWTH * len(record.value or b"") + ENTRY_BYTES
            elif partition_of(pit := event.pit, self._partitions) != self._partition:
                self._forward(record, pit, transaction)
                size += len(record.value or b"") + ENTRY_BYTES
            else:
                if not writer.holds_round(pit, round_of(event)):
                    await self._slices.run(writer.load_round_of(event))
                entry = writer.record(event, record.value or b"", arrivals.origin(record, pit))
                arrivals.check_clock(event.at, record, entry)
                size += len(entry.text) + ENTRY_BYTES * (1 + entry.caused)
            if size >= limit:
                break
        transaction.next_event = record.offset + 1
        transaction.size += size

    def _parsed(self, record: Incoming) -> Event | str:
        """Or why it is malformed."""
        try:
            return (
                "it has no value"
                if record.value is None
                else self._writer.engine.parse(record.value)
            )
        except MalformedEvent as error:
            return str(error)

    def _take_malformed(self, record: Incoming, reason: str, transaction: Transaction) -> None:
        pit = usable_pit(record.value, record.key)
        if pit is None:
            reason = f"{reason}; neither its body nor its key names a pit"
        elif partition_of(pit, self._partitions) != self._partition:
            size = len(record.value or b"")
            # Release 1 may read another pit in a large record, and would send it straight back.
            may_bounce = size > MAX_EVENT_BYTES and self._arrivals.first_arrival(record)
            if size < LARGEST_FORWARD - 1024 and not may_bounce:
                self._forward(record, pit, transaction)
                return
            reason, pit = f"{reason}, and too large to forward to pit {pit}", None
        ledger = pit or self._stray_ledger
        origin = self._arrivals.origin(record, ledger)
        self._writer.record_malformed(ledger, reason, KeptRecord.of(record.value), origin)

    def _forward(self, record: Incoming, pit: str, transaction: Transaction) -> None:
        key, home = record.key, partition_of(pit, self._partitions)
        headers = [header for header in record.headers if header[0] != ORIGIN_HEADER]
        parts = [key, record.value, *(name.encode() + (text or b"") for name, text in headers)]
        if sum(len(part or b"") + 10 for part in parts) > LARGEST_FORWARD:
            key, headers = pit.encode(), []  # The broker would refuse it, on every retry.
        headers.append(self._arrivals.header_for(record))
        transaction.forwards.setdefault(home, []).append(Outgoing(key, record.value, headers))
        self._writer.record_forward(self._stray_ledger, self._arrivals.landing(record), pit, home)
