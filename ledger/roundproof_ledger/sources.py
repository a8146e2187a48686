"""The places that a ledger is read from: a ledger file, volumes, an export, and Kafka.

An export and a topic have no index, so they are first copied into a temporary store.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import Protocol

from roundproof_ledger.codec import decode_at, instruction_in
from roundproof_ledger.errors import MisshapenEntry, NotSqlite
from roundproof_ledger.files.exports import read_export
from roundproof_ledger.store.copying import check_hash_of, copy_entry
from roundproof_ledger.store.reader import Meter
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.locations import is_location
from roundproof_ledger.volumes.names import PITS
from roundproof_schemas.entries import Entry, LinkedEntry
from roundproof_schemas.errors import BadInput, Tampered

Progress = Callable[[int], None]
"""Told how many more entries or events are done."""

COPIED_PER_SAVE = 5_000


class Strays:
    """Records of the ledger topic that are no pit's next entry, as met while one round is read."""

    def __init__(self, round_id: str) -> None:
        self.round = round_id
        self.first: Tampered | None = None
        self.count = 0

    def pass_over(self, error: Tampered, entry: Entry | None) -> None:
        """One that claims to be of the round itself cannot be left out of its replay."""
        if isinstance(entry, LinkedEntry) and entry.round == self.round:
            raise error
        self.first, self.count = self.first or error, self.count + 1


class Source(Protocol):
    def entries(self, pit: str | None = None) -> Iterator[bytes]: ...
    def instructions(self, pit: str | None = None) -> Iterator[bytes]: ...
    def meters(self) -> list[Meter]: ...
    def open(self, stack: ExitStack, pit: str | None, strays: Strays | None = None) -> Store: ...


@contextmanager
def reading(
    source: Source, pit: str | None = None, strays: Strays | None = None
) -> Iterator[Store]:
    """A store that holds at least `pit`, or every pit."""
    with ExitStack() as stack:
        yield source.open(stack, pit, strays)


@contextmanager
def searching(source: Source, pit: str | None = None) -> Iterator[Store]:
    """The same, with the search index."""
    with reading(source, pit) as store, searchable(store, pit) as indexed:
        yield indexed


@contextmanager
def searchable(store: Store, pit: str | None = None) -> Iterator[Store]:
    """A file without a search index is copied, and left as it is."""
    with ExitStack() as stack:
        if not store.is_searchable:
            store = writable_copy(stack, store, pit, lambda _: None)
            store.make_searchable()
        yield store


def writable_copy(stack: ExitStack, store: Store, pit: str | None, progress: Progress) -> Store:
    """A temporary store is one already."""
    if not store.is_read_only:
        return store
    pits = [pit] if pit else store.pits()
    rows = chain.from_iterable([zip(repeat(each), store.entries(each)) for each in pits])
    entries = ((decode_at(data, each, seq), data) for each, (seq, data) in rows)
    return copied(stack, entries, pit, progress)


class FileSource:
    """A ledger file, a location of volumes, or an export."""

    def __init__(
        self,
        path: Path,
        progress: Progress = lambda _: None,
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.path = path
        self._warn = warn
        self._progress = progress

    def open(self, stack: ExitStack, pit: str | None, strays: Strays | None = None) -> Store:
        is_stream = self.path.exists() or str(self.path) == "-"
        if self.path.is_file() or is_location(self.path) or not is_stream:
            try:
                store = stack.enter_context(Store.reading(self.path, pit))
            except NotSqlite:
                pass
            else:
                for url in store.unfinished:
                    self._warn(f"{url} is not there, so that volume's entries are left out.")
                return store
        if self.path.is_dir():
            raise BadInput(
                f"{self.path} cannot be read: it is a directory with no volumes, which would be "
                f"in `{PITS}`; give a ledger file, or what the archiver was given as --volumes."
            )
        return copied(stack, read_export(self.path), pit, self._progress)

    def entries(self, pit: str | None = None) -> Iterator[bytes]:
        """All of them, even of a damaged file. But it says so: its export may well audit."""
        with reading(self, pit) as store:
            pits = [pit] if pit else store.pits()
            for each in pits:
                yield from (data for _, data in store.entries(each))
            for each in pits:
                deque(store.checked_data(each), maxlen=0)

    def instructions(self, pit: str | None = None) -> Iterator[bytes]:
        """Money is about to move on these, so each is first checked against its hash."""
        with reading(self, pit) as store:
            for each in [pit] if pit else store.pits():
                yield from filter(None, map(instruction_in, store.checked_data(each)))

    def meters(self) -> list[Meter]:
        with reading(self) as store:
            heads = filter(None, map(store.head, store.pits()))
            return [meter for head in heads if (meter := store.meter(head))]


def copied(
    stack: ExitStack, entries: Iterator[tuple[Entry, bytes]], pit: str | None, progress: Progress
) -> Store:
    store = stack.enter_context(Store.scratch())
    try:
        for count, (entry, data) in enumerate(entries, 1):
            if not pit or entry.pit == pit:
                copy_entry(store, entry, data)
            if count % COPIED_PER_SAVE == 0:
                store.save()
                progress(COPIED_PER_SAVE)
    except MisshapenEntry as misshapen:
        check_hash_of(store, misshapen)
        raise
    store.save()
    return store
