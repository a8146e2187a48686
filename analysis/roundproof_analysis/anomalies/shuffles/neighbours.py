"""Cards that are neighbours in a new deck. This finds a deck that is only close to that order."""

from collections import Counter
from functools import cache
from itertools import pairwise, product
from math import comb, prod

from roundproof_schemas.fields import DECK, RANKS, SUITS


class Neighbours:
    """A new deck's order, as rings: so a cut, a reversal or a low ace makes no difference."""

    def __init__(self, rings: list[list[str]]) -> None:
        self._shape = len(rings), len(rings[0])
        self._next = {card: then for ring in rings for card, then in pairwise([*ring, ring[0]])}

    def chance(self, cards: list[str]) -> tuple[float, int]:
        """At most the chance of so much order in a fair deal; and how many neighbours it holds.

        Neighbours anywhere in the round show a deck that was dealt round the table, or with burnt
        cards. Neighbours one straight after the other show a short run in a shuffled deck.
        """
        follower = self._next
        held = len(set(cards).intersection([follower[card] for card in cards]))
        in_turn = sum([follower[a] == b or follower[b] == a for a, b in pairwise(cards)])
        chances = _chance_held(*self._shape, len(cards), held), _chance_in_turn(len(cards), in_turn)
        return len(chances) * min(chances), held


ORDERS = (
    Neighbours([[rank + suit for rank in RANKS] for suit in SUITS]),
    Neighbours([list(DECK)]),
)


def closeness(cards: list[str]) -> tuple[float, int]:
    """At most the chance that a fair deal is so close to either order; and its neighbours there."""
    least, pairs = min([order.chance(cards) for order in ORDERS])
    return len(ORDERS) * least, pairs


@cache
def _chance_in_turn(cards: int, pairs: int) -> float:
    """A bound: any of the places, where a card has at most two neighbours among those left."""
    return comb(cards - 1, pairs) * prod(2 / (len(DECK) - 1 - 2 * done) for done in range(pairs))


@cache
def _chance_held(rings: int, length: int, cards: int, pairs: int) -> float:
    ways = _ways(rings, length)
    return sum(ways[cards, more] for more in range(pairs, cards + 1)) / comb(len(DECK), cards)


@cache
def _ways(rings: int, length: int) -> Counter[tuple[int, int]]:
    """The number of sets of cards, by their size and their pairs of neighbours."""
    ways = Counter({(0, 0): 1, (length, length): 1})
    for size in range(1, length):
        for runs in range(1, size + 1):
            splits = comb(size - 1, runs - 1) * comb(length - size - 1, runs - 1)
            ways[size, size - runs] = length * splits // runs
    if rings == 1:
        return +ways
    joined: Counter[tuple[int, int]] = Counter()
    for (one, count), (rest, times) in product(ways.items(), _ways(rings - 1, length).items()):
        joined[one[0] + rest[0], one[1] + rest[1]] += count * times
    return +joined
