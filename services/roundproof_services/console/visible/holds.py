"""A pit's waiting holds under a limit."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from roundproof_analysis.controls.holds import HoldView, view_of, why_held
from roundproof_analysis.memo import Memo
from roundproof_ledger.store.hold_index import HoldRow, waiting_holds
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_replay.wording import Words
from roundproof_services.console.visible.limit import Limit


class Waiting(NamedTuple):
    """Enough to order, limit and add up holds, and small enough to keep for all of them."""

    began_at: datetime
    pit: str
    begun: int
    row: HoldRow
    operator: str
    player: str
    currency: str
    amount: int
    decimals: int | None


_WAITING: Memo[Waiting] = Memo(200_000)


class VisibleHolds:
    def __init__(self, reader: PitReader, limit: Limit) -> None:
        self._reader, self._limit = reader, limit

    def rows(self) -> Iterator[HoldRow]:
        """Oldest first, and everybody's: only `waiting` tells whose each is."""
        return waiting_holds(self._reader.store.sql, self._reader.pit)

    def waiting(self, row: HoldRow, operator: str | None) -> Waiting | None:
        """None if it is not that operator's, or not the viewer's to see."""
        head = self._reader.head
        hold = _WAITING.get((head.secret, head.rules, row), lambda: self._read(row))
        whose = hold.operator, hold.player
        is_shown = operator in (None, hold.operator) and self._limit.shows(whose)
        return hold if is_shown else None

    def view(self, hold: Waiting) -> HoldView:
        return view_of(self._reader, hold.row)

    def why(self, hold: HoldView, say: Words) -> str:
        return why_held(self._reader, hold, say)

    def _read(self, row: HoldRow) -> Waiting:
        hold = view_of(self._reader, row)
        paid = hold.latest
        facts = paid.operator, paid.player, paid.currency, hold.amount, hold.decimals
        return Waiting(hold.began_at, row.pit, row.begun, row, *facts)
