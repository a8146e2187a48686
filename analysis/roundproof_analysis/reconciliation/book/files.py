"""What kind of file a book is, whatever its name says."""

import gzip
import json
import re
import shutil
import zlib
from contextlib import ExitStack
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory

from roundproof_schemas.errors import BadInput

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_BY_FIRST_BYTES = {
    b"\xd0\xcf\x11\xe0": "an .xls file or has a password",
    b"%PDF-": "a PDF document",
    b"SQLite format": "an SQLite database",
    b"PAR1": "a Parquet file",
    b"BZh9": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!\x1a": "a RAR archive",
    _GZIP: "compressed with gzip twice",
}
_BY_FIRST_TEXT = {
    r"MIME-Version:": "a web archive of HTML",
    r"<(?=.*<(html|!doctype html)|(?!.*<workbook).*<table)|<(html|!doctype html|table)": "HTML",
    r"<[?a-z].*</": "XML",
    r'\[?\s*\{\s*"': "JSON",
    r"\{\\rtf": "an RTF document",
}


def rereadable(stack: ExitStack, path: Path, stream: BufferedIOBase) -> Path:
    """A book is read more than once, so a pipe is copied and gzip is unpacked."""
    if not path.is_file():
        path = _copy(stack, stream)
    if not _start_of(path).startswith(_GZIP):
        return path
    try:
        with gzip.open(path) as unpacked:
            return _copy(stack, unpacked)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise BadInput("it is compressed with gzip, and is damaged or cut short.") from None


def is_workbook(path: Path) -> bool:
    return _start_of(path).startswith(_ZIP)


def other_kind(path: Path) -> str | None:
    """Of a file in which no header was found: what it is instead, if that can be told."""
    start = _start_of(path)
    text = start.decode(json.detect_encoding(start[:4]), "replace").lstrip()
    kinds = [kind for first, kind in _BY_FIRST_BYTES.items() if start.startswith(first)]
    kinds += [kind for first, kind in _BY_FIRST_TEXT.items() if re.match(first, text, re.I | re.S)]
    return kinds[0] if kinds else None


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _copy(stack: ExitStack, stream: BufferedIOBase) -> Path:
    copy = Path(stack.enter_context(TemporaryDirectory())) / "book"
    with copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy
