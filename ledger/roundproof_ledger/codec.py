"""An entry's bytes, which only this module knows. They are encoded once, and never change.

    {"v":1,"pit":"main","seq":7, ... ,"hash":"<leaf>"}
    |------------- body ------------|

The leaf is the hash of a salt and the body. The salt is a keyed hash of `seq` under the pit's
secret, so a proof that shows a neighbour's leaf gives nothing to test guesses against.
"""

from binascii import hexlify, unhexlify
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2s
from io import BytesIO
from itertools import repeat
from typing import Any

from msgspec import Struct, structs
from msgspec.json import Decoder, Encoder

from roundproof_engine.jackpot import SCALE, Jackpot
from roundproof_ledger.engines import ENGINES
from roundproof_ledger.errors import DamagedFile, MisshapenEntry, NewerEntry, UnknownVersion
from roundproof_ledger.proofs.merkle import leaf_hash, leaf_hashes
from roundproof_schemas.entries import (
    FORMAT_VERSION,
    Entry,
    EventEntry,
    Figures,
    ForwardEntry,
    GenesisEntry,
    Hex256,
    InstructionEntry,
    JackpotEntry,
    MalformedEntry,
    RevisionEntry,
)
from roundproof_schemas.errors import Tampered

MAX_ENTRY_BYTES = 1 << 20
ENTRY_STARTS = b'{"v":1,"pit":'
_SEAL_STARTS = b',"hash":"'
_SEAL_BYTES = len(_SEAL_STARTS) + 64 + len('"}')
_KIND_FIELD = b'"kind":"'
_INSTRUCTION_FIELD = b'"instruction":'

encode, _encode_lines = Encoder().encode, Encoder().encode_lines
_DECODERS: dict[bytes, Callable[[bytes], Entry]] = {
    b"gen": Decoder(GenesisEntry).decode,
    b"eve": Decoder(EventEntry).decode,
    b"jac": Decoder(JackpotEntry).decode,
    b"rev": Decoder(RevisionEntry).decode,
    b"ins": Decoder(InstructionEntry).decode,
    b"for": Decoder(ForwardEntry).decode,
}
"""By the start of `kind`. msgspec's own tagged unions would move that field to the front."""


class _AnyVersion(Struct):
    """What every format of entry has."""

    v: int
    pit: str
    seq: int
    kind: Any
    engine: int
    code: Any = None


class _Secret(Struct):
    secret: Hex256


_decode_any_version = Decoder(_AnyVersion).decode
_decode_malformed = Decoder(MalformedEntry).decode
_decode_secret = Decoder(_Secret).decode


def salt_of(secret: bytes, seq: int) -> bytes:
    return blake2s(seq.to_bytes(8), key=secret).digest()


def seal(entries: Sequence[Entry], secrets: Sequence[bytes]) -> tuple[list[bytes], list[bytes]]:
    """Their bytes, and their leaves. Each step is much faster done for many entries at once."""
    bodies = [line[:-2] for line in BytesIO(_encode_lines(entries))]  # Without `}` and its end.
    salts = list(map(salt_of, secrets, [entry.seq for entry in entries]))
    leaves = leaf_hashes(salts, bodies)
    parts = zip(bodies, repeat(_SEAL_STARTS), map(hexlify, leaves), repeat(b'"}'))
    return list(map(b"".join, parts)), leaves


def checked_leaf(data: bytes, salt: bytes, pit: str, seq: int) -> bytes:
    leaf = leaf_hash(salt + data[:-_SEAL_BYTES])
    if data[-_SEAL_BYTES:] != b',"hash":"%b"}' % hexlify(leaf):
        is_respelt = not data.startswith(_SEAL_STARTS, -_SEAL_BYTES)
        hint = "; it looks rewritten by a JSON tool, so use the original" if is_respelt else ""
        hashes = leaf_in(data).hex(), leaf.hex()
        raise Tampered(pit, seq, f"is not what was hashed{hint}", "hash", *hashes)
    return leaf


def ends_with_seal(data: bytes) -> bool:
    return data.startswith(_SEAL_STARTS, -_SEAL_BYTES)


def leaf_in(data: bytes) -> bytes:
    """The leaf that an entry claims, unchecked."""
    try:
        return unhexlify(data[-66:-2])
    except ValueError:
        return b""


