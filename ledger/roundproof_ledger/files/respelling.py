"""Telling an entry that a JSON tool has written out again from one that somebody has changed.

An entry is only ever verified from its exact bytes. Spelling it our way again serves one purpose:
to choose between `incomplete` and `tampered`.
"""

import re
from typing import Any

import jiter

from roundproof_ledger.codec import (
    ENTRY_STARTS,
    checked_leaf,
    encode,
    ends_with_seal,
    salt_of,
    secret_in,
)
from roundproof_ledger.files.record import Missing, Record
from roundproof_schemas.errors import Tampered

_IN_ORDER = ["v", "pit", "seq", "kind", "hash"]
_OPTIONAL_ESCAPE = re.compile(rb"\\[u/]")
_LONG_NUMBER = re.compile(r"-?\d{16,}")


class Reencoded(Missing):
    def __init__(self, record: Record) -> None:
        super().__init__(
            f"{record.tool if not record.is_exact else 'a JSON tool'} has re-encoded this entry, "
            "and only its exact bytes can be checked. Use `roundproof export entries`, kcat or the "
            'console consumer, or choose "Include raw data" in Redpanda Console',
            record.place,
        )


def may_be_respelt(data: bytes) -> bool:
    """Other spacing and order show at an entry's ends. Other escapes could be anywhere."""
    is_framed = data.startswith(ENTRY_STARTS) and ends_with_seal(data)
    return not is_framed or bool(_OPTIONAL_ESCAPE.search(data))


def in_our_spelling(record: Record, secrets: dict[str, bytes]) -> bytes | None:
    """None if no tool has respelt it. Otherwise, bytes whose hash shows whether it was changed.

    Raises `Reencoded` if the tool may have lost something, such as the order of the fields.
    """
    try:
        fields = jiter.from_json(record.value, catch_duplicate_keys=True, allow_inf_nan=False)
        _, pit, seq, _, _ = (fields[name] for name in _IN_ORDER)
        ours = encode(fields)
    except (ValueError, KeyError, TypeError):
        return None
    if record.is_exact and is_as_hashed(record.value, pit, seq, secrets):
        return None
    if [name for name in fields if name in _IN_ORDER] != _IN_ORDER:
        raise Reencoded(record)
    if record.is_exact and ours == record.value:
        return None
    if not is_as_hashed(ours, pit, seq, secrets) and _may_be_rounded(fields):
        raise Reencoded(record)
    return ours


def is_as_hashed(data: bytes, pit: Any, seq: Any, secrets: dict[str, bytes]) -> bool:
    if type(pit) is not str or type(seq) is not int or not 0 < seq < 2**63:
        return False
    try:
        secret = secret_in(data, pit) if seq == 1 else secrets[pit]
        checked_leaf(data, salt_of(secret, seq), pit, seq)
    except (Tampered, KeyError):
        return False
    return True


def _may_be_rounded(value: Any) -> bool:
    """Many tools hold numbers as floats, and some put a long one in quotes to keep it."""
    if isinstance(value, dict | list):
        return any(map(_may_be_rounded, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float) or bool(_LONG_NUMBER.fullmatch(str(value)))
