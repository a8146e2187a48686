"""An earlier deal again."""

from collections import OrderedDict
from collections.abc import Iterator

from roundproof_analysis.anomalies.anomaly import Anomaly, EndedRound

REMEMBERED_MARKS = 30_000
"""A deal leaves up to three, so this is at least the pit's last 10,000 deals."""


class RepeatedDeals:
    def __init__(self) -> None:
        self._marks: OrderedDict[str, str] = OrderedDict()

    def take(self, ended: EndedRound, cards: list[str]) -> Iterator[Anomaly]:
        if earlier := self._earlier(ended, cards):
            details = {**ended.place(), "cards": " ".join(cards), "earlier": earlier}
            yield ended.trigger.anomaly("deal_repeated", [ended.round], details)

    def _earlier(self, ended: EndedRound, cards: list[str]) -> str | None:
        earlier = None
        for mark in _marks_of(ended, cards):
            earlier = self._marks.pop(mark, earlier)
            self._marks[mark] = ended.round
        while len(self._marks) > REMEMBERED_MARKS:
            self._marks.popitem(last=False)
        return earlier


def _marks_of(ended: EndedRound, cards: list[str]) -> Iterator[str]:
    """Parts of a deal that two fair ones share less than once in 5.6 * 10^10 times."""
    if len(cards) >= 7:
        yield "first" + "".join(cards[:7])
    if len(cards) >= 13:
        yield "all" + "".join(sorted(cards))
    held = ended.cards
    if "river" in held and "dealer" in held:
        house = *sorted(held["dealer"]), *sorted(held["flop"]), *held["turn"], *held["river"]
        yield "house" + "".join(house)
