"""`find`: the index says where to look, and every filter is checked on what is read there."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby, repeat

from roundproof_analysis.search.damage import DAMAGE, marked, may_answer, readable_head, round_at
from roundproof_analysis.search.hits import HitReader
from roundproof_analysis.search.places import Place, Places
from roundproof_analysis.search.query import Query, Status
from roundproof_analysis.search.rows import Row
from roundproof_analysis.search.summaries import Summary
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.index import NO_TIME
from roundproof_ledger.store.store import Store

__all__ = ["Query", "Search", "Status", "find"]


def find(store: Store, query: Query, *, newest_first: bool = False) -> Iterator[Summary]:
    """In the order of the rounds' opening times."""
    return (row.summary for row in Search(store, newest_first=newest_first).rows([query]))


class Search:
    """Damage stops it, unless it `marks_damage`: then each unreadable round gives one row."""

    def __init__(
        self, store: Store, *, newest_first: bool = False, marks_damage: bool = False
    ) -> None:
        self._store, self._newest_first, self._marks_damage = store, newest_first, marks_damage
        self._marked = DAMAGE if marks_damage else ()
        self._heads: dict[str, Head] = {}
        self._readers: dict[tuple[str, Query], HitReader] = {}

    def rows(self, queries: Sequence[Query]) -> Iterator[Row]:
        """Each row that answers any of the queries, once."""
        unreadable = []
        for pit in self._store.pits():
            try:
                if any(query.pit in (None, "", pit) for query in queries):
                    self._open(pit)
            except self._marked as damage:
                unreadable.append(marked(pit, None, NO_TIME, damage))
        yield from self._merged(queries)
        yield from unreadable

    def _merged(self, queries: Sequence[Query]) -> Iterator[Row]:
        streams = [zip(each, repeat(query)) for query in queries for each in self._places(query)]
        hits = heapq.merge(*streams, key=lambda hit: hit[0][:3], reverse=self._newest_first)
        for _, of_one_time in groupby(hits, lambda hit: hit[0].at):
            given = set()
            for place, query in of_one_time:
                for row in self._read(place, query):
                    if row.key not in given:
                        given.add(row.key)
                        yield row

    def _open(self, pit: str) -> None:
        head = readable_head(self._store, pit) if self._marks_damage else self._store.head(pit)
        if head:
            self._heads[pit] = head

    def _places(self, query: Query) -> Iterator[Iterator[Place]]:
        order = {"newest_first": self._newest_first, "marks_damage": self._marks_damage}
        for pit, head in self._heads.items():
            if query.pit in (None, "", pit):
                yield from Places(self._store, head, **order).of(query)

    def _read(self, place: Place, query: Query) -> Iterator[Row]:
        key, head = (place.pit, query), self._heads[place.pit]
        if key not in self._readers:
            self._readers[key] = HitReader(self._store, head, by_player=query.is_about_players)
        try:
            rows = self._readers[key].rows(place.at, place.seq)
            yield from (row for row in rows if query.matches(row.summary))
        except self._marked as damage:
            round_id = place.round or round_at(self._store, place.pit, place.at, place.seq)
            row = marked(place.pit, round_id, place.at, damage)
            if may_answer(self._store, row.summary, query):
                yield row
