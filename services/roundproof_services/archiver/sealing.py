"""Keeping a location level with an archive: which pits are due a volume, and the watermarks."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from roundproof_client.connection.clients import home_of
from roundproof_ledger.errors import StoreAway
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.store.store import Position, Store
from roundproof_ledger.volumes.cosigned import write_cosigned
from roundproof_ledger.volumes.documents import VOLUME_FORMAT, Bookmark, MarkedPit, Watermark
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.sealing import OpenLedger, Sealer
from roundproof_ledger.volumes.watermarks import write_watermark
from roundproof_schemas.errors import RoundproofError
from roundproof_services.witnessing.witnessing import Witnessing

MOMENTS_KEPT = 64

Audited = Callable[[Store, str], Checkpoint]
"""A checkpoint of all that a pit has, which is known to have been audited."""


class TopicLayout(NamedTuple):
    id: str
    partitions: int


class _Moment(NamedTuple):
    """One partition at one of the archive's commits."""

    position: Position
    sizes: dict[str, int]


class Sealing:
    def __init__(
        self,
        sealer: Sealer,
        ledger: OpenLedger,
        audited: Audited,
        topic: TopicLayout | None,
        sealed: dict[str, Bookmark],
        witnessing: Witnessing | None,
    ) -> None:
        """`sealed` is where each pit's volumes are known to have got to."""
        self.topic = topic
        """While it is None, no watermark is written."""
        self._sealer, self._ledger, self._audited = sealer, ledger, audited
        self._bookmarks = defaultdict(list, {pit: [each] for pit, each in sealed.items()})
        """Of each pit, those that a watermark may yet name."""
        self._unsealed_since: dict[str, float] = {}
        self._moments: dict[int, list[_Moment]] = defaultdict(list)
        self._marked: dict[int, Position] = {}
        self._witnessing = witnessing
        self._written: dict[str, list[Checkpoint]] = {}

    def seal_what_is_due(self, after_seconds: float) -> Iterator[PitVolumes]:
        """Gives each volume as it is finished. One pit's trouble is raised after the others."""
        now, trouble = time.monotonic(), None
        topic = self.topic  # Before the file is read, since another thread may set it.
        with self._ledger() as store:
            sizes = store.sizes()
            if topic:
                self._note_moments(store, sizes, topic)
            worth = {pit: self._least(pit, size, now, after_seconds) for pit, size in sizes.items()}
            due = {
                self._audited(store, pit): least
                for pit, least in worth.items()
                if sizes[pit] - self._last_sealed(pit) >= least
            }
        for audited, least in due.items():
            try:
                yield from self._seal(audited, least, now)
            except StoreAway:
                raise
            except RoundproofError as error:
                trouble = trouble or error
        for partition in self._moments:
            self._mark(partition)
        self.write_cosigned()
        if trouble:
            raise trouble

    def write_cosigned(self) -> None:
        if not self._witnessing:
            return
        for pit in self._bookmarks:
            checkpoints = self._witnessing.gathered.worth_keeping(pit, self._last_sealed(pit))
            if checkpoints and checkpoints != self._written.get(pit):
                write_cosigned(self._sealer.volumes, pit, checkpoints)
                self._written[pit] = checkpoints

    def _least(self, pit: str, size: int, now: float, after_seconds: float) -> int:
        """How many entries are worth a volume now."""
        if size == self._last_sealed(pit):
            return 1
        is_overdue = now - self._unsealed_since.setdefault(pit, now) >= after_seconds
        return 1 if is_overdue else self._sealer.most_entries

    def _seal(self, audited: Checkpoint, least: int, now: float) -> Iterator[PitVolumes]:
        pit, bookmarks = audited.pit, self._bookmarks[audited.pit]
        older = PitVolumes(self._sealer.volumes, pit, bookmarks[-1]) if bookmarks else None
        while audited.size - self._last_sealed(pit) >= least:
            if not (older := self._sealer.seal_next(self._ledger, audited, older)):
                return
            bookmarks.append(older.bookmark)
            yield older
        if audited.size == self._last_sealed(pit):
            del self._unsealed_since[pit]
        else:
            self._unsealed_since[pit] = now

    def _last_sealed(self, pit: str) -> int:
        return bookmarks[-1].last if (bookmarks := self._bookmarks.get(pit)) else 0

    def _note_moments(self, store: Store, sizes: dict[str, int], topic: TopicLayout) -> None:
        homes: dict[int, dict[str, int]] = defaultdict(dict)
        for pit, size in sizes.items():
            homes[home_of(pit, topic.partitions)][pit] = size
        for partition, position in store.positions().items():
            moments = self._moments[partition]
            latest = moments[-1].position if moments else self._marked.get(partition)
            if position != latest and homes[partition].get(position.pit) == position.seq:
                if len(moments) >= MOMENTS_KEPT:
                    del moments[1::2]
                moments.append(_Moment(position, homes[partition]))

    def _mark(self, partition: int) -> None:
        """At the latest moment of which every entry is sealed."""
        moments = self._moments[partition]
        covered = [
            each
            for each in moments
            if all(size <= self._last_sealed(pit) for pit, size in each.sizes.items())
        ]
        if not (covered and self.topic):
            return
        (position, sizes), signer = covered[-1], self._sealer.signer
        for pit, size in sizes.items():
            self._bookmarks[pit] = [each for each in self._bookmarks[pit] if each.last >= size]
        watermark = Watermark(
            format=VOLUME_FORMAT,
            topic_id=self.topic.id,
            partition=partition,
            number=1,
            offset=position.offset,
            pit=position.pit,
            pits={pit: MarkedPit(size, self._bookmarks[pit][0]) for pit, size in sizes.items()},
            signer=str(signer.verifier),
        )
        write_watermark(self._sealer.volumes, watermark, signer)
        self._marked[partition] = position
        del moments[: len(covered)]
