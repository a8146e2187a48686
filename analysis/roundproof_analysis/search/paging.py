"""Results a page at a time, newest first."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from roundproof_analysis.search.find import Search
from roundproof_analysis.search.query import Query
from roundproof_analysis.search.rows import Row
from roundproof_ledger.store.store import Store


class Cursor(NamedTuple):
    """A page starts at a time, less the rows of that time already shown. So none costs more."""

    at: str
    skip: int


class ResultPage(NamedTuple):
    rows: list[Row]
    next: Cursor | None


def page_of(
    store: Store, queries: list[Query], after: Cursor | None, size: int, *, marks_damage: bool
) -> ResultPage:
    """Of the rows of all the queries together."""
    search = Search(store, newest_first=True, marks_damage=marks_damage)
    skip = after.skip if after else 0
    found = search.rows([_from(after, query) for query in queries])
    rows = list(islice(found, skip, skip + size + 1))
    if len(rows) <= size:
        return ResultPage(rows, None)
    at = rows.pop().summary.opened
    earlier = skip if after and after.at == at else 0
    return ResultPage(rows, Cursor(at, earlier + sum(row.summary.opened == at for row in rows)))


def _from(cursor: Cursor | None, query: Query) -> Query:
    if cursor is None:
        return query
    end = min(query.period.end, cursor.at + "~")  # Up to and with that time.
    return replace(query, period=replace(query.period, end=end))
