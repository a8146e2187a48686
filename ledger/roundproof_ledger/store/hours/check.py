"""Checking a file's index of hours: file its entries again, as far as it has, and compare."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import zip_longest
from typing import Any

from roundproof_ledger.store.hours.filing import HourFiler
from roundproof_ledger.store.hours.index import filed_in, own_hours
from roundproof_ledger.store.reader import LedgerReader
from roundproof_ledger.store.search.older import let_go_of
from roundproof_schemas.entries import Entry


class HourCheck(HourFiler):
    def __init__(self, rebuilt: LedgerReader, checked: LedgerReader) -> None:
        super().__init__(rebuilt)
        self._checked = checked
        self._claimed = cache(partial(filed_in, checked))

    def take(self, entries: Iterable[Entry]) -> None:
        super().take(each for each in entries if each.seq <= self._claimed(each.pit).size)

    def compare(self, pit: str) -> Iterator[tuple[Any, Any] | None]:
        """None for each row that agrees, or else the recorded one and the one that is due."""
        let_go = let_go_of(self._checked, pit)
        claimed, filed = self._claimed(pit), filed_in(self._store, pit)
        if claimed.size > let_go and claimed != filed:
            yield claimed, filed
        both = (own_hours(each.sql, pit, let_go) for each in (self._checked, self._store))
        for found, due in zip_longest(*both):
            # A span may have begun before the volumes ended, and is then read from their end.
            if found and due and type(found[4]) is int and 0 < found[4] <= let_go:
                yield None if (*found[:4], found[5]) == (*due[:4], due[5]) else (found, due)
            else:
                yield None if found == due else (found, due)
