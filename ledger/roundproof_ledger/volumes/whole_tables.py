"""Reading all of one table of a pit's index: in few requests, and without filling the cache."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.documents import Span
from roundproof_ledger.volumes.pages import Page, page_in
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.tables import TOP, Row
from roundproof_ledger.volumes.volumes import Volumes

PAGES_PER_READ = 128


def table_in_pages(older: PitVolumes, table: str, after: int = 0) -> Iterator[list[Row]]:
    """At least the rows that entries after this one gave. A later row replaces an earlier."""
    for run in older.manifest.runs:
        if run.last > after:
            name, root = names.file_of(older.pit, run.volume, names.INDEX), run.root
            page = older.volumes.part(name, root.offset, root.length, root.sha256, page_in)
            yield from _below(older.volumes, name, page, table)


def _below(volumes: Volumes, name: str, page: Page, table: str) -> Iterator[list[Row]]:
    rows, children = page
    end = bisect_left(rows, (table, TOP))
    if children is None:
        yield rows[bisect_left(rows, (table,)) : end]
        return
    spans = children[max(bisect_right(rows, (table,)) - 1, 0) : end]
    for at in range(0, len(spans), PAGES_PER_READ):
        for child in _read(volumes, name, spans[at : at + PAGES_PER_READ]):
            yield from _below(volumes, name, child, table)


def _read(volumes: Volumes, name: str, spans: list[Span]) -> Iterator[Page]:
    """A branch's children lie side by side."""
    start = min(span.offset for span in spans)
    data = volumes.location.read(name, start, max(s.offset + s.length for s in spans) - start)
    for span in spans:
        frame = data[span.offset - start : span.offset - start + span.length]
        volumes.check(name, frame, span.length, span.sha256)
        with volumes.unpacking(name):
            page = page_in(frame)
        yield page
