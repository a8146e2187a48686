"""An archiver's volumes. A thread seals them, so that a slow store never holds up the archive."""

import logging
import threading
import time
from collections import deque
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Self

from roundproof_client.topics import Topic
from roundproof_ledger.errors import VolumeMissing
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.notes import trusted_signer
from roundproof_ledger.store import bookmarks
from roundproof_ledger.store.letting_go import Handover, let_go
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.sealing import Sealer
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_schemas.errors import BadInput, RoundproofError, Tampered
from roundproof_schemas.signed.keys import Verifier
from roundproof_services.alarms import raise_alarm
from roundproof_services.archiver.sealing import Sealing, TopicLayout
from roundproof_services.witnessing.witnessing import Witnessing

LOOK_SECONDS = 0.5
RETRY_SECONDS = 3
ALARM_SECONDS = 60
_log = logging.getLogger("roundproof.archiver")


class VolumePlan(NamedTuple):
    sealer: Sealer
    after_seconds: float
    """No entry waits longer for its volume."""
    other_keys: Collection[Verifier] = ()
    """Of archivers whose volumes this one may start from."""

    @property
    def trusted(self) -> TrustedVolumes:
        return TrustedVolumes(self.sealer.volumes, [self.sealer.signer.verifier, *self.other_keys])


class Shelving:
    """Enter it once the archive's checkpoints are signed with the sealer's key."""

    def __init__(
        self,
        plan: VolumePlan,
        path: Path,
        store: Store,
        topic: Topic,
        witnessing: Witnessing | None,
    ) -> None:
        self._plan, self._path, self._store = plan, path, store
        self._volumes = plan.sealer.volumes
        older = list(filter(None, map(store.volumes_of, store.pits())))
        sealed = {each.pit: each.bookmark for each in older}
        self._layout = TopicLayout(topic.id, topic.partitions)
        layout = None if store.rejoined_topic else self._layout
        self._sealing = Sealing(
            plan.sealer, self._reading, self._audited, layout, sealed, witnessing
        )
        self._handovers: deque[Handover] = deque()
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._keep_sealing, name="sealing", daemon=True)
        self.count = 0
        """Of the volumes that it has sealed, or found sealed as it would have."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """It does not wait: a volume may be left at any point."""
        self._ending.set()

    def caught_up(self) -> None:
        """Until now, a file from before a restore may have held entries beyond its position."""
        self._sealing.topic = self._layout

    def after_commit(self, _: object) -> None:
        self._let_go()

    def _let_go(self) -> None:
        handovers = [self._handovers.popleft() for _ in range(len(self._handovers))]
        for handover in {each.older.pit: each for each in handovers}.values():
            deque(let_go(self._store, handover), maxlen=0)
        if handovers:
            self._store.commit()

    def finish(self) -> None:
        """Seal all that is left."""
        self._ending.set()
        self._thread.join()
        try:
            for older in self._sealing.seal_what_is_due(after_seconds=0):
                self._hand_over(Handover.of(older))
        finally:
            self._let_go()

    def _keep_sealing(self) -> None:
        pause, alarmed_at = LOOK_SECONDS, None
        while not self._ending.wait(pause):
            try:
                for older in self._sealing.seal_what_is_due(self._plan.after_seconds):
                    self._hand_over(Handover.of(older))
                    if self._ending.is_set():
                        return
            except Exception as error:
                pause = RETRY_SECONDS
                if alarmed_at is None or time.monotonic() - alarmed_at > ALARM_SECONDS:
                    alarmed_at = time.monotonic()
                    _raise_alarm(error)
            else:
                if alarmed_at is not None:
                    _log.info("Volumes are being sealed again.")
                pause, alarmed_at = LOOK_SECONDS, None

    def _hand_over(self, handover: Handover) -> None:
        self._handovers.append(handover)
        self.count += 1
        manifest = handover.older.manifest
        place = manifest.volume, manifest.pit, manifest.first, manifest.last
        _log.debug("Volume %d of pit %s holds entries %d to %d.", *place)

    def _reading(self) -> AbstractContextManager[Store]:
        return Store.reading(self._path, opener=lambda _: self._volumes)

    def _audited(self, store: Store, pit: str) -> Checkpoint:
        if (checkpoint := Checkpoint.latest(store, pit)) is None or checkpoint.pit != pit:
            raise Tampered(None, None, f"The archive has lost its checkpoint of pit {pit}.")
        trusted_signer(checkpoint.note, [self._plan.sealer.signer.verifier])
        return checkpoint


def point_at_volumes(store: Store, plan: VolumePlan) -> None:
    """If they have moved, the new place must hold all that the file has let go of.

    A directory that has been used is never made again: it may be on a disk that is not mounted.
    """
    volumes, before = plan.sealer.volumes, bookmarks.recorded_location(store.sql)
    store.use_volumes(volumes)
    if before is None:
        volumes.location.prepare()
    elif before != volumes.url:
        try:
            for older in filter(None, map(store.volumes_of, store.pits())):
                older.root(older.last)
        except VolumeMissing as missing:
            raise BadInput(
                f"{missing} This archive has let go of entries that are in {before}: give that "
                "location, or first copy all of it to the new one."
            ) from None
        bookmarks.save_location(store.sql, volumes.url)


def _raise_alarm(error: Exception) -> None:
    if not isinstance(error, RoundproofError):
        _log.error("Sealing met a bug.", exc_info=error)
    raise_alarm("sealing_failed", f"{error} The archive keeps these entries, and tries again.")
