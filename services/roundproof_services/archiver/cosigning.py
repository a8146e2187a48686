"""An archive's side of witnessing: what it offers, and keeping the cosignatures in its file."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.store.reader import open_volumes
from roundproof_ledger.store.store import Store
from roundproof_services.archiver.archive import Archive
from roundproof_services.witnessing.witnessing import Witnessing


class Cosigning:
    """Make it once the archive has caught up. Until then, witnesses may well be ahead of it."""

    def __init__(self, witnessing: Witnessing, archive: Archive) -> None:
        self._witnessing, self._archive, self._store = witnessing, archive, archive.store
        latest = (Checkpoint.latest(self._store, pit) for pit in self._store.pits())
        witnessing.start_from(self._store, list(filter(None, latest)))

    def once(self) -> None:
        self._witnessing.once(lambda: nullcontext(self._store))
        self._after_commit([])

    @contextmanager
    def following(self, path: Path) -> Iterator[None]:
        self._archive.after_commit.append(self._after_commit)
        reading = partial(Store.reading, path, opener=cache(open_volumes))
        with self._witnessing.in_background(reading):
            yield

    def _after_commit(self, signed: list[Checkpoint]) -> None:
        self._witnessing.offer(signed)
        if self._witnessing.gathered.save(self._store):
            self._store.commit()
