"""One word as a person typed it, and each thing in the ledger that it may name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from roundproof_analysis.search.damage import DAMAGE, readable_head
from roundproof_analysis.search.query import Query
from roundproof_analysis.search.rows import Row
from roundproof_ledger.recorded import event_in, owner_of
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.search.index import CASE
from roundproof_ledger.store.search.queries import cases_under, round_claimed_by
from roundproof_ledger.store.search.spellings import Field, Spellings
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import EventEntry, InstructionEntry
from roundproof_schemas.events import BetPlaced

Kind = Literal["round", "player", "debit", "instruction", "hold", "case", "deck", "dealer", "table"]
InstructionFinder = Callable[[Head, str], Iterable[int]]
"""The `seq` of each entry of a pit that may be the instruction with this id."""

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Meaning(NamedTuple):
    kind: Kind
    name: str
    """As the ledger spells it."""
    query: Query

    def explains(self, row: Row) -> bool:
        is_a_players = row.summary.player is not None or row.summary.status == "malformed"
        return is_a_players == self.query.is_about_players and self.query.matches(row.summary)


class PitCase(NamedTuple):
    """A case that changed a whole pit, and so is in no round."""

    pit: str
    name: str
    type: str


class Word:
    """Each meaning's query has all of `filters`. One that contradicts them is left out."""

    def __init__(
        self, store: Store, typed: str, filters: Query, instructions: InstructionFinder
    ) -> None:
        self._store, self._typed, self._filters = store, typed, filters
        self._instructions = instructions
        self.meanings: list[Meaning] = []
        self.pit_cases: list[PitCase] = []
        for pit in store.pits():
            if filters.pit in (None, pit):
                self._look_in(pit)

    @property
    def queries(self) -> list[Query]:
        return list(dict.fromkeys(each.query for each in self.meanings))

    def _look_in(self, pit: str) -> None:
        typed = self._typed
        try:
            head = readable_head(self._store, pit)
        except DAMAGE:  # Its search will say so.
            self._add("round", typed, pit, round=typed)
            return
        for kind in ("round", "deck", "dealer", "table"):
            for each in Spellings(self._store, pit, kind).of(typed):
                self._add(kind, each, pit, **{kind: each})
        self._bets(head)
        self._cases(head)
        if _UUID.fullmatch(instruction_id := typed.strip().lower()):
            for seq in self._instructions(head, instruction_id):
                self._instruction(head, seq, instruction_id)

    def _bets(self, head: Head) -> None:
        typed, pit = self._typed, head.pit
        in_play, is_all_read = _words_in_play(self._store, head)

        def spellings(field: Field, word: str) -> list[str]:
            found = [*Spellings(self._store, pit, field).of(word), *in_play[field, _folded(word)]]
            return list(dict.fromkeys(found))

        # An open round that cannot be read may have any player, so its mark must be shown.
        for player in spellings("player", typed) or [typed.strip()] * (not is_all_read):
            self._add("player", player, pit, player=player)
        for debit in spellings("debit", typed):
            self._add("debit", debit, pit, debit=debit)
        for slash in re.finditer("/", typed):
            for operator in spellings("operator", typed[: slash.start()]):
                for player in spellings("player", typed[slash.end() :]):
                    self._add(
                        "player", f"{operator}/{player}", pit, operator=operator, player=player
                    )

    def _cases(self, head: Head) -> None:
        cases, word = Spellings(self._store, head.pit, "case"), self._typed.strip()
        words = [word, word[len(CASE) :]] if word.lower().startswith(CASE) else [word]
        for case in (each for word in filter(None, words) for each in cases.starting(word, CASE)):
            for seq in cases_under(self._store, head.pit, case):
                self._case(head, seq, case.removeprefix(CASE))

    def _case(self, head: Head, seq: int, name: str) -> None:
        try:
            entry = self._store.entry(head, seq)
            owner = owner_of(entry)
        except DAMAGE:
            self._add_unreadable("case", name, head, seq)
            return
        if not isinstance(entry, EventEntry) or entry.verdict == "duplicate":
            return
        if entry.round is None:
            self.pit_cases.append(PitCase(head.pit, name, entry.type))
        elif owner and entry.caused:
            whose = {"operator": owner[0], "player": owner[1]}
            self._add("case", name, head.pit, round=entry.round, entry=seq + 1, **whose)
        elif not owner or self._filters.operator in (None, owner[0]):
            self._add("case", name, head.pit, round=entry.round)

    def _instruction(self, head: Head, seq: int, instruction_id: str) -> None:
        try:
            entry = self._store.entry(head, seq)
        except DAMAGE:
            self._add_unreadable("instruction", instruction_id, head, seq)
            return
        if isinstance(entry, InstructionEntry) and (paid := entry.instruction).id == instruction_id:
            whose = {"operator": paid.operator, "player": paid.player}
            kind: Kind = "hold" if paid.hold == paid.id else "instruction"
            self._add(kind, paid.id, head.pit, round=paid.round, entry=seq, **whose)

    def _add_unreadable(self, kind: Kind, name: str, head: Head, seq: int) -> None:
        round_id = round_claimed_by(self._store, head.pit, seq)
        self._add(kind, name, head.pit, round=round_id, entry=seq)

    def _add(self, kind: Kind, name: str, pit: str, /, **words: Any) -> None:
        if all(getattr(self._filters, field) in (None, word) for field, word in words.items()):
            self.meanings.append(Meaning(kind, name, replace(self._filters, pit=pit, **words)))


def _words_in_play(
    store: Store, head: Head
) -> tuple[defaultdict[tuple[str, str], list[str]], bool]:
    """The bets of open rounds are not in the index yet. Also, whether all could be read."""
    words = defaultdict[tuple[str, str], list[str]](list)
    rounds, read = store.open_rounds(head.pit), 0
    for round_id in rounds:
        with suppress(*DAMAGE):
            for entry in store.round_entries(head, round_id):
                is_a_bet = isinstance(entry, EventEntry) and entry.type == "bet_placed"
                if is_a_bet and isinstance(bet := event_in(entry), BetPlaced):
                    for field in ("operator", "player", "debit"):
                        words[field, _folded(getattr(bet, field))].append(getattr(bet, field))
            read += 1
    return words, read == len(rounds)


def _folded(word: str) -> str:
    return word.strip().lower()
