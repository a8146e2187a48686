"""Reading instructions from the wallet topic, for wallets."""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Self

from roundproof_client.connection.clients import PATIENCE_SECONDS
from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import Record, TopicReader, Trimmed
from roundproof_client.topics import find_topics
from roundproof_client.wallets.archive_gate import ArchiveGate
from roundproof_client.wallets.place import Due, Place
from roundproof_client.wallets.positions import WalletPosition
from roundproof_schemas.errors import Unfinished

_alarms = logging.getLogger("roundproof.alarm")


class WalletConsumer:
    """Committed instructions after `positions`, to be applied in the order given. For one thread.

    Kafka keeps nothing for it, so only the wallet's own database says what has been applied.
    At a gap in `seq` it gives all that came before, then raises `Unsafe` on every call. So it
    does if a trim has deleted any that it has not applied. With `after_archive`, it gives an
    instruction only once that archive holds it.
    """

    def __init__(
        self,
        kafka: str | None = None,
        *,
        prefix: str | None = None,
        operator: str | None = None,
        positions: Iterable[WalletPosition] = (),
        after_archive: str | PathLike[str] | None = None,
    ) -> None:
        cluster = Cluster.at(kafka, prefix)
        (topic,) = find_topics(cluster, cluster.wallet)
        self._gate = None if after_archive is None else ArchiveGate(Path(after_archive), operator)
        self._place = Place(cluster, topic, operator, positions)
        self._is_placed = False
        self._fetched: deque[Record] = deque()
        self._reader = TopicReader(cluster, topic, self._place.starts())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()

    def __iter__(self) -> Iterator[Due]:
        """Each instruction with its position, for ever."""
        while True:
            yield from self.poll()

    def poll(self, seconds: float = 0.2) -> Iterator[Due]:
        """What has arrived, waiting this long for it. What you do not take comes next time."""
        self._find_place()
        if not self._fetched:
            try:
                self._fetched.extend(self._reader.poll(seconds))
            except Trimmed:
                self._is_placed = False
                self._find_place()
        return self._take(seconds)

    def until_now(self) -> Iterator[Due]:
        """All that is committed so far. Raises `Unfinished` if the archive keeps it waiting."""
        while not (yield from self._until_now()):
            pass
        self._place.check_all_met()

    def _until_now(self) -> Generator[Due, None, bool]:
        """False if a trim has overtaken it."""
        self._find_place()
        yield from self._take_all()
        resume = self._reader.positions()
        try:
            for records in self._reader.until_now():
                self._fetched.extend(records)
                resume |= {record.partition: record.offset + 1 for record in records}
                yield from self._take_all()
        except Trimmed:
            self._is_placed = False
        finally:
            for partition, offset in resume.items():  # The reader may have fetched beyond "now".
                self._reader.seek(partition, offset)
        return self._is_placed

    def _find_place(self) -> None:
        if not self._is_placed:
            self._place.move(self._reader)
            self._is_placed = True

    def _take_all(self) -> Iterator[Due]:
        yield from self._take(PATIENCE_SECONDS)
        if self._gate and self._fetched:
            raise Unfinished(f"Instructions are waiting for the archive. {self._gate.why}")

    def _take(self, patience: float) -> Iterator[Due]:
        while self._fetched:
            record = self._fetched[0]
            due = self._place.judge(record)
            if due and not self._is_archived(record, patience):
                return
            self._fetched.popleft()  # Only now, so that a record that raises is never passed.
            if due:
                yield self._place.advance(due, record)

    def _is_archived(self, record: Record, patience: float) -> bool:
        gate = self._gate
        if gate is None or gate.has_seen(record.value):
            return True
        deadline = time.monotonic() + patience
        while not gate.holds(record.value, (each.value for each in self._fetched)):
            if message := gate.stall():
                _alarms.warning("ALARM archive_stalled: %s", message)
            if time.monotonic() >= deadline:
                return False
            time.sleep(max(0, min(gate.retry_seconds, deadline - time.monotonic())))
        return True
