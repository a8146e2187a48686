"""Where to look in one pit: the most telling filter picks entries from the index."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from roundproof_analysis.search.damage import DAMAGE
from roundproof_analysis.search.query import OF_A_PLAYER, Query
from roundproof_ledger.recorded import opening_in
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.index import NO_TIME
from roundproof_ledger.store.search.queries import hits_between
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import InstructionEntry
from roundproof_schemas.fields import utc_text

_MOST_TELLING_FIRST = ("debit", "player", "prize", "status", "deck", "dealer", "table", "operator")


class Place(NamedTuple):
    at: str
    """The time that it is filed under."""
    pit: str
    seq: int
    round: str | None = None
    """Where that is known without reading the entry."""


class Places:
    def __init__(self, store: Store, head: Head, *, newest_first: bool, marks_damage: bool) -> None:
        self._store, self._head = store, head
        self._newest_first = newest_first
        self._marked = DAMAGE if marks_damage else ()
        """Such damage still gives a place, and whoever reads that meets it again."""

    def of(self, query: Query) -> Iterator[Iterator[Place]]:
        """Streams, each in order."""
        if query.entry or query.round:
            yield from self._of_one_round(query)
            return
        needs_bets = query.is_about_players and query.status not in OF_A_PLAYER
        if not query.prize and (query.status == "open" or needs_bets):
            rounds = self._store.open_rounds(self._head.pit)
            yield self._listed([self._opening(each) for each in rounds], query)
        if query.status != "open":
            yield from self._indexed(query)

    def _of_one_round(self, query: Query) -> Iterator[Iterator[Place]]:
        opening = self._opening(query.round or "")
        if query.entry:
            yield self._listed([self._instruction(query.entry, opening)], query)
        elif not query.is_about_players:
            yield self._listed([opening], query)
        else:
            yield self._listed(self._before(opening), query)
            if self._has_lost_its_time(opening) or query.round in self._store.open_rounds(
                opening.pit
            ):
                yield self._listed([opening], query)
            elif opening.at != NO_TIME and opening.at in query.period:
                moment = replace(query.period, start=opening.at, end=opening.at + "~")
                # Any other filter would pick the table's entries, and have every player read.
                whose = Query(operator=query.operator, player=query.player)
                lead = whose if whose.is_about_players else query
                yield from self._indexed(replace(lead, period=moment))

    def _indexed(self, query: Query) -> Iterator[Iterator[Place]]:
        words = ((name, getattr(query, name)) for name in _MOST_TELLING_FIRST)
        name, value = next((w for w in words if w[1] and w != ("status", "closed")), ("round", ""))
        # Many operators may use one name or debit id, and what is filed under those has its own.
        only = query.operator if name in ("debit", "player", "prize") else None
        store, pit, times = self._store, self._head.pit, (query.period.start, query.period.end)
        for each in query.prize_lines if name == "prize" else [value]:
            hits = hits_between(
                store, pit, (name, each), *times, operator=only, newest_first=self._newest_first
            )
            yield (Place(*hit) for hit in hits)

    def _listed(self, places: list[Place], query: Query) -> Iterator[Place]:
        """What has no time that can be read may belong to any period."""
        kept = (
            each
            for each in places
            if each.seq and (each.at in query.period or self._has_lost_its_time(each))
        )
        return iter(sorted(kept, key=lambda each: each[:3], reverse=self._newest_first))

    def _has_lost_its_time(self, place: Place) -> bool:
        return place.at == NO_TIME and bool(self._store.opened_in(self._head, place.round or ""))

    def _opening(self, round_id: str) -> Place:
        """Of a round that was never opened, its last entry."""
        store, head = self._store, self._head
        if not (seq := store.opened_in(head, round_id)):
            last = store.last_of(head, round_id) if round_id else None
            return Place(NO_TIME, head.pit, last or 0, round_id or None)
        try:
            return Place(utc_text(opening_in(store.entry(head, seq)).at), head.pit, seq, round_id)
        except self._marked:
            return Place(NO_TIME, head.pit, seq, round_id)

    def _instruction(self, seq: int, opening: Place) -> Place:
        try:
            entry = self._store.entry(self._head, seq)
        except self._marked:
            return opening._replace(seq=seq)
        if isinstance(entry, InstructionEntry) and not entry.instruction.table:
            return opening._replace(at=entry.instruction.at, seq=seq)
        return opening._replace(seq=seq)

    def _before(self, opening: Place) -> list[Place]:
        """The instructions that came before a round opened, which have times of their own."""
        try:
            entries = self._store.chain(self._head, opening.round, opening.seq or None, "prev")
        except self._marked:
            return [opening]
        return [
            opening._replace(at=each.instruction.at, seq=each.seq)
            for each in entries
            if isinstance(each, InstructionEntry)
        ]
