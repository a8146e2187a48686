"""Whether a receipt is of the cluster whose ledger is being read."""

from contextlib import suppress
from typing import NamedTuple

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.publisher import Receipt
from roundproof_client.reader import Record, first_records
from roundproof_client.restored.plans import RestorePlan, plan_in, plan_noted
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.notes import notes_of
from roundproof_schemas.entries import (
    NO_TIMESTAMP,
    Entry,
    GenesisEntry,
    SourcePartition,
    landing_of,
)
from roundproof_schemas.errors import Tampered, Unsafe


class _Origin(NamedTuple):
    """Of the records that the ledger topic's entries answer."""

    events_id: str | None
    is_restored: bool


class ReceiptCheck:
    def __init__(self, cluster: Cluster, ledger: Topic) -> None:
        self._cluster, self._topic = cluster, ledger
        self._origin: _Origin | None = None

    def check(self, receipt: Receipt) -> None:
        """An offset means something only with its topic's id."""
        if self._origin is None:
            firsts = first_records(self._cluster, self._topic)
            notes = filter(None, notes_of(self._cluster, self._topic, LedgerNote).values())
            noted = (_origin_from(plan_noted(note), note.source) for note in notes)
            origins = filter(None, [*map(_origin_in, firsts.values()), *noted])
            # A partition that the restore left empty looks as if there had been none.
            self._origin = max(origins, key=lambda each: each.is_restored, default=None)
        if self._origin is None:
            return
        if receipt.topic_id is None and self._origin.is_restored:
            raise _of_another_cluster(receipt, "has no topic_id, so after a restore it may be")
        if receipt.topic_id not in (None, self._origin.events_id):
            raise _of_another_cluster(receipt, "is")


def _origin_in(first: Record) -> _Origin | None:
    source = None
    with suppress(Tampered):  # A stranger's record matters only on the receipt's own partition.
        source = genesis.source if isinstance(genesis := entry_in(first), GenesisEntry) else None
    return _origin_from(plan_in(first), source)


def _origin_from(plan: RestorePlan | None, source: SourcePartition | None) -> _Origin | None:
    began = plan or source
    return _Origin(began.topic_ids.get("events"), is_restored=plan is not None) if began else None


def check_arrival(receipt: Receipt, entry: Entry) -> None:
    """Clients that outlive their cluster may still give its id to what the next one stores."""
    arrived_ms = landing.arrived_ms if (landing := landing_of(entry)) else NO_TIMESTAMP
    if arrived_ms != NO_TIMESTAMP and receipt.arrived_ms not in (None, arrived_ms):
        raise _of_another_cluster(receipt, "is")


def _of_another_cluster(receipt: Receipt, is_: str) -> Unsafe:
    return Unsafe(
        f"The receipt for offset {receipt.offset} of partition {receipt.partition} {is_} from "
        "another cluster or prefix than this reader's. Publish the event again, unchanged, with a "
        "new Publisher, and ask a new VerdictReader."
    )
