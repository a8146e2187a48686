"""The orders in which makers pack a deck."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import permutations, product

from roundproof_schemas.fields import RANKS, SUITS

_UP, _DOWN = 1, -1
_SUIT_DIRECTIONS = (
    (_UP,) * 4,
    (_DOWN,) * 4,
    *[(first, second, -first, -second) for first, second in product((_UP, _DOWN), repeat=2)],
)
"""All suits run one way, or the ranks turn round in the middle of the deck."""


def _new_decks() -> Iterator[list[str]]:
    """One for each ring of cards, since a cut only turns the ring. Each comes reversed too."""
    for suits in permutations(SUITS):
        for way in (_UP, _DOWN):
            yield [rank + suit for rank in RANKS[::way] for suit in suits]
        if suits[0] == SUITS[0]:
            for ranks, ways in product((RANKS, RANKS[-1] + RANKS[:-1]), _SUIT_DIRECTIONS):
                runs = zip(suits, ways, strict=True)
                yield [rank + suit for suit, way in runs for rank in ranks[::way]]


NEW_DECKS = tuple(_new_decks())
POSITIONS = [{card: at for at, card in enumerate(deck)} for deck in NEW_DECKS]


@cache
def flops() -> Mapping[frozenset[str], Mapping[int, int]]:
    """Where each new deck has these three cards together. Most fair deals need no other look."""
    found: defaultdict[frozenset[str], dict[int, int]] = defaultdict(dict)
    for number, deck in enumerate(NEW_DECKS):
        ring = deck * 2
        for at in range(len(deck)):
            found[frozenset(ring[at : at + 3])][number] = at
    return found
