"""The table's own cards, beside the ledger's, which anyone may have published."""

from journal import Journal, Place, Round
from seams import Scanner

from roundproof.models import RoundView

DEALING_ORDER = ["seat", "flop", "turn", "river", "dealer"]
"""The dealer's come last, because whoever reads the topic sees them."""


class Cards:
    def __init__(self, journal: Journal, scanner: Scanner) -> None:
        self._journal, self._scanner = journal, scanner

    def next_place(self, round: Round, view: RoundView) -> Place | None:
        """One that the round needs, or that only one of the table and the ledger has."""
        places = {Place(each.to, each.seat) for each in view.to_deal}
        places |= self._journal.cards(round).keys() ^ _in_the_ledger(view).keys()
        return min(places, key=lambda at: (DEALING_ORDER.index(at.to), at.seat), default=None)

    def deal(self, round: Round, place: Place) -> dict[str, object]:
        """Cards that were seen before a crash are not dealt again."""
        cards = self._journal.cards(round).get(place) or self._scan(round, place)
        return place._asdict() | {"cards": cards}

    def deals(self, round: Round) -> list[dict[str, object]]:
        return [self.deal(round, place) for place in self._journal.cards(round)]

    def disputed(self, round: Round, view: RoundView) -> dict[Place, list[str]]:
        """The table's cards, where the ledger has others.

        Officers may have corrected a mis-scan. The table takes nobody's word, but looks again.
        """
        ours, disputed = self._journal.cards(round), {}
        for place, theirs in _in_the_ledger(view).items():
            if place in ours and sorted(ours[place]) != sorted(theirs):
                seen = self._scan(round, place)
                if sorted(seen) != sorted(theirs):
                    disputed[place] = seen
        return disputed

    def _scan(self, round: Round, place: Place) -> list[str]:
        cards = self._scanner.read(round.id, place)
        self._journal.keep_cards(round, place, cards)
        return cards


def _in_the_ledger(view: RoundView) -> dict[Place, list[str]]:
    return {Place(each.to, each.seat): each.cards for each in view.cards}
