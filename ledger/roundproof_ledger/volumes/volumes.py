"""An opened location: its pits, their manifests, and checked reads of their files."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from roundproof_ledger.errors import VolumeDamaged, VolumeMissing
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.documents import Bookmark, File, Manifest, Sealed, hash_of, opened
from roundproof_ledger.volumes.locations import Location, is_bucket, location_at

CACHED_PARTS = 256
"""Blocks and pages, of about 200 kB each once they are unpacked."""
Part = TypeVar("Part")


class Volumes:
    """Threads may share it. What it keeps is filed under its hash, and so is never stale."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.url = location.url
        self.is_distant = is_bucket(location.url)
        """Then a read is mostly waiting, so reads should overlap."""
        self._parts: OrderedDict[str, Any] = OrderedDict()
        self._lock = threading.Lock()

    @classmethod
    def at(cls, place: Path | str) -> Self:
        return cls(location_at(place))

    def url_of(self, name: str) -> str:
        return f"{self.url}/{name}"

    def pits(self) -> list[str]:
        """Some may have no finished volume yet."""
        return sorted(filter(None, map(names.pit_named, self.location.names_in(names.PITS))))

    def latest(self, pit: str) -> Sealed | None:
        numbers = names.numbers_in(self.location.names_in, names.folder_of(pit), names.MANIFEST)
        return self.sealed(pit, number) if (number := next(numbers, None)) else None

    def highest(self, pit: str) -> int:
        """The number of its last volume that has any file, or 0."""
        folder = names.folder_of(pit)
        return next(names.numbers_in(self.location.names_in, folder, *names.ENDINGS), 0)

    def finished(self, pit: str, highest: int) -> Sealed | None:
        """The latest. No volume is begun before the last is finished, so it may not be older."""
        with suppress(VolumeMissing):
            return self.sealed(pit, highest) if highest else None
        return self.sealed(pit, highest - 1) if highest > 1 else None

    def sealed(self, pit: str, volume: int) -> Sealed:
        """Its manifest is as its signer wrote it, whoever that is."""
        name = names.file_of(pit, volume, names.MANIFEST)
        data = self.location.read(name)
        manifest = opened(data, Manifest, self.url_of(name))
        if (manifest.pit, manifest.volume) != (pit, volume):
            problem = f"is the manifest of volume {manifest.volume} of pit {manifest.pit}"
            raise VolumeDamaged(self.url_of(name), problem)
        sealed = Sealed.of(manifest, data)
        self.keep(sealed.bookmark.manifest, manifest)
        return sealed

    def manifest(self, pit: str, bookmark: Bookmark) -> Manifest:
        kept: Manifest | None = self.kept(bookmark.manifest)
        if kept and (kept.pit, kept.volume, kept.last) == (pit, bookmark.volume, bookmark.last):
            return kept
        manifest, found = self.sealed(pit, bookmark.volume)
        if found != bookmark:
            url = self.url_of(names.file_of(pit, bookmark.volume, names.MANIFEST))
            raise VolumeDamaged(url, "is not the manifest that was there before")
        return manifest

    def whole(self, name: str, file: File) -> bytes:
        data = self.location.read(name)
        self.check(name, data, file.bytes, file.sha256)
        return data

    def check(self, name: str, data: bytes, length: int, sha256: str) -> None:
        if len(data) < length:
            raise VolumeDamaged(self.url_of(name), "is cut short")
        if len(data) > length or hash_of(data) != sha256:
            raise VolumeDamaged(self.url_of(name), "is not what its manifest vouches for")

    def part(
        self, name: str, offset: int, length: int, sha256: str, unpack: Callable[[bytes], Part]
    ) -> Part:
        part: Part | None = self.kept(sha256)
        if part is None:
            data = self.location.read(name, offset, length)
            self.check(name, data, length, sha256)
            with self.unpacking(name):
                self.keep(sha256, part := unpack(data))
        return part

    @contextmanager
    def unpacking(self, name: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, RecursionError) as error:
            problem = f"is not as Roundproof writes one: {error}"
            raise VolumeDamaged(self.url_of(name), problem) from None

    def kept(self, sha256: str) -> Any:
        with self._lock:
            if sha256 in self._parts:
                self._parts.move_to_end(sha256)
            return self._parts.get(sha256)

    def keep(self, sha256: str, part: object) -> None:
        with self._lock:
            self._parts[sha256] = part
            if len(self._parts) > CACHED_PARTS:
                self._parts.popitem(last=False)
