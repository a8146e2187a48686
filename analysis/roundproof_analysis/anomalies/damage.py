"""Reading a pit past its damaged entries, at which every other reader stops."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import json

from roundproof_ledger.codec import checked_leaf, salt_of, secret_in
from roundproof_ledger.errors import DamagedIndex
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError, Tampered


class Damage(NamedTuple):
    """An entry that was passed over or, if the error names none, why a pit was left unfinished."""

    pit: str
    error: RoundproofError
    ended_rounds: Sequence[str] = ()
    """Those that the damaged entry may have ended, and that the file has as ended."""


def bare_head(store: Store, pit: str) -> Head:
    """Enough to read entries with. The whole head needs a sound entry with the latest figures."""
    if not (size := store.size_of(pit)):
        raise DamagedIndex("pits", pit)
    return Head(pit, secret_in(store.data(pit, 1), pit), size)


def checked_rows(store: Store, head: Head, start: int) -> Iterator[tuple[int, bytes | Tampered]]:
    """Each `seq` with its bytes, or with what is wrong. Missing entries in a row count as one."""
    pit, expected = head.pit, start
    for seq, data in store.entries(pit, start):
        if type(seq) is not int or seq > head.size:
            break
        if seq > expected:
            yield seq - 1, Tampered(pit, expected, "is missing")
        expected = seq + 1
        try:
            checked_leaf(data or b"", salt_of(head.secret, seq), pit, seq)
        except Tampered as error:
            yield seq, error
        else:
            yield seq, data
    if expected <= head.size:
        yield head.size, Tampered(pit, expected, "is missing")


def stored_bytes(store: Store, pit: str, seq: int) -> bytes:
    """Unchecked, and empty for an entry that is missing."""
    try:
        return store.data(pit, seq)
    except Tampered:
        return b""


def claimed_in(data: bytes, name: str) -> str | None:
    """The first field of this name, in bytes that may no longer be JSON. Nothing vouches for it."""
    if found := re.search(rb'"%b":\s*("(?:[^"\\]|\\.)*")' % name.encode(), data):
        with suppress(ValueError):
            return json.decode(found[1], type=str)
    return None
