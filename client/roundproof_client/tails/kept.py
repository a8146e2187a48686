"""The entries that were read last, up to a size: a publisher decides how long each one is."""

from collections import OrderedDict
from typing import NamedTuple

from roundproof_schemas.entries import Entry

KEPT_BYTES = 16 * 2**20


class Placed(NamedTuple):
    entry: Entry
    offset: int
    length: int


class KeptEntries:
    def __init__(self) -> None:
        self._by_seq: OrderedDict[int, Placed] = OrderedDict()
        self._bytes = 0

    def get(self, seq: int) -> Placed | None:
        return self._by_seq.get(seq)

    def add(self, *entries: Placed) -> None:
        for placed in entries:
            known = self._by_seq.pop(placed.entry.seq, None)
            self._by_seq[placed.entry.seq] = placed
            self._bytes += placed.length - (known.length if known else 0)
            while self._bytes > KEPT_BYTES:
                self._bytes -= self._by_seq.popitem(last=False)[1].length
