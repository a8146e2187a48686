"""How much likelier a deal's cards are if the deck was only gathered and cut than if shuffled.

Cards that were dealt together are gathered together, in whatever order, and a cut only turns the
deck round. So a later deal takes a run of them or none at all, where a fair deal takes its share.

The latest deal splits the deck in two, the deal before splits each part again, and so on. At each
split an imaginary gambler bets, at fair odds, that a card comes from the side that this deal's
other cards came from. The stakes are those of Polya's urn, in which the order of the cards makes
no difference. So in fair play the gambler's money averages at most 1, wherever a round stops.
"""

from collections.abc import Iterable
from functools import lru_cache
from math import perm, prod

from roundproof_schemas.fields import DECK

CardSet = int
"""A bit for each card."""

REMEMBERED_DEALS = 8
SMALLEST_SPLIT = 12
"""A smaller part runs out of cards too soon to be worth a bet."""
URN_WEIGHT = 3
"""The first card from a side counts for as much as a third of all that was known before."""
KEPT_BACK = 0.1
"""At each split, so that one bad guess cannot cost more than nine tenths of the money."""

_BITS = {card: 1 << number for number, card in enumerate(DECK)}
_WHOLE_DECK = sum(_BITS.values())


def card_set(cards: Iterable[str]) -> CardSet:
    """Of cards that all differ."""
    return sum([_BITS[card] for card in cards])


def carry_over_ratio(deal: CardSet, earlier: list[CardSet], part: CardSet = _WHOLE_DECK) -> float:
    """`earlier` has the latest deal first."""
    size, drawn = part.bit_count(), (part & deal).bit_count()
    if not earlier or not drawn or size < SMALLEST_SPLIT:
        return 1
    side, older = part & earlier[0], earlier[1:]
    if side in (0, part):
        return carry_over_ratio(deal, older, part)
    won = _winnings(size, side.bit_count(), drawn, (side & deal).bit_count())
    won *= carry_over_ratio(deal, older, side) * carry_over_ratio(deal, older, part ^ side)
    return KEPT_BACK + (1 - KEPT_BACK) * won


@lru_cache(maxsize=50_000)
def _winnings(size: int, side: int, drawn: int, from_side: int) -> float:
    """The chance that the cards fall to the two sides like this: by the urn, over the fair one."""
    weight, from_rest = URN_WEIGHT * side / size, drawn - from_side
    urn = _rising(weight, from_side) * _rising(URN_WEIGHT - weight, from_rest)
    fair = perm(side, from_side) * perm(size - side, from_rest) / perm(size, drawn)
    return urn / _rising(URN_WEIGHT, drawn) / fair


def _rising(start: float, count: int) -> float:
    return prod(start + step for step in range(count))
