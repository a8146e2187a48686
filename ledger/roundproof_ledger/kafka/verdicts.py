"""Reading verdicts from the ledger topic, for game servers."""

import time
from collections import OrderedDict
from typing import Self

from roundproof_ledger.kafka.cluster import Cluster
from roundproof_ledger.kafka.following import entry_at
from roundproof_ledger.kafka.publisher import Receipt
from roundproof_ledger.kafka.reader import TopicReader
from roundproof_ledger.kafka.topics import find_topics
from roundproof_schemas.entries import EventEntry
from roundproof_schemas.errors import Unfinished

REMEMBERED_VERDICTS = 100_000


class VerdictReader:
    """Sees committed verdicts from now on, so open it before publishing. For one thread."""

    def __init__(
        self, kafka: str | None = None, *, prefix: str | None = None, from_start: bool = False
    ) -> None:
        cluster = Cluster.at(kafka, prefix)
        (topic,) = find_topics(cluster, cluster.ledger)
        self._reader = TopicReader(cluster, topic, "oldest" if from_start else "newest")
        self._seen: OrderedDict[Receipt, bytes] = OrderedDict()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()

    def verdict_of(self, receipt: Receipt, *, timeout: float = 60) -> EventEntry:
        """The record's entry, with its `verdict`, `code` and, if it is malformed, `reason`."""
        deadline = time.monotonic() + timeout
        while receipt not in self._seen:
            if time.monotonic() > deadline:
                raise Unfinished(
                    f"No verdict came within {timeout:g} seconds for offset {receipt.offset} of "
                    f"partition {receipt.partition}; is a worker running? The event is stored, "
                    "and will be decided."
                )
            self._read_more()
        return EventEntry.model_validate_json(self._seen[receipt])

    def _read_more(self) -> None:
        while len(self._seen) > REMEMBERED_VERDICTS:
            self._seen.popitem(last=False)
        for record in self._reader.poll():
            entry = entry_at(record.partition, record.offset, record.value)
            if entry["kind"] == "event":
                self._seen[Receipt(entry["partition"], entry["offset"])] = record.value
