"""Reading entries from the output of `export entries`, or from a saved copy of the ledger topic."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

import msgspec

from roundproof_ledger.codec import ENTRY_STARTS, MAX_ENTRY_BYTES, decode
from roundproof_ledger.files.compression import check_packing
from roundproof_ledger.files.kafka_tools.log_order import Listing, Position
from roundproof_ledger.files.kafka_tools.topics import ENTRY, kind_of
from roundproof_ledger.files.record import (
    Altered,
    BadRecord,
    Batches,
    Missing,
    Record,
    Unended,
    peeked,
)
from roundproof_ledger.files.respelling import (
    Reencoded,
    in_our_spelling,
    is_as_hashed,
    may_be_respelt,
)
from roundproof_ledger.files.scanner import Contents, read_records
from roundproof_ledger.files.text import is_regular, opened
from roundproof_schemas.entries import Entry, GenesisEntry, Seq
from roundproof_schemas.errors import BadInput, RoundproofError, Tampered, Unfinished

_ENTRIES = Contents(
    # A dot is matched ten times faster than any set of characters.
    re.compile(rb"(?:%b.*+(?:(?<=\})|(?<=\}\r))\n)++" % re.escape(ENTRY_STARTS)),
    2 * MAX_ENTRY_BYTES,  # One that was pretty-printed must be read too, to say so.
    "it is too long to be an entry",
)


class _Numbered(msgspec.Struct):
    pit: str
    seq: Seq


def read_export(path: Path) -> Iterator[tuple[Entry, bytes]]:
    """No entry may be relied on until the last has been read, and each has passed its hash."""
    entries, seen = _Entries(), False
    try:
        with opened(path) as stream, ExitStack() as stack:
            first, batches = peeked(_records(stream))
            seen = bool(first and first[0].tool and kind_of(first[0].value) == ENTRY)
            for record in chain.from_iterable(_oldest_first(first, batches, stack)):
                yield entries.entry_in(record)
                seen = True
        if entries.reencoded:
            raise entries.reencoded
    except BadRecord as fault:
        raise _explained(fault, path, seen) from None
    if not seen:
        raise Unfinished(f"{path} is empty: it holds no ledger.")


def _records(stream: BufferedIOBase) -> Batches:
    if is_regular(stream):
        check_packing(stream)
    return read_records(stream, _ENTRIES)


def _oldest_first(first: list[Record], batches: Batches, stack: ExitStack) -> Batches:
    """Offsets prove any order. Without them, only a listing that is wholly reversed is turned."""
    if first and first[0].offset is not None:
        return Listing(stack, batches).in_log_order()
    if first and (position := _seq_of(first[0])) and position[1] > 1:
        listing = Listing(stack, batches, _seq_of)
        return listing.as_listed() if listing.rises else listing.in_log_order()
    return batches


def _seq_of(record: Record) -> Position | None:
    try:
        found = msgspec.json.decode(record.value, type=_Numbered)
    except (ValueError, RecursionError):
        return None
    return found.pit.encode(), found.seq


class _Entries:
    def __init__(self) -> None:
        self.reencoded: Reencoded | None = None
        """The first such entry. It is raised last, since a later one may prove to be changed."""
        self._secrets: dict[str, bytes] = {}
        self._sizes_on_kafka: dict[str, int] = {}

    def entry_in(self, record: Record) -> tuple[Entry, bytes]:
        data = record.value
        if (not record.is_exact or may_be_respelt(data)) and (
            ours := in_our_spelling(record, self._secrets)
        ):
            data, self.reencoded = ours, self.reencoded or Reencoded(record)
        entry = decode(data)
        if entry is None:
            raise _why_no_entry(record)
        if record.tool and entry.pit in self._sizes_on_kafka:
            self._check_committed(record, entry, data)
        elif entry.seq == 1 and isinstance(entry, GenesisEntry):
            self._secrets[entry.pit] = bytes.fromhex(entry.secret)
            if entry.source:
                self._sizes_on_kafka[entry.pit] = 1
        return entry, data

    def _check_committed(self, record: Record, entry: Entry, data: bytes) -> None:
        """A worker that fails in a transaction leaves sealed entries that never counted."""
        pit, seq = entry.pit, entry.seq
        if seq <= self._sizes_on_kafka[pit] and is_as_hashed(data, pit, seq, self._secrets):
            raise Missing(
                f"entry {seq} of pit {pit} comes a second time, as it does when a tool also saves "
                "aborted transactions; save the topic with isolation.level=read_committed",
                record.place,
            )
        self._sizes_on_kafka[pit] = seq


def _why_no_entry(record: Record) -> BadRecord:
    value = record.value
    if record.tool and value.startswith(ENTRY_STARTS) and not value.endswith(b"}"):
        return Missing("the tool saved only the start of this entry", record.place)
    kind = kind_of(value)
    cause = f"it is {kind}" if kind and kind != ENTRY else "it is not a ledger entry"
    return BadRecord(cause, record.place)


def _explained(fault: BadRecord, path: Path, after_an_entry: bool) -> RoundproofError:
    if isinstance(fault, Unended):
        if after_an_entry or fault.start.startswith(ENTRY_STARTS):
            return Unfinished(f"{path} is cut short: {fault.place} ends in the middle of an entry.")
    elif isinstance(fault, Missing):
        return Unfinished(f"{fault.place_in(path)}: {fault}.")
    if after_an_entry or isinstance(fault, Altered):
        return Tampered(None, None, f"{fault.place_in(path)}: {fault}.")
    return BadInput(
        f"{path} is not a ledger file, nor the output of `roundproof export entries` or a copy of "
        f"the ledger topic. At {fault.place}, {fault}."
    )
