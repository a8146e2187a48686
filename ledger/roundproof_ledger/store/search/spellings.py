"""How an id is really spelt, where it was typed in another letter case or without its spaces.

The index is sorted, so one seek tells whether any id starts in a given way. A word is followed
through it a letter at a time, and the work does not depend on how many ids there are.
"""

from collections.abc import Iterable
from functools import partial
from typing import Literal

from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.search.older import older_word

Field = Literal["round", "player", "operator", "debit", "case", "deck", "dealer", "table"]

_NEXT_ROUND = "SELECT min(round) FROM rounds WHERE pit = :pit AND round >= :start"
_NEXT_VALUE = (
    "SELECT min(value) FROM lookups WHERE pit = :pit AND field = :field AND value >= :start"
)


class Spellings:
    """Of one field in one pit."""

    def __init__(self, store: LedgerReader, pit: str, field: Field) -> None:
        self._sql, self._place = store.sql, {"pit": pit, "field": field}
        self._older = partial(older_word, store, pit, field)
        self._query = _NEXT_ROUND if field == "round" else _NEXT_VALUE

    def of(self, word: str) -> list[str]:
        return [each for each in self.starting(word) if self.has(each)]

    def has(self, spelling: str) -> bool:
        return self._next(spelling) == spelling

    def starting(self, word: str, after: str = "") -> list[str]:
        """Each spelling of the word that some id starts with, after a fixed start."""
        starts = self._with_spaces([after])
        for letter in word.strip():
            cases = sorted({letter, letter.lower(), letter.upper()})
            if not (starts := self._in_use(start + each for start in starts for each in cases)):
                break
        return list(dict.fromkeys([*self._in_use([after + word]), *self._with_spaces(starts)]))

    def _with_spaces(self, starts: list[str]) -> list[str]:
        longer = self._in_use(f"{each} " for each in starts)
        return starts + self._with_spaces(longer) if longer else starts

    def _in_use(self, starts: Iterable[str]) -> list[str]:
        return [each for each in starts if (self._next(each) or "").startswith(each)]

    def _next(self, start: str) -> str | None:
        (found,) = self._sql.execute(self._query, self._place | {"start": start}).fetchone()
        both = found, self._older(start)
        return min((each for each in both if type(each) is str), default=None)
