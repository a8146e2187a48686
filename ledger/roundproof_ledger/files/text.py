"""Reading text in pieces, as UTF-8, whichever Unicode encoding it was saved in."""

import codecs
import json
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import cast

from roundproof_schemas.errors import BadInput

CHUNK_BYTES = 1 << 20
_NOT_UTF_8 = b"\xff"


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    """`-` is standard input."""
    if str(path) == "-":
        yield cast(BufferedIOBase, sys.stdin.buffer)
        return
    try:
        stream = path.open("rb")
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    with stream:
        yield stream


def name_of(path: Path) -> str:
    return "Standard input" if str(path) == "-" else str(path)


def is_regular(stream: BufferedIOBase) -> bool:
    """Whether it is a file that can be read twice, as standard input may be too, and no pipe."""
    try:
        return stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return False


def chunks_of(stream: BufferedIOBase) -> Iterator[bytes]:
    """Whatever has arrived so far, so that a slow pipe is not waited on."""
    return iter(lambda: stream.read1(CHUNK_BYTES), b"")


def with_start(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first four bytes, which tell what kind of file it is, and all the chunks."""
    first = b""
    while len(first) < 4 and (chunk := next(chunks, None)) is not None:
        first += chunk
    return first[:4], chain([first], chunks)


def as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    start, chunks = with_start(chunks)
    encoding = json.detect_encoding(start)
    if encoding.startswith("utf-8"):
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    try:
        for chunk in chunks:
            # Half a character stays invalid, so it is refused later, at its own line.
            yield decoder.decode(chunk).encode(errors="surrogatepass")
        decoder.decode(b"", final=True)
    except UnicodeError:
        yield _NOT_UTF_8


def read_small(path: Path, limit: int) -> str:
    data = bytearray()
    with opened(path) as stream:
        for chunk in as_utf8(chunks_of(stream)):
            data += chunk
            if len(data) > limit:
                raise BadInput(
                    f"{path} is larger than the {limit:,} bytes that such a file may be."
                )
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: it is not Unicode text; save it as UTF-8.") from None
