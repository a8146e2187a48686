"""The transactions that fill one partition.

Its pits go one after another, in the order of their names. So the last entry that Kafka holds says
exactly where a restore that was killed must go on.
"""

from collections.abc import Iterator, Sequence

from roundproof_client.restored.headers import COPY, LAST_COPY, wallet_headers
from roundproof_client.restored.plans import RestorePlan
from roundproof_ledger.codec import instruction_in, is_result
from roundproof_services.restore.lineage import Lineage
from roundproof_services.restore.sources import PitCopy
from roundproof_services.worker.kafka.log import Outgoing, Transaction
from roundproof_services.worker.sweeps import meter_record

TRANSACTION_BYTES = 4 << 20
Place = tuple[str, int]
"""A pit, and an entry's `seq`."""


def transactions(
    pits: Sequence[PitCopy], plan: RestorePlan, lineage: Lineage, done: Place | None
) -> Iterator[Transaction]:
    """Each ends with all that an event caused. The first has only the record with the plan."""
    marks = {(pits[0].head.pit, pits[0].left_out + 1): [COPY, plan.header]}
    marks.setdefault((pits[-1].head.pit, pits[-1].head.size), [COPY]).append(LAST_COPY)
    transaction, is_full = Transaction(), False
    plain, topic = [COPY], wallet_headers(plan.topic_ids)
    for copy in (each for each in pits if not done or each.head.pit >= done[0]):
        pit, key = copy.head.pit, copy.head.pit.encode()
        for seq, data in copy.store.entries(pit, copy.left_out + 1):
            if done and (pit, seq) <= done:
                continue
            if is_result(data):
                if instruction := instruction_in(data):
                    headers = [lineage.header_of(pit, seq), *topic]
                    transaction.instructions.append(Outgoing(key, instruction, headers))
            elif is_full:
                yield transaction
                transaction = Transaction()
            headers = marks.get((pit, seq), plain)
            transaction.entries.append(Outgoing(key, data, headers))
            transaction.size += len(data)
            is_full = transaction.size > TRANSACTION_BYTES or headers is not plain
        if transaction.entries and (meter := meter_record(copy.store, pit)):
            transaction.meters.append(meter)
    if transaction.entries:
        yield transaction
