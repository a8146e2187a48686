"""Searches under a limit."""

from dataclasses import replace
from itertools import islice

from roundproof_analysis.search.find import Query, find
from roundproof_analysis.search.paging import Cursor, ResultPage, page_of
from roundproof_analysis.search.summaries import Summary
from roundproof_ledger.store.store import Store
from roundproof_services.console.visible.limit import Limit


class VisibleSearches:
    def __init__(self, store: Store, limit: Limit) -> None:
        self._store, self._limit = store, limit

    def page(self, queries: list[Query], after: Cursor | None, size: int) -> ResultPage:
        """The limit applies before the paging, so a cursor says nothing of what it left out."""
        page = page_of(self._store, [self._narrowed(each) for each in queries], after, size)
        return page._replace(rows=[self._row(each) for each in page.rows])

    def oldest(self, query: Query, count: int) -> list[Summary]:
        return [self._row(each) for each in islice(find(self._store, self._narrowed(query)), count)]

    def _narrowed(self, query: Query) -> Query:
        operator = self._limit.operator_for(query.operator)
        return replace(query, operator=operator, player=self._limit.player_for(query.player))

    def _row(self, row: Summary) -> Summary:
        return replace(row, players=None) if self._limit.is_set else row
