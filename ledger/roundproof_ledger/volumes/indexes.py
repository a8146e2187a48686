"""A volume's index file: its run of rows as a tree of pages, the root last, and then its state."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from io import BytesIO
from itertools import zip_longest
from typing import NamedTuple

from roundproof_ledger.store.drafts import Draft
from roundproof_ledger.volumes.blocks import Block, frames_in
from roundproof_ledger.volumes.documents import Run, Span, hash_of
from roundproof_ledger.volumes.pages import append, checked_rows, frame_at, state_in, write_tree
from roundproof_ledger.volumes.tables import TOP, Row, merged, run_length


class IndexFile(NamedTuple):
    data: bytes
    root: Span
    state: Span

    @classmethod
    def found(cls, data: bytes) -> "IndexFile":
        """One that no manifest describes yet. Raises ValueError."""
        root, state = deque((frame for frame, _ in frames_in(data)), maxlen=2)
        end = len(data) - len(state)
        root_span = Span(end - len(root), len(root), hash_of(root))
        return cls(data, root_span, Span(end, len(state), hash_of(state)))


class Index:
    """What a volume's index must hold. Its bytes may differ with the version of zstd."""

    def __init__(self, draft: Draft, blocks: Sequence[Block]) -> None:
        self._before = before = draft.before
        self.volume = before.bookmark.volume + 1 if before else 1
        runs = before.manifest.runs if before else []
        self._earlier = [run for run in runs if run.volume <= self.volume - run_length(self.volume)]
        self._taken_in = runs[len(self._earlier) :]
        self._last, self._state = draft.end.size, draft.state()
        own = *draft.rows(self._state), *_block_rows(blocks, draft.first, self.volume)
        self._own = sorted(own)

    def file(self) -> IndexFile:
        with BytesIO() as file:
            root, state = write_tree(file, self._rows()), append(file, self._state)
            return IndexFile(file.getvalue(), root, state)

    def check(self, file: IndexFile) -> None:
        """Raises ValueError, with the first difference."""
        if state_in(frame_at(file.data, file.state)) != self._state:
            raise ValueError("its state is not what its entries give")
        for found, due in zip_longest(checked_rows(file.data, file.root), self._rows()):
            if found != due:
                table = min(row[0] for row in (found, due) if row)
                raise ValueError(f"its table `{table}` is not what its entries give")

    def runs_with(self, root: Span) -> list[Run]:
        first = self._earlier[-1].last + 1 if self._earlier else 1
        return [*self._earlier, Run(self.volume, first, self._last, root)]

    def _rows(self) -> Iterable[Row]:
        if not (self._before and self._taken_in):
            return self._own
        runs = (self._before.rows_of(run, (), (TOP,)) for run in reversed(self._taken_in))
        return merged([self._own, *map(_without_pinned, runs)])


def _block_rows(blocks: Sequence[Block], first: int, volume: int) -> Iterator[Row]:
    offset = 0
    for frame, lines in blocks:
        yield "blocks", first, len(lines), volume, offset, len(frame), sha256(frame).digest()
        first, offset = first + len(lines), offset + len(frame)


def _without_pinned(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if row[0] != "pinned")
