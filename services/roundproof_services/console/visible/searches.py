"""Searches under a limit. A round that cannot be read is one marked row, except in `whole_page`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from roundproof_analysis.search.damage import marked, readable_head
from roundproof_analysis.search.find import Search
from roundproof_analysis.search.paging import Cursor, ResultPage, page_of
from roundproof_analysis.search.query import Query
from roundproof_analysis.search.rows import Row
from roundproof_analysis.search.totals import PlayerTotals, totals_of
from roundproof_analysis.search.words import Meaning, PitCase, Word
from roundproof_ledger.errors import VolumeTrouble
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.index import NO_TIME
from roundproof_ledger.store.search.spellings import Field, Spellings
from roundproof_ledger.store.store import Store
from roundproof_services.console.visible.instruction_ids import InstructionIds
from roundproof_services.console.visible.limit import Limit
from roundproof_services.console.visible.round import may_know_of


class Matches(NamedTuple):
    page: ResultPage
    meanings: list[list[Meaning]]
    """For each row, what the word matched it as."""
    pit_cases: list[PitCase]
    is_whole: bool
    """Not while the word may be an instruction that has yet to be indexed."""

    @property
    def sole_meaning(self) -> Meaning | None:
        """The one that all of several rows have, which need then be said only once."""
        found = {(each.kind, each.name): each for its in self.meanings for each in its}
        is_shared = len(found) == 1 and len(self.meanings) > 1 and all(self.meanings)
        return next(iter(found.values())) if is_shared else None


class VisibleSearches:
    def __init__(self, store: Store, limit: Limit, instruction_ids: InstructionIds) -> None:
        self._store, self._limit, self._instruction_ids = store, limit, instruction_ids

    def page(self, queries: list[Query], after: Cursor | None, size: int) -> ResultPage:
        """The limit applies before the paging, so a cursor says nothing of what it left out."""
        return self._page(queries, after, size, marks_damage=True)

    def whole_page(self, query: Query, after: Cursor | None, size: int) -> ResultPage:
        """For programs, which would take a list with a gap for the whole."""
        return self._page([query], after, size, marks_damage=False)

    def oldest(self, query: Query, count: int) -> list[Row]:
        rows = Search(self._store, marks_damage=True).rows([self._narrowed(query)])
        return [self._shown(each) for each in islice(rows, count)]

    def matches(self, typed: str, filters: Query, after: Cursor | None, size: int) -> Matches:
        are_whole = []

        def instructions(head: Head, instruction_id: str) -> list[int]:
            seqs, is_whole = self._instruction_ids.seqs_of(self._store, head, instruction_id)
            are_whole.append(is_whole)
            return seqs

        word = Word(self._store, typed, self._narrowed(filters), instructions)
        page = self.page(word.queries, after, size)
        meanings = [[each for each in word.meanings if each.explains(row)] for row in page.rows]
        pit_cases = [] if self._limit.is_set else word.pit_cases
        return Matches(page, meanings, pit_cases, all(are_whole))

    def totals(self, query: Query, most: int) -> PlayerTotals:
        search = Search(self._store, newest_first=True, marks_damage=True)
        return totals_of(map(self._shown, search.rows([self._narrowed(query)])), most)

    @contextmanager
    def without_volumes(self) -> Iterator[bool]:
        """Gives whether anything is left to search, as nothing is of a location."""
        self._store.searches_volumes = False
        try:
            yield self._store.has_every_round
        finally:
            self._store.searches_volumes = True

    def without_stray_spaces(self, field: Field, typed: str) -> str | None:
        """Outer spaces are kept only where an id really has them."""
        is_real = typed != typed.strip() and any(
            Spellings(self._store, pit, field).has(typed) for pit in self._store.pits()
        )
        return typed if is_real else typed.strip() or None

    def _page(
        self, queries: list[Query], after: Cursor | None, size: int, *, marks_damage: bool
    ) -> ResultPage:
        narrowed = [self._narrowed(each) for each in queries]
        page = page_of(self._store, narrowed, after, size, marks_damage=marks_damage)
        return page._replace(rows=[self._shown(each) for each in page.rows])

    def _narrowed(self, query: Query) -> Query:
        operator = self._limit.operator_for(query.operator)
        return replace(query, operator=operator, player=self._limit.player_for(query.player))

    def _shown(self, row: Row) -> Row:
        store, limit, summary = self._store, self._limit, row.summary
        if not limit.is_set:
            return row
        if row.damage is None:
            return replace(row, summary=replace(summary, players=None))
        pit, round_id, damage = summary.pit, summary.round, limit.error(row.damage)
        with suppress(VolumeTrouble):
            if round_id and may_know_of(store, readable_head(store, pit), round_id, limit):
                return replace(row, damage=damage)
        return marked(pit, None, NO_TIME, damage)
