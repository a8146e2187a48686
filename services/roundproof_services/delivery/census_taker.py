"""A deliverer's watch for instructions whose operator has no address."""

import logging
import math
import threading
import time
from collections.abc import Collection
from contextlib import closing
from typing import Any, Self

from prometheus_client import Gauge

from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import TopicReader
from roundproof_client.topics import Topic, log_starts
from roundproof_schemas.errors import RoundproofError
from roundproof_services.alarms import raise_alarm
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.census import Census
from roundproof_services.delivery.notes import REFRESH_SECONDS
from roundproof_services.delivery.roster import RENEW_SECONDS, claim, served_operators

CHECK_SECONDS = 3
GRACE_SECONDS = 15
"""After its own start, for deliverers that start together to make their claims."""
_log = logging.getLogger("roundproof.delivery")
_unaddressed = Gauge(
    "roundproof_delivery_unaddressed", "1 while it has instructions and no address.", ["operator"]
)


class CensusTaker:
    """It has a thread of its own, so it goes on while senders are parked or busy."""

    def __init__(
        self,
        cluster: Cluster,
        topic: Topic,
        addressed: Collection[str],
        kafka_readers: Collection[str],
    ) -> None:
        self._cluster = cluster
        self._topic = topic
        self._addressed = addressed
        self._kafka_readers = kafka_readers
        self._started_at = time.monotonic()
        self._claimed_at = self._saved_at = -math.inf
        self._saved_offsets: dict[int, int] = {}
        self._alarmed: set[str] = set()
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                with closing(Bookmarks(self._cluster)) as bookmarks:
                    self._follow(bookmarks)
            except RoundproofError as error:
                _log.warning("Operators with no address could not be looked for: %s", error)
                self._stopping.wait(CHECK_SECONDS)

    def _follow(self, bookmarks: Bookmarks) -> None:
        census = Census(bookmarks.notes, self._topic)
        for at, start in log_starts(self._cluster, self._topic).items():  # It may be trimmed.
            census.offsets[at] = max(start, census.offsets.get(at, 0))
        with TopicReader(self._cluster, self._topic, census.offsets) as reader:
            while not self._stopping.is_set():
                self._check(census, bookmarks)
                until = time.monotonic() + CHECK_SECONDS
                while time.monotonic() < until:
                    census.count(reader.poll())

    def _check(self, census: Census, bookmarks: Bookmarks) -> None:
        now, notes = time.monotonic(), bookmarks.notes
        if now - self._claimed_at > RENEW_SECONDS:
            claim(notes, self._addressed, self._kafka_readers)
            self._claimed_at = now
        served = {*self._addressed, *self._kafka_readers}
        if not census.operators <= served:
            served |= served_operators(notes)
        census.trim(served)
        if census.offsets != self._saved_offsets or now - self._saved_at > REFRESH_SECONDS:
            census.save(notes)
            self._saved_offsets, self._saved_at = dict(census.offsets), now
        if now - self._started_at >= GRACE_SECONDS:
            self._tell({each["operator"]: each for each in census.unaddressed(bookmarks, served)})

    def _tell(self, unaddressed: dict[str, dict[str, Any]]) -> None:
        for operator in self._alarmed - unaddressed.keys():
            _unaddressed.remove(operator)
        for operator in unaddressed.keys() - self._alarmed:
            _unaddressed.labels(operator).set(1)
            latest, similar = (unaddressed[operator][name] for name in ("latest", "similar_to"))
            raise_alarm(
                "operator_without_address",
                f"No running `deliver` has an address for {operator!r}, so instruction "
                f"{latest[0]['seq']} of pit {latest[0]['pit']} is not paid. "
                + (f"Is it a misspelling of {similar!r}? " if similar else "")
                + "Give it an address, or list it in `kafka_readers` if it reads Kafka itself.",
                operator=operator,
            )
        self._alarmed = set(unaddressed)
