"""Results a page at a time, newest first."""

import heapq
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from roundproof_analysis.search.find import Query, find
from roundproof_analysis.search.summaries import Summary
from roundproof_ledger.store.store import Store


class Cursor(NamedTuple):
    """A page starts at a time, less the rows of that time already shown. So none costs more."""

    at: str
    skip: int


class ResultPage(NamedTuple):
    rows: list[Summary]
    next: Cursor | None


def page_of(store: Store, queries: list[Query], after: Cursor | None, size: int) -> ResultPage:
    """Of the rows of all the queries together."""
    streams = (find(store, _from(after, query), newest_first=True) for query in queries)
    found = heapq.merge(*streams, key=lambda row: row.opened, reverse=True)
    skip = after.skip if after else 0
    rows = list(islice(found, skip, skip + size + 1))
    if len(rows) <= size:
        return ResultPage(rows, None)
    at = rows.pop().opened
    earlier = skip if after and after.at == at else 0
    return ResultPage(rows, Cursor(at, earlier + sum(row.opened == at for row in rows)))


def _from(cursor: Cursor | None, query: Query) -> Query:
    if cursor is None:
        return query
    end = min(query.period.end, cursor.at + "~")  # Up to and with that time.
    return replace(query, period=replace(query.period, end=end))
