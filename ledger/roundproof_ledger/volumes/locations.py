"""A location: a directory or a bucket, in which files are made once and never changed."""

import os
import secrets
from pathlib import Path
from typing import Protocol

from roundproof_ledger.errors import StoreAway, VolumeMissing
from roundproof_ledger.volumes.names import PITS
from roundproof_schemas.errors import BadInput

_S3 = "s3:/"
"""With one slash, since `Path` drops the second."""


class Location(Protocol):
    """Any call may raise `StoreAway`."""

    url: str

    def prepare(self) -> None:
        """Called by whoever will write its first files."""

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        """Less than `length` where the file ends sooner. Raises `VolumeMissing`."""

    def size_of(self, name: str) -> int | None:
        """None if there is no such file."""

    def names_in(self, folder: str) -> list[str]:
        """Of its files and folders, sorted."""

    def create(self, name: str, content: bytes) -> bool:
        """The file appears whole or not at all. False if there is one already, which stays."""


def is_bucket(place: Path | str) -> bool:
    return str(place).startswith(_S3)


def is_location(place: Path | str) -> bool:
    return is_bucket(place) or Path(place, PITS).is_dir()


def location_at(place: Path | str) -> Location:
    """Nothing is read or made yet."""
    text = str(place)
    if is_bucket(text):
        from roundproof_ledger.volumes.buckets import Bucket  # Only this needs the extra.

        return Bucket(text.removeprefix(_S3).lstrip("/"))
    if not text or text.partition("/")[0].endswith(":"):
        raise BadInput(f"{text!r} is no location: give a directory, or s3://bucket/prefix.")
    if Path(place).exists() and not Path(place).is_dir():
        raise BadInput(f"{place} is a file. Volumes need a directory, or s3://bucket/prefix.")
    return Directory(Path(place))


class Directory:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self.url = str(self._folder)

    def prepare(self) -> None:
        """From now on its absence means that it is away, such as a disk that is not mounted."""
        try:
            (self._folder / PITS).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"{self.url} cannot hold volumes: {error.strerror}.") from None

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        try:
            with (self._folder / name).open("rb") as file:
                file.seek(min(offset, file.seek(0, os.SEEK_END)))
                return file.read(length)
        except OSError as error:
            self._check_only_absent(error)
            raise VolumeMissing(f"{self.url}/{name}") from None

    def size_of(self, name: str) -> int | None:
        try:
            return (self._folder / name).stat().st_size
        except OSError as error:
            self._check_only_absent(error)
            return None

    def names_in(self, folder: str) -> list[str]:
        try:
            names = [each.name for each in (self._folder / folder).iterdir()]
        except OSError as error:
            self._check_only_absent(error)
            return []
        return sorted(name for name in names if not name.startswith("."))

    def create(self, name: str, content: bytes) -> bool:
        path = self._folder / name
        try:
            self._make_folder(path.parent)
            is_new = _link_new(path, content)
            _sync(path.parent)
        except OSError as error:
            raise StoreAway(f"{path} cannot be written: {error.strerror}.") from None
        return is_new

    def _make_folder(self, folder: Path) -> None:
        if folder != self._folder and not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir(exist_ok=True)
            _sync(folder.parent)

    def _check_only_absent(self, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise StoreAway(f"{error.filename} cannot be read: {error.strerror}.") from None
        if not (self._folder / PITS).is_dir():
            raise StoreAway(f"There is no directory of volumes at {self.url}.") from None


def _link_new(path: Path, content: bytes) -> bool:
    """A link never replaces a file, as a rename would."""
    aside = path.with_name(f".{secrets.token_hex(8)}.new")
    try:
        with aside.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        path.hardlink_to(aside)
    except FileExistsError:
        return False
    finally:
        aside.unlink(missing_ok=True)
    return True


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
