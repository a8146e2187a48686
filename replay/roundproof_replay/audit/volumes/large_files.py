"""An index that merges many volumes may not fit in memory, so it is checked from a disk."""

from contextlib import ExitStack
from mmap import ACCESS_READ, mmap
from tempfile import TemporaryFile
from typing import cast

from roundproof_ledger.volumes.documents import File
from roundproof_ledger.volumes.volumes import Volumes

BYTES_PER_READ = 32 << 20


def mapped(stack: ExitStack, volumes: Volumes, name: str, file: File) -> bytes:
    """All of it, checked against its hash. It can be sliced until `stack` ends."""
    if file.bytes <= BYTES_PER_READ:
        return volumes.whole(name, file)
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    for offset in range(0, file.bytes + 1, BYTES_PER_READ):  # Past its end, to see if it goes on.
        if copy.write(volumes.location.read(name, offset, BYTES_PER_READ)) < BYTES_PER_READ:
            break
    copy.flush()
    data = b""
    if copy.tell():
        data = cast(bytes, stack.enter_context(mmap(copy.fileno(), 0, access=ACCESS_READ)))
    volumes.check(name, data, file.bytes, file.sha256)
    return data
