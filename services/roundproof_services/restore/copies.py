"""The transactions that fill one partition.

Its pits go one after another, in the order of their names. So the last entry that Kafka holds says
exactly where a restore that was killed must go on.
"""

from collections.abc import Iterator, Sequence

from roundproof_client.restored.headers import COPY, LAST_COPY, LATER_COPY, wallet_headers
from roundproof_client.restored.plans import RestorePlan
from roundproof_ledger.codec import decode_at, instruction_in
from roundproof_replay.audit.arrival_notices import ArrivalOrder
from roundproof_schemas.entries import Entry, EventEntry, InstructionEntry, RecordEntry
from roundproof_services.restore.sources import PitCopy
from roundproof_services.worker.kafka.log import Outgoing, Transaction
from roundproof_services.worker.sweeps import meter_record

TRANSACTION_BYTES = 4 << 20
Place = tuple[str, int]
"""A pit, and an entry's `seq`."""


def transactions(
    pits: Sequence[PitCopy], plan: RestorePlan, done: Place | None
) -> Iterator[Transaction]:
    """Each ends with all that an event caused. The first has only the record with the plan."""
    first, last = (pits[0].head.pit, 1), (pits[-1].head.pit, pits[-1].head.size)
    transaction, results_due, topic = Transaction(), 0, wallet_headers(plan.topic_ids)
    for copy in (each for each in pits if not done or each.head.pit >= done[0]):
        pit, key = copy.head.pit, copy.head.pit.encode()
        for entry, data, mark in _entries(copy):
            place = pit, entry.seq
            if done and place <= done:
                continue
            headers = [COPY]
            if place == first:
                headers.append(plan.header)
            if place == last:
                headers.append(LAST_COPY)
            transaction.entries.append(Outgoing(key, data, headers))
            transaction.size += len(data)
            if type(entry) is InstructionEntry:
                transaction.instructions.append(Outgoing(key, instruction_in(data), [mark, *topic]))
            if entry.seq == copy.head.size and (meter := meter_record(copy.store, pit)):
                transaction.meters.append(meter)
            results_due = entry.caused if type(entry) is EventEntry else max(0, results_due - 1)
            if not results_due and (place in (first, last) or transaction.size > TRANSACTION_BYTES):
                yield transaction
                transaction = Transaction()


def _entries(copy: PitCopy) -> Iterator[tuple[Entry, bytes, tuple[str, bytes]]]:
    """Each with the header that its instruction gets. A restore shows as a break in the offsets."""
    pit, mark = copy.head.pit, COPY
    order = ArrivalOrder(copy.store.source_of(pit))
    for seq, data in copy.store.entries(pit):
        entry = decode_at(data, pit, seq)
        if isinstance(entry, RecordEntry) and not order.follows(entry.origin):
            mark = LATER_COPY
        yield entry, data, mark
