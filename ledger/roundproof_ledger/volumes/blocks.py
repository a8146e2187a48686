"""A volume's entries file: lines of JSON, in zstd frames that can each be read alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import zstandard

BLOCK_LEVEL = 8
BLOCK_ENTRIES = 1 << BLOCK_LEVEL
"""A block ends at each multiple of this, so that one block gives the lower half of a proof."""
BLOCK_BYTES = 1 << 20
MAX_FRAME_BYTES = 256 << 20
"""Unpacked. It is far more than we write, and keeps a forged frame from filling the memory."""
_ZSTD_LEVEL = 3
_STEP_BYTES = 1 << 15


class Block(NamedTuple):
    frame: bytes
    lines: list[bytes]


def packed(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(_ZSTD_LEVEL, write_checksum=True).compress(data)


def unpacked(frame: bytes) -> bytes:
    """Raises ValueError."""
    try:
        _check_size(frame)
        return zstandard.ZstdDecompressor().decompress(frame, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from None


def lines_in(text: bytes) -> list[bytes]:
    """Raises ValueError."""
    *lines, rest = text.split(b"\n")
    if rest or not lines:
        raise ValueError("a block does not end with a line")
    return lines


def blocks_of(lines: Sequence[bytes], first: int) -> Iterator[Block]:
    """`first` is the `seq` of the first line."""
    held: list[bytes] = []
    size, last = 0, first + len(lines) - 1
    for seq, line in enumerate(lines, first):
        held.append(line)
        size += len(line)
        if seq % BLOCK_ENTRIES == 0 or size >= BLOCK_BYTES or seq == last:
            yield Block(packed(b"\n".join([*held, b""])), held)
            held, size = [], 0


def blocks_in(file: bytes) -> Iterator[Block]:
    """Without the index, which says where each one starts. Raises ValueError."""
    return (Block(frame, lines_in(text)) for frame, text in frames_in(file))


def frames_in(file: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each as it lies, and unpacked. Raises ValueError."""
    start = 0
    while start < len(file):
        unpacker, end, text = zstandard.ZstdDecompressor().decompressobj(), start, []
        try:
            _check_size(file[start : start + _STEP_BYTES])
            while not unpacker.eof and (step := file[end : end + _STEP_BYTES]):
                text.append(unpacker.decompress(step))
                end += len(step)
        except zstandard.ZstdError as error:
            raise ValueError(str(error)) from None
        if not unpacker.eof:
            raise ValueError("its last frame is cut short")
        end -= len(unpacker.unused_data)
        yield file[start:end], b"".join(text)
        start = end


def _check_size(frame: bytes) -> None:
    if not 0 <= zstandard.frame_content_size(frame) <= MAX_FRAME_BYTES:
        raise ValueError("a frame does not state a size that we would write")
