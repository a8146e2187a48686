"""`find`: the most telling filter picks entries from the index; the rest are checked on them."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Literal

from roundproof_engine.round import PlayerKey
from roundproof_ledger.head import Head
from roundproof_ledger.lookups import opening_in
from roundproof_ledger.rule_sets import rule_sets
from roundproof_ledger.seals import Entry, expecting_shape
from roundproof_ledger.store import Store
from roundproof_ledger.trail import RuleSets
from roundproof_replay.periods import Period
from roundproof_replay.rounds import owner_of
from roundproof_replay.summaries import Summary, of_malformed, of_round, with_player
from roundproof_schemas.fields import utc_text
from roundproof_schemas.rules import HANDS

Status = Literal["open", "closed", "voided", "amended", "refused"]
Hit = tuple[str, str, int]
"""The round's time, the pit, and an entry's `seq`."""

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
        return any((self.operator, self.player, self.debit, self.prize, self.status == "refused"))


def find(store: Store, query: Query, *, newest_first: bool = False) -> Iterator[Summary]:
    """In the order of the rounds' opening times."""
    pits = [query.pit] if query.pit else store.pits()
    heads = {pit: head for pit in pits if (head := store.head(pit))}
    terms = {pit: rule_sets(partial(store.entry, head)) for pit, head in heads.items()}
    streams = [each for head in heads.values() for each in _hits(store, head, query, newest_first)]
    for at, hits in groupby(heapq.merge(*streams, reverse=newest_first), itemgetter(0)):
        reader = _Reader(store, query, at, terms)
        for _, pit, seq in hits:
            with expecting_shape(pit, seq):
                found = reader.summaries(heads[pit], seq)
                yield from (summary for summary in found if _matches(summary, query))


def _hits(store: Store, head: Head, query: Query, newest_first: bool) -> Iterator[Iterator[Hit]]:
    pit, period = head.pit.id, query.period
    if query.status == "open" or (query.is_about_players and query.status != "refused"):
        openings = filter(None, (store.opening(pit, each) for each in store.open_rounds(pit)))
        hits = [(utc_text(opening_in(each).at), pit, each["seq"]) for each in openings]
        yield iter(sorted((hit for hit in hits if hit[0] in period), reverse=newest_first))
        if query.status == "open":
            return
    words = ((name, getattr(query, name)) for name in _MOST_TELLING_FIRST)
    name, value = next((w for w in words if w[1] and w != ("status", "closed")), ("round", ""))
    order = "DESC" if newest_first else "ASC"
    for each in _prize_lines(value) if name == "prize" else [value]:
        rows = store.sql.execute(
            "SELECT at, pit, seq FROM lookups WHERE pit = ? AND field = ? AND value = ? "
            f"AND at >= ? AND at < ? ORDER BY at {order}, seq {order}",
            (pit, name, each, period.start, period.end),
        )
        yield iter(rows.fetchone, None)  # Unlike a cursor, it may outlive the store.


def _prize_lines(prize: str) -> list[str]:
    return [f"{prize}:{hand}" for hand in HANDS] if prize in ("p1", "p2", "p3") else [prize]


class _Reader:
    """Turns hits of one time into summaries, each once."""

    def __init__(self, store: Store, query: Query, at: str, rule_sets: dict[str, RuleSets]) -> None:
        self._rule_sets = rule_sets
        self._store = store
        self._query = query
        self._at = at
        self._tables: dict[tuple[str, str], list[Entry]] = {}
        self._seen: set[tuple[str, str, PlayerKey | None]] = set()

    def summaries(self, head: Head, seq: int) -> Iterator[Summary]:
        entry, pit = self._store.entry(head, seq), head.pit.id
        if entry.get("code") == "malformed":
            return iter([of_malformed(entry)])
        round_id = entry["round"]
        if (pit, round_id) not in self._tables:
            self._tables[pit, round_id] = self._store.table_trail(head, round_id)
        table = self._tables[pit, round_id]
        summary = of_round(pit, round_id, self._at, table)
        if not self._query.is_about_players:
            summary.is_amended |= entry["kind"] == "instruction"
            return iter([summary] if self._is_new(pit, round_id, None) else [])
        rules = next((each["rules"] for each in table if each.get("rules")), head.rules)
        currencies = self._rule_sets[pit](rules).rules.currencies if rules else {}
        return (
            with_player(summary, table, player, entries, currencies)
            for player, entries in self._players(head, entry, summary).items()
            if self._is_new(pit, round_id, player)
        )

    def _players(self, head: Head, hit: Entry, summary: Summary) -> dict[PlayerKey, list[Entry]]:
        store, round_id, player = self._store, hit["round"], owner_of(hit)
        if player and summary.status != "open":
            return {player: store.chain(head, round_id, self._last_of(head, hit), "prev_player")}
        players: dict[PlayerKey, list[Entry]] = {}
        for entry in store.trail(head, round_id):
            if owner := owner_of(entry):
                players.setdefault(owner, []).append(entry)
        return players

    def _last_of(self, head: Head, hit: Entry) -> int:
        """The player's last instruction in this round, which is filed under the same time."""
        later = self._store.sql.execute(
            "SELECT seq FROM lookups WHERE pit = ? AND field = 'player' AND value = ? AND at = ? "
            "AND seq > ? ORDER BY seq DESC",
            (head.pit.id, hit["instruction"]["player"], self._at, hit["seq"]),
        )
        for entry in (self._store.entry(head, seq) for (seq,) in later.fetchall()):
            if entry["round"] == hit["round"] and owner_of(entry) == owner_of(hit):
                return int(entry["seq"])
        return int(hit["seq"])

    def _is_new(self, pit: str, round_id: str, player: PlayerKey | None) -> bool:
        is_new = (pit, round_id, player) not in self._seen
        self._seen.add((pit, round_id, player))
        return is_new


def _matches(summary: Summary, query: Query) -> bool:
    for name in ("operator", "player", "table", "dealer", "deck"):
        if getattr(query, name) not in (None, getattr(summary, name)):
            return False
    statuses = {summary.status, "amended" * summary.is_amended, "refused" * bool(summary.refused)}
    return (
        query.debit in (None, *summary.debits)
        and query.status in (None, *statuses)
        and (not query.prize or not set(_prize_lines(query.prize)).isdisjoint(summary.prizes))
    )
