"""One pit's volumes up to a bookmark, read by ranges. Every byte is checked against its hash."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from roundproof_ledger.codec import leaf_in
from roundproof_ledger.errors import VolumeDamaged
from roundproof_ledger.proofs import merkle
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.blocks import BLOCK_LEVEL, lines_in, unpacked
from roundproof_ledger.volumes.documents import Bookmark, Manifest, Run, Span
from roundproof_ledger.volumes.pages import Page, page_in, scan, scan_many, state_in
from roundproof_ledger.volumes.tables import TOP, Row, State, merged, tag_of
from roundproof_ledger.volumes.volumes import Volumes

MAX_BLOCKS_PER_READ = 64
RUNS_AT_ONCE = 16
MAX_STRETCHES_KEPT = 100
"""The pages of a wider search would only push the others out of memory."""


class _BlockRow(NamedTuple):
    first: int
    lines: int
    volume: int
    offset: int
    length: int
    sha256: bytes


class PitVolumes:
    """Making one reads nothing. Threads may share it."""

    def __init__(self, volumes: Volumes, pit: str, bookmark: Bookmark) -> None:
        self.volumes = volumes
        self.pit = pit
        self.bookmark = bookmark
        self.last = bookmark.last
        self._recent: tuple[int, list[bytes]] = 0, []
        self._manifest: Manifest | None = None
        self._state: State | None = None

    @property
    def manifest(self) -> Manifest:
        self._manifest = self._manifest or self.volumes.manifest(self.pit, self.bookmark)
        return self._manifest

    @property
    def state(self) -> State:
        if self._state is None:
            span, index = self.manifest.state, self._name(self.bookmark.volume, names.INDEX)
            self._state = self.volumes.part(index, span.offset, span.length, span.sha256, state_in)
        return self._state

    @property
    def url(self) -> str:
        """Of the manifest."""
        return self.volumes.url_of(self._name(self.bookmark.volume, names.MANIFEST))

    def data(self, seq: int) -> bytes:
        first, lines = self._recent
        if not first <= seq < first + len(lines):
            block = self._block_with(seq)
            name, place = self._name(block.volume, names.ENTRIES), (block.offset, block.length)
            first, lines = block.first, self.volumes.part(name, *place, block.sha256.hex(), _lines)
            self._check_count(block, lines)
            self._recent = first, lines
        return lines[seq - first]

    def entries(self, start: int = 1, end: int | None = None) -> Iterator[tuple[int, bytes]]:
        """Up to and including `end`. Reads grow as it goes on, so stopping early wastes little."""
        start, end = max(start, 1), self.last if end is None else min(end, self.last)
        if start > end:
            return
        low, high = ("blocks", self._block_with(start).first), ("blocks", end + 1)
        runs = (run for run in self.manifest.runs if run.last >= start and run.first <= end)
        blocks = (_BlockRow(*row[1:]) for run in runs for row in self.rows_of(run, low, high))
        for adjoining in _in_reads(blocks):
            for block, lines in self._read(adjoining):
                skipped = max(start - block.first, 0)
                yield from enumerate(lines[skipped : end + 1 - block.first], block.first + skipped)

    def volume_with(self, seq: int) -> int:
        return self._block_with(seq).volume

    def up_to(self, size: int) -> "PitVolumes | None":
        """Those that hold no later entry. The caller must vouch for the manifest with this one."""
        if size >= self.last:
            return self
        manifest, bookmark = self.volumes.sealed(self.pit, self.volume_with(size))
        end = manifest.before if manifest.last > size else bookmark
        return PitVolumes(self.volumes, self.pit, end) if end else None

    def node(self, level: int, position: int) -> bytes:
        """The hash of a complete subtree."""
        if level >= BLOCK_LEVEL:
            row = self.row_beside((position + 1) << level, "nodes", level, position)
            if row is None:
                raise self._lacks(f"node {position} of level {level}")
            return bytes(row[-1])
        if level == 0:
            return leaf_in(self.data(position + 1))
        return merkle.node_hash(*(self.node(level - 1, 2 * position + half) for half in (0, 1)))

    def root(self, size: int) -> bytes:
        if size == self.last:
            return merkle.root_of_edge(self.state.edge)
        return merkle.range_hash(self.node, 0, size)

    def row(self, *key: str | int) -> Row | None:
        """The newest with this key, which starts with a table's name."""
        return next(chain.from_iterable(self._searches(key, (*key, TOP))), None)

    def row_beside(self, seq: int, *key: str | int) -> Row | None:
        """The same, for a row that entry `seq` gave."""
        return self._row_of(self._run_with(seq), key)

    def rows(self, *start: str | int, backwards: bool = False) -> Iterator[Row]:
        """All that start so."""
        return self.between(start, (*start, TOP), backwards=backwards)

    def rows_from(self, start: Row, least: str | int) -> Iterator[Row]:
        """All that start so, and go on with at least this."""
        return self.between((*start, least), (*start, TOP))

    def between(self, low: Row, high: Row, *, backwards: bool = False) -> Iterator[Row]:
        return merged(self._searches(low, high, backwards), backwards=backwards)

    def rows_of(self, run: Run, low: Row, high: Row, backwards: bool = False) -> Iterator[Row]:
        return scan(partial(self._page, run.volume), run.root, low, high, backwards)

    def rows_within(self, stretches: Sequence[tuple[Row, Row]]) -> Iterator[Row]:
        """In no order, for a table whose rows are never replaced. See `scan_many`."""
        page = self._page if len(stretches) <= MAX_STRETCHES_KEPT else self._passing_page
        for run in self.manifest.runs:
            yield from scan_many(partial(page, run.volume), run.root, stretches)

    def pinned(self) -> Iterator[tuple[int, bytes]]:
        """Beside the standing entries, all that a writer needs in order to take new events."""
        rows = self.rows_of(self.manifest.runs[-1], ("pinned",), ("pinned", TOP))
        return iter((self.state.entries | {seq: data for _, seq, data in rows}).items())

    def instructions_like(self, instruction_id: str) -> list[int]:
        """The `seq` of each entry that may be this instruction."""
        return [row[-1] for row in self.rows("instructions", tag_of(instruction_id))]

    def _searches(self, low: Row, high: Row, backwards: bool = False) -> Iterator[Iterator[Row]]:
        """One for each run, newest first. A distant store is asked about many runs at once."""
        newest, *older = self.manifest.runs[::-1]
        yield self.rows_of(newest, low, high, backwards)
        for at in range(0, len(older), RUNS_AT_ONCE):
            runs = older[at : at + RUNS_AT_ONCE]
            searches: Iterator[Iterator[Row]]
            searches = (self.rows_of(run, low, high, backwards) for run in runs)
            if self.volumes.is_distant and any(self._is_unread(run) for run in runs[1:]):
                with ThreadPoolExecutor(len(runs)) as pool:
                    searches = pool.map(_begun, searches)
            yield from searches

    def _is_unread(self, run: Run) -> bool:
        return self.volumes.kept(run.root.sha256) is None

    def _row_of(self, run: Run, key: Row) -> Row | None:
        return next(self.rows_of(run, key, (*key, TOP)), None)

    def _run_with(self, seq: int) -> Run:
        runs = self.manifest.runs
        at = bisect_left(runs, seq, key=lambda run: run.last)
        if at == len(runs):
            raise self._lacks(f"entry {seq}")
        return runs[at]

    def _block_with(self, seq: int) -> _BlockRow:
        rows = self.rows_of(self._run_with(seq), ("blocks",), ("blocks", seq + 1), True)
        block = _BlockRow(*row[1:]) if (row := next(rows, None)) else None
        if block is None or seq >= block.first + block.lines:
            raise self._lacks(f"entry {seq}")
        return block

    def _read(self, adjoining: list[_BlockRow]) -> Iterator[tuple[_BlockRow, list[bytes]]]:
        name, start = self._name(adjoining[0].volume, names.ENTRIES), adjoining[0].offset
        data = self.volumes.location.read(name, start, sum(block.length for block in adjoining))
        for block in adjoining:
            frame = data[block.offset - start : block.offset - start + block.length]
            self.volumes.check(name, frame, block.length, block.sha256.hex())
            with self.volumes.unpacking(name):
                lines = _lines(frame)
            self._check_count(block, lines)
            self._recent = block.first, lines
            yield block, lines

    def _page(self, volume: int, span: Span) -> Page:
        page: Page | None = self.volumes.kept(span.sha256)
        return page or self.volumes.part(
            self._name(volume, names.INDEX), span.offset, span.length, span.sha256, page_in
        )

    def _passing_page(self, volume: int, span: Span) -> Page:
        name = self._name(volume, names.INDEX)
        frame = self.volumes.location.read(name, span.offset, span.length)
        self.volumes.check(name, frame, span.length, span.sha256)
        with self.volumes.unpacking(name):
            return page_in(frame)

    def _check_count(self, block: _BlockRow, lines: list[bytes]) -> None:
        if len(lines) != block.lines:
            raise self._lacks(f"the block from entry {block.first}")

    def _name(self, volume: int, ending: str) -> str:
        return names.file_of(self.pit, volume, ending)

    def _lacks(self, what: str) -> VolumeDamaged:
        return VolumeDamaged(self.url, f"has an index that does not lead to {what}")


def _begun(rows: Iterator[Row]) -> Iterator[Row]:
    return chain(list(islice(rows, 1)), rows)


def _lines(frame: bytes) -> list[bytes]:
    return lines_in(unpacked(frame))


def _in_reads(blocks: Iterable[_BlockRow]) -> Iterator[list[_BlockRow]]:
    read: list[_BlockRow] = []
    wanted = 1
    for block in blocks:
        if read and (len(read) == wanted or block.volume != read[0].volume):
            yield read
            read, wanted = [], min(wanted * 4, MAX_BLOCKS_PER_READ)
        read.append(block)
    if read:
        yield read