def secret_in(genesis: bytes, pit: str) -> bytes:
    """It is needed before the first entry's hash can be checked, so nothing else is read."""
    try:
        return bytes.fromhex(_decode_secret(genesis).secret)
    except (ValueError, RecursionError):
        raise Tampered(pit, 1, "does not hold the pit's secret") from None


def decode(data: bytes) -> Entry | None:
    """None unless these bytes look like an entry. Its hash is not checked here."""
    kind_at = data.find(_KIND_FIELD) + len(_KIND_FIELD)
    try:
        entry = _DECODERS[data[kind_at : kind_at + 3]](data[:-_SEAL_BYTES] + b"}")
    except (KeyError, ValueError) as error:
        return _decode_unusual(data, error)
    is_sealed = data.startswith(_SEAL_STARTS, -_SEAL_BYTES)
    if is_sealed and entry.v == FORMAT_VERSION and entry.engine in ENGINES:
        return entry
    return _decode_unusual(data, ValueError("it does not end with its hash"))


def decode_at(data: bytes, pit: str, seq: int) -> Entry:
    entry = decode(data)
    if entry is None:
        raise Tampered(pit, seq, "is not an entry")
    if entry.seq != seq or entry.pit != pit:
        raise Tampered(pit, seq, f"has entry {entry.seq} of pit {entry.pit} in its place")
    return entry


def checked_entry(data: bytes, salt: bytes, pit: str, seq: int) -> Entry:
    """It is what was hashed, is in its place, and has exactly the bytes that its fields give."""
    try:
        checked_leaf(data, salt, pit, seq)
    except Tampered:
        try:
            with suppress(MisshapenEntry):
                decode(data)
        except UnknownVersion as newer:  # One flipped bit can do that too.
            raise DamagedFile(f"{newer} Or it is damaged: its hash is wrong.") from None
        raise
    entry = decode_at(data, pit, seq)
    if not data.startswith(encode(entry)[:-1] + _SEAL_STARTS):
        raise MisshapenEntry(pit, seq, "its fields are spelt or ordered otherwise")
    return entry


def is_result(data: bytes) -> bool:
    """Whether an event caused this entry. It is not decoded, so it must have been checked."""
    return data.startswith((b"ins", b"rev", b"jac"), data.find(_KIND_FIELD) + len(_KIND_FIELD))


def instruction_in(data: bytes) -> bytes | None:
    """The wallet's copy is cut from the entry, so the two cannot differ."""
    start = data.find(_INSTRUCTION_FIELD)
    return data[start + len(_INSTRUCTION_FIELD) : -_SEAL_BYTES] if start > 0 else None


def figure_of(value: int) -> str:
    whole, fraction = divmod(abs(value), SCALE)
    return f"{'-' * (value < 0)}{whole}.{fraction:04}"


@lru_cache(maxsize=256)  # One close's figures after are the next one's before.
def figures_of(jackpot: Jackpot) -> Figures:
    return Figures(*map(figure_of, jackpot))


def value_of(figure: str) -> int:
    return int(figure.replace(".", ""))


def jackpot_in(figures: Figures) -> Jackpot:
    return Jackpot(*map(value_of, structs.astuple(figures)))


def _decode_unusual(data: bytes, cause: Exception) -> Entry | None:
    """A malformed record's entry, a newer one, a misshapen one, or no entry at all."""
    try:
        found = _decode_any_version(data)
    except (ValueError, RecursionError):
        return None
    if found.v != FORMAT_VERSION or found.engine not in ENGINES:
        raise NewerEntry(
            f"Entry {found.seq} of pit {found.pit} has format {found.v} and engine {found.engine}, "
            f"and this Roundproof knows format {FORMAT_VERSION} and engines up to {max(ENGINES)}: "
            "upgrade it.",
            found.pit,
            found.seq,
            is_hashed_as_ours=found.v == FORMAT_VERSION,
        )
    if found.code == "malformed" and data.startswith(_SEAL_STARTS, -_SEAL_BYTES):
        try:
            return _decode_malformed(data[:-_SEAL_BYTES] + b"}")
        except ValueError as error:
            cause = error
    why = "its kind is unknown" if isinstance(cause, KeyError) else str(cause)[:200]
    raise MisshapenEntry(found.pit, found.seq, why, data)
