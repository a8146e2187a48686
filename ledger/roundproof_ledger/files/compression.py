"""Unpacking gzip as it arrives.

The `gzip` module waits until its buffer is full, which would hold up a slow pipe.
"""

import zlib
from collections import deque
from collections.abc import Iterator
from io import BufferedIOBase

from roundproof_ledger.files.record import Missing
from roundproof_ledger.files.text import CHUNK_BYTES, chunks_of, with_start

_MAGIC = b"\x1f\x8b"
_WITH_GZIP_HEADER = 16 + zlib.MAX_WBITS


def unpacked(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """As they are, unless they are gzip."""
    start, chunks = with_start(chunks)
    return _members(chunks) if start.startswith(_MAGIC) else chunks


def check_packing(file: BufferedIOBase) -> None:
    """gzip's checksum comes last, and what it would show to be wrong must not be used first."""
    position = file.tell()
    start, chunks = with_start(chunks_of(file))
    if start.startswith(_MAGIC):
        deque(_members(chunks), maxlen=0)
    file.seek(position)


def _members(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Files that were joined after packing are one gzip file with several members."""
    member = zlib.decompressobj(_WITH_GZIP_HEADER)
    try:
        for packed in chunks:
            while packed:
                if member.eof:
                    if not (packed := packed.lstrip(b"\0")):  # Tapes and `dd` pad with zeros.
                        break
                    member = zlib.decompressobj(_WITH_GZIP_HEADER)
                yield member.decompress(packed, CHUNK_BYTES)
                packed = member.unused_data if member.eof else member.unconsumed_tail
        yield member.flush()
    except zlib.error as error:
        raise Missing(f"its gzip data is damaged ({str(error).rpartition(': ')[2]})") from None
    if not member.eof:
        raise Missing("its gzip data ends too soon, so the file is cut short")
