"""From the search index's hits to rows, with no entry read again for each hit."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from roundproof_analysis.search.damage import table_around_damage
from roundproof_analysis.search.holds import holds_named_in
from roundproof_analysis.search.rows import Row, amounts_of
from roundproof_analysis.search.summaries import (
    BettingWindow,
    Summary,
    of_malformed,
    of_round,
    windows_of,
    with_player,
)
from roundproof_engine.round import PlayerKey
from roundproof_ledger.recorded import owner_of
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.search.queries import Term, seqs_at
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import EventEntry, InstructionEntry, LinkedEntry, MalformedEntry
from roundproof_schemas.errors import Tampered
from roundproof_schemas.rules import Currency

_FEW = 16
"""So few entries that reading them costs less than avoiding it."""


class _Table(NamedTuple):
    """What a round's rows need of the entries that belong to no player."""

    summary: Summary
    opened: str | None
    rules: int | None
    windows: dict[str, BettingWindow]


class HitReader:
    """One pit's. Hits come in the order of their times, and what is kept goes with its time."""

    def __init__(self, store: Store, head: Head, *, by_player: bool) -> None:
        self._store = store
        self._head = head
        self._by_player = by_player
        self._reader = PitReader(store, head.pit, head)
        self._unopened: dict[str, _Table] = {}
        """A bet before its round's opening is filed under its own time, so these come up again."""
        self._move_to("")

    def rows(self, at: str, seq: int) -> Iterator[Row]:
        """Those that no earlier hit of this time has given."""
        if at != self._at:
            self._move_to(at)
        hit = self._store.entry(self._head, seq)
        if isinstance(hit, MalformedEntry):
            yield Row(of_malformed(hit))
        elif not isinstance(hit, LinkedEntry) or hit.round is None:
            raise Tampered(hit.pit, seq, "is filed under a round, and is no part of one")
        elif hit.round not in self._whole_rounds:
            yield from self._of_round(hit, hit.round)

    def _move_to(self, at: str) -> None:
        self._at = at
        self._tables: dict[str, _Table] = {}
        self._whole_rounds: set[str] = set()
        self._players: set[tuple[str, PlayerKey]] = set()
        self._amended: set[str | None] | None = None
        self._seqs: dict[Term, set[int]] = {}
        self._filed: dict[PlayerKey, dict[str, list[int]]] = {}

    def _of_round(self, hit: LinkedEntry, round_id: str) -> Iterator[Row]:
        table = self._table(round_id)
        summary = replace(table.summary, opened=self._at)
        if not self._by_player:
            self._whole_rounds.add(round_id)
            summary.is_amended = summary.is_amended or round_id in self._amended_rounds()
            yield Row(summary)
            return
        currencies = self._currencies(table.rules or self._head.rules)

        def decimals_of(code: str) -> int | None:
            """An adjustment may be in a currency that came after the round."""
            known = currencies.get(code) or self._currencies(self._head.rules).get(code)
            return known.decimals if known else None

        for player, entries in self._new_players(hit, round_id, table).items():
            self._players.add((round_id, player))
            holds = holds_named_in(self._reader, entries)
            row = with_player(summary, table.windows, player, entries, currencies, holds)
            yield Row(row, amounts_of(row, entries, decimals_of), table.opened != self._at)

    def _currencies(self, rules: int | None) -> dict[str, Currency]:
        return self._reader.rule_set_at(rules).rules.currencies if rules else {}

    def _amended_rounds(self) -> set[str | None]:
        """Of this time. An adjustment is a player's entry, so the table's do not show it."""
        if self._amended is None:
            seqs = self._seqs_under(("status", "amended"))
            entries = (self._store.entry(self._head, seq) for seq in seqs)
            self._amended = {each.round for each in entries if isinstance(each, LinkedEntry)}
        return self._amended

    def _table(self, round_id: str) -> _Table:
        if not (table := self._tables.get(round_id) or self._unopened.get(round_id)):
            read = table_around_damage if self._by_player else Store.table_entries
            entries = read(self._store, self._head, round_id)
            summary = of_round(self._head.pit, round_id, entries)
            rules = (each.rules for each in entries if isinstance(each, EventEntry))
            table = self._tables[round_id] = _Table(
                summary,
                summary.opened if summary.table else None,
                next(filter(None, rules), None),
                windows_of(entries) if self._by_player else {},
            )
            if table.opened != self._at and len(entries) > _FEW:
                self._unopened[round_id] = table
        return table

    def _new_players(
        self, hit: LinkedEntry, round_id: str, table: _Table
    ) -> dict[PlayerKey, list[LinkedEntry]]:
        player = owner_of(hit)
        is_early = table.opened != self._at
        if player is None or (table.summary.status == "open" and not is_early):
            return self._everyone(round_id)
        if (round_id, player) in self._players:
            return {}
        seqs = self._instructions_of(hit.seq, round_id, player)
        if is_early:
            return {player: [entry for seq in seqs for entry in self._leading_to(round_id, seq)]}
        return {player: self._store.chain(self._head, round_id, seqs[-1], "prev_player")}

    def _everyone(self, round_id: str) -> dict[PlayerKey, list[LinkedEntry]]:
        self._whole_rounds.add(round_id)
        players: dict[PlayerKey, list[LinkedEntry]] = {}
        for entry in self._store.round_entries(self._head, round_id):
            if (owner := owner_of(entry)) and (round_id, owner) not in self._players:
                players.setdefault(owner, []).append(entry)
        return players

    def _leading_to(self, round_id: str, seq: int) -> list[LinkedEntry]:
        """An instruction, after its player's events since the one before."""
        chain = self._store.walk_back(self._head, round_id, seq, "prev_player")
        entries = [next(chain), *takewhile(lambda each: isinstance(each, EventEntry), chain)]
        return entries[::-1]

    def _instructions_of(self, hit: int, round_id: str, player: PlayerKey) -> list[int]:
        """The player's, in this round and under this time. The index has each half of a name."""
        if self._seqs_under(("player", player[1])) == {hit}:
            return [hit]
        if player not in self._filed:
            of_operator, of_name = (
                self._seqs_under(("operator", player[0])),
                self._seqs_under(("player", player[1])),
            )
            filed: dict[str, list[int]] = {}
            for seq in sorted(of_operator & of_name):
                if isinstance(entry := self._store.entry(self._head, seq), InstructionEntry):
                    filed.setdefault(entry.round, []).append(seq)
            self._filed[player] = filed
        return self._filed[player].get(round_id, [hit])

    def _seqs_under(self, term: Term) -> set[int]:
        if term not in self._seqs:
            self._seqs[term] = set(seqs_at(self._store, self._head.pit, term, self._at))
        return self._seqs[term]
