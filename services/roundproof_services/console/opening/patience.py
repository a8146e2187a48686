"""How long one reader waits for the store, and the volumes as that reader sees them."""

import time
from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from typing import Any

from roundproof_ledger.errors import StoreAway, VolumeDamaged, VolumeMissing
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.documents import Bookmark, Manifest
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.errors import BrokenInvariant
from roundproof_services.console.opening.fetches import Fetches, Range
from roundproof_services.console.problems import NeedsVolumes, StillFetching, StoreTrouble

ANSWER_SECONDS = 10.0
"""A store that takes longer over one fetch counts as away."""
BRIEF_SECONDS = 2.0


@dataclass(slots=True)
class Patience:
    """One reader's. It also notes what that reader met."""

    seconds: float = inf
    """That are left, for all its fetches together."""
    may_fetch: bool = True
    is_away: bool = False
    """Then it asks the store nothing more."""
    has_run_out: bool = False
    faults: dict[str, VolumeDamaged | VolumeMissing] = field(default_factory=dict)

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """For what the reader can do without."""
        is_endless, self.seconds = self.seconds == inf, min(self.seconds, BRIEF_SECONDS)
        try:
            yield
        finally:
            self.seconds = inf if is_endless else self.seconds

    def read(self, fetches: Fetches, wanted: Range) -> bytes:
        if (data := fetches.kept(wanted)) is not None:
            return data
        if not self.may_fetch:
            raise NeedsVolumes(is_brief=self.seconds < inf)
        if self.is_away:
            raise StoreTrouble
        try:
            return self._fetched(fetches, wanted)
        except StoreAway as away:
            self.is_away = True
            fetches.log(away)
            raise StoreTrouble from None
        except VolumeMissing as missing:
            self.faults[missing.url] = missing
            raise

    def _fetched(self, fetches: Fetches, wanted: Range) -> bytes:
        while True:
            (fetch, is_ours), now = fetches.start(wanted), time.monotonic()
            until_away = fetch.began + ANSWER_SECONDS - now
            is_done = futures.wait([fetch.data], max(0, min(until_away, self.seconds))).done
            if not is_done and until_away <= max(0, self.seconds):
                raise StoreAway(f"{fetches.volumes.url} does not answer.")
            self.seconds -= time.monotonic() - now
            if not is_done:
                self.has_run_out = True
                raise StillFetching
            if is_ours:
                return fetch.data.result()


class PatientVolumes(Volumes):
    """It shares all that is kept with every other reader of the location."""

    def __init__(self, fetches: Fetches, patience: Patience) -> None:
        super().__init__(_ReadOnly(fetches, patience))
        self._fetches, self._patience = fetches, patience
        self.is_distant = False  # A patience counts the waits of one thread.

    def kept(self, sha256: str) -> Any:
        return self._fetches.volumes.kept(sha256)

    def keep(self, sha256: str, part: object) -> None:
        self._fetches.volumes.keep(sha256, part)

    def manifest(self, pit: str, bookmark: Bookmark) -> Manifest:
        with self._checking(names.file_of(pit, bookmark.volume, names.MANIFEST)):
            return super().manifest(pit, bookmark)

    def check(self, name: str, data: bytes, length: int, sha256: str) -> None:
        with self._checking(name):
            super().check(name, data, length, sha256)

    @contextmanager
    def _checking(self, name: str) -> Iterator[None]:
        try:
            yield
        except VolumeDamaged as damaged:
            self._fetches.forget(name)  # Or its repair would go unseen.
            self._patience.faults[damaged.url] = damaged
            raise


class _ReadOnly:
    """A reader follows bookmarks, and so needs no listing."""

    def __init__(self, fetches: Fetches, patience: Patience) -> None:
        self.url, self._fetches, self._patience = fetches.volumes.url, fetches, patience

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        return self._patience.read(self._fetches, Range(name, offset, length))

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise BrokenInvariant("A request may only read the files that a bookmark leads to.")

    prepare = size_of = names_in = create = _refuse
