"""A report's totals. Currencies are never added together."""

from collections import defaultdict
from decimal import MAX_PREC, Context, Decimal

from roundproof_analysis.reports.scope import Row

_OF_PLAY = "bets staked returned adjusted gross_revenue refunded paid held forfeited"
_SUMMED = {
    "performance": _OF_PLAY,
    "revenue": _OF_PLAY,
    "jackpot": "opening_meter opening_reserve contributions house_funding house_adjustments "
    "awards closing_meter closing_reserve",
    "large-wins": "paid held forfeited",  # An amendment's row states the stakes and wins again.
    "amendments": "paid to_meter to_reserve held forfeited",
    "refused-bets": "amount refunded held",
    "open-rounds": "players staked",
    "holds": "opening_held withheld released forfeited closing_held",
    "contributions": "bets contributions wins awards net",
}
"""`cut-off` has none, since its rows cross the period's edge in both directions."""
_EXACT = Context(prec=MAX_PREC)


class Totals:
    def __init__(self, report: str) -> None:
        self.columns = _SUMMED.get(report, "").split()
        self._sums: defaultdict[str, dict[str, Decimal]] = defaultdict(dict)

    def add(self, row: Row) -> None:
        for column in self.columns:
            if isinstance(figure := row[column], int | Decimal) and row["currency"]:
                sums = self._sums[str(row["currency"])]
                sums[column] = _EXACT.add(sums.get(column, 0), figure)

    def rows(self) -> list[Row]:
        return [{"currency": currency, **sums} for currency, sums in sorted(self._sums.items())]
