"""One cause behind many wrong amounts: a book in other units, or without its signs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal

from roundproof_analysis.reconciliation.matching import ReconcilingItem
from roundproof_analysis.reconciliation.movements import STAKE

_SAME, _OTHER = Decimal(1), Decimal(0)


class Scales:
    def __init__(self) -> None:
        self._ratios: defaultdict[tuple[str, bool], Counter[Decimal]] = defaultdict(Counter)
        """Of the book's amount to the ledger's, by currency and by whether it is of a stake."""

    def count_right(self, currency: str, kind: str) -> None:
        self._ratios[currency, kind == STAKE][_SAME] += 1

    def count_wrong(self, found: ReconcilingItem) -> None:
        if found.currency and found.amount and found.book_amount is not None:
            ratio = (found.book_amount / found.amount).normalize()
            is_power_of_ten = ratio.as_tuple().digits == (1,)
            self._ratios[found.currency, found.kind == STAKE][
                ratio if is_power_of_ten else _OTHER
            ] += 1

    def notices(self, decimals: Mapping[str, int], *, in_minor_units: bool) -> Iterator[str]:
        stakes: Counter[Decimal] = Counter()
        for currency in sorted({currency for currency, _ in self._ratios}):
            stakes += self._ratios[currency, True]
            ratios = self._ratios[currency, True] + self._ratios[currency, False]
            sizes = set(map(abs, ratios))
            if ratios.total() > 1 and len(sizes) == 1 and sizes.isdisjoint({_SAME, _OTHER}):
                minor = _SAME.scaleb(decimals.get(currency, 0))
                yield _in_other_units(currency, sizes.pop(), minor, in_minor_units)
        if stakes.total() > 1 and all(ratio < 0 for ratio in stakes):
            yield (
                "Every stake in the book is positive. If a column says which rows are debits, "
                "name it with --type-column, and its value for a stake with --debit-type. "
                "If debits have a column of their own, give --debit-column and --credit-column."
            )


def _in_other_units(currency: str, ratio: Decimal, minor: Decimal, in_minor_units: bool) -> str:
    times, way = (ratio, "large") if ratio > 1 else (1 / ratio, "small")
    advice = ""
    if times == minor and in_minor_units == (ratio < 1):
        advice = f" {'Leave out' if in_minor_units else 'Give'} --minor-units."
    return f"Every amount in {currency} is {times:,f} times too {way} in the book.{advice}"
