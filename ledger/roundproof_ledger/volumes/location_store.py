"""A location read as a ledger: a temporary store that stands where each pit's volumes end."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from typing import Self

from roundproof_ledger.errors import NoVolumes, VolumeDamaged, VolumeMissing
from roundproof_ledger.store import database
from roundproof_ledger.store.bookmarks import pits_with_volumes
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.letting_go import stand_at
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.cosigned import cosigned_at, cosigned_in
from roundproof_ledger.volumes.documents import Bookmark
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes

FETCHING_THREADS = 16
CONTROLS_FETCHED_SINGLY = 3


class LocationStore(Store):
    has_every_round = False

    def __init__(self, volumes: Volumes, image: bytes | None = None) -> None:
        """`image` is another one's tables, from `serialize`."""
        super().__init__(database.open_scratch())
        self.volumes = volumes
        self.use_volumes(volumes)
        self.faults: dict[str, VolumeDamaged | VolumeMissing] = {}
        """Of pits that cannot be read. Each is raised when its pit is, so damage stays local."""
        self.unfinished: list[str] = []
        self.cosigned: Mapping[str, Sequence[int]] | None = None
        """The numbers of each pit's notes, for a reader that may not list them."""
        if image:
            self.sql.deserialize(image)
        self.sql.executescript("BEGIN; INSERT OR IGNORE INTO flags VALUES ('searchable'), ('copy')")

    @property
    def path(self) -> None:
        return None

    @classmethod
    @contextmanager
    def standing_at(cls, ends: Sequence[PitVolumes]) -> Iterator[Self]:
        """A ledger that ends where these do, each of another pit."""
        store = cls(ends[0].volumes)
        with closing(store.sql):
            for older in ends:
                stand_at(store, older)
            yield store

    def pits(self, table: str = "entries") -> list[str]:
        """From the manifests, so that no forged state can hide one."""
        return sorted({*super().pits(table), *pits_with_volumes(self.sql), *self.faults})

    def volumes_of(self, pit: str) -> PitVolumes | None:
        if pit in self.faults:
            raise self.faults[pit]
        return super().volumes_of(pit)

    def bookmark_of(self, pit: str) -> Bookmark | None:
        """None too for a pit that cannot be read."""
        return older.bookmark if (older := super().volumes_of(pit)) else None

    def cosigned_notes(self, pit: str) -> Iterator[str]:
        if self.cosigned is None:
            found = cosigned_in(self.volumes, pit, self.size_of(pit))
        else:
            found = cosigned_at(self.volumes, pit, self.cosigned.get(pit, ()))
        return (each.note for each in found)

    def controls_history(self, head: Head) -> Iterator[int]:
        """Each set lies in another block, so a long history is taken from the index at once."""
        for count, seq in enumerate(super().controls_history(head), 1):
            yield seq
            if count == CONTROLS_FETCHED_SINGLY and (older := self.volumes_of(head.pit)):
                rows = [(head.pit, *row[1:]) for row in older.rows("standing")]
                self.sql.executemany("REPLACE INTO entries VALUES (?, ?, CAST(? AS TEXT))", rows)

    def _load_head(self, pit: str, *, with_jackpot: bool = True) -> Head | None:
        return super()._load_head(pit, with_jackpot=with_jackpot) if self.volumes_of(pit) else None


@contextmanager
def reading(volumes: Volumes, only: str | None) -> Iterator[LocationStore]:
    """It sees the volumes that were finished when it began."""
    pits = volumes.pits()
    if not pits:
        raise NoVolumes(volumes.url)
    pits = [only] if only in pits and only else pits
    with database.plain_errors("A temporary file"):
        store = LocationStore(volumes)
        with closing(store.sql):
            with ThreadPoolExecutor(FETCHING_THREADS) as pool:
                ends = pool.map(partial(_end_of, volumes), pits)
                for pit, (highest, found) in zip(pits, ends, strict=True):
                    if isinstance(found, VolumeDamaged | VolumeMissing):
                        store.faults[pit] = found
                        continue
                    if found:
                        stand_at(store, found)
                        store.keep_note(pit, found.manifest.checkpoint)
                    if highest > (found.bookmark.volume if found else 0):
                        name = names.file_of(pit, highest, names.MANIFEST)
                        store.unfinished.append(volumes.url_of(name))
            yield store


def _end_of(
    volumes: Volumes, pit: str
) -> tuple[int, PitVolumes | VolumeDamaged | VolumeMissing | None]:
    """Its highest number, and its finished volumes."""
    highest = volumes.highest(pit)
    try:
        if not (latest := volumes.finished(pit, highest)):
            return highest, None
        older = PitVolumes(volumes, pit, latest.bookmark)
        older.root(older.last)  # It fetches the state, in this thread.
    except (VolumeDamaged, VolumeMissing) as fault:
        return highest, fault
    return highest, older
