"""`find`: the most telling filter picks entries from the index; the rest are checked on them."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from roundproof_analysis.search.hits import HitReader
from roundproof_analysis.search.summaries import Summary
from roundproof_ledger.recorded import opening_in
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.searches import Hit, hits_between
from roundproof_ledger.store.store import Store
from roundproof_replay.periods import Period
from roundproof_schemas.fields import utc_text
from roundproof_schemas.rules import HANDS

Status = Literal["open", "closed", "voided", "amended", "refused", "held"]

_OF_A_PLAYER = ("refused", "held")
"""The statuses that go with an instruction, so the index has them for open rounds too."""
_MOST_TELLING_FIRST = ("debit", "player", "prize", "status", "deck", "dealer", "table", "operator")


@dataclass(frozen=True, slots=True)
class Query:
    pit: str | None = None
    operator: str | None = None
    player: str | None = None
    debit: str | None = None
    table: str | None = None
    dealer: str | None = None
    deck: str | None = None
    prize: str | None = None
    """A line such as `p2:full_house` or `aa`, or a whole table such as `p1`."""
    status: Status | None = None
    period: Period = field(default_factory=Period)

    @property
    def is_about_players(self) -> bool:
        """Then there is a row for each player of a round, and otherwise one for the round."""
        words = self.operator, self.player, self.debit, self.prize
        return any(words) or self.status in _OF_A_PLAYER


def find(store: Store, query: Query, *, newest_first: bool = False) -> Iterator[Summary]:
    """In the order of the rounds' opening times."""
    pits = [query.pit] if query.pit else store.pits()
    heads = {pit: head for pit in pits if (head := store.head(pit))}
    streams = [each for head in heads.values() for each in _hits(store, head, query, newest_first)]
    by_player = query.is_about_players
    readers = {pit: HitReader(store, head, by_player=by_player) for pit, head in heads.items()}
    for at, pit, seq in heapq.merge(*streams, reverse=newest_first):
        yield from (each for each in readers[pit].summaries(at, seq) if _matches(each, query))


def _hits(store: Store, head: Head, query: Query, newest_first: bool) -> Iterator[Iterator[Hit]]:
    pit, period = head.pit, query.period
    if query.status == "open" or (query.is_about_players and query.status not in _OF_A_PLAYER):
        openings = filter(None, (store.opening(pit, each) for each in store.open_rounds(pit)))
        hits = [(utc_text(opening_in(each).at), pit, each.seq) for each in openings]
        yield iter(sorted((hit for hit in hits if hit[0] in period), reverse=newest_first))
        if query.status == "open":
            return
    words = ((name, getattr(query, name)) for name in _MOST_TELLING_FIRST)
    name, value = next((w for w in words if w[1] and w != ("status", "closed")), ("round", ""))
    # Many operators may use one name or debit id, and whatever is filed under those has its own.
    only = query.operator if name in ("debit", "player", "prize") else None
    times = period.start, period.end
    for each in _prize_lines(value) if name == "prize" else [value]:
        yield hits_between(
            store, pit, (name, each), *times, operator=only, newest_first=newest_first
        )


def _prize_lines(prize: str) -> list[str]:
    return [f"{prize}:{hand}" for hand in HANDS] if prize in ("p1", "p2", "p3") else [prize]


def _matches(summary: Summary, query: Query) -> bool:
    for name in ("operator", "player", "table", "dealer", "deck"):
        if getattr(query, name) not in (None, getattr(summary, name)):
            return False
    statuses = {summary.status, "amended" * summary.is_amended, "refused" * bool(summary.refused)}
    statuses.add("held" * bool(summary.holds))
    return (
        query.debit in (None, *summary.debits)
        and query.status in (None, *statuses)
        and (not query.prize or not set(_prize_lines(query.prize)).isdisjoint(summary.prizes))
    )
