"""A deal that came straight off a new deck, however the deck was cut and the cards went round.

In the order of such a deck the board is a run, perhaps with a card burnt before the turn and the
river. A hand's two cards are one *stride* apart: 1 if hands are dealt in pairs, and otherwise the
number of hands, scanned or not. Every hand lies within a short *reach* of the board. So few deals
look like that in any order that counting them bounds the chance of a fair one doing so.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise, permutations, product
from math import perm
from typing import NamedTuple

from roundproof_engine.round import Cards
from roundproof_schemas.fields import DECK, RANKS, SUITS

MOST_HANDS = 10
"""Nine seats and the dealer."""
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
_POSITIONS = [{card: at for at, card in enumerate(deck)} for deck in NEW_DECKS]
_NO_FLOP: Mapping[int, int | None] = dict.fromkeys(range(len(NEW_DECKS)))


class StraightDeal(NamedTuple):
    chance: float
    """At most that of a fair deal being as straight."""
    strides: Mapping[int, int]
    """By the number of each new deck that could have given it."""
    seats: int

    def is_dealt_like(self, other: "StraightDeal") -> bool:
        """Round the table, one more player may make the stride one longer."""
        return any(
            stride - other.strides[deck] in (0, self.seats - other.seats)
            for deck, stride in self.strides.items()
            if deck in other.strides
        )


def straight_deal(cards: Cards) -> StraightDeal | None:
    decks = _flops().get(frozenset(cards["flop"]), {}) if "flop" in cards else _NO_FLOP
    seats = [hole for place, hole in cards.items() if isinstance(place, int)]
    if not (decks and seats):
        return None
    fits = {
        deck: fit
        for deck, flop_at in decks.items()
        if (fit := _fit(_POSITIONS[deck], flop_at, seats, cards))
    }
    if not fits:
        return None
    board = sum(len(cards.get(street, ())) for street in ("flop", "turn", "river"))
    chance = _chance(min(map(max, fits.values())), len(seats), "dealer" in cards, board)
    return StraightDeal(chance, {deck: stride for deck, (stride, _) in fits.items()}, len(seats))


@cache
def _flops() -> Mapping[frozenset[str], Mapping[int, int | None]]:
    """Where each new deck has these three cards together. Most fair deals need no other look."""
    flops: defaultdict[frozenset[str], dict[int, int | None]] = defaultdict(dict)
    for number, deck in enumerate(NEW_DECKS):
        ring = deck * 2
        for at in range(len(deck)):
            flops[frozenset(ring[at : at + 3])][number] = at
    return flops


def _fit(
    position: Mapping[str, int], flop_at: int | None, seats: Sequence[Sequence[str]], cards: Cards
) -> tuple[int, int] | None:
    """The stride and the reach. Without a board, the reach is from the first seat's first card."""
    holes = [*seats, cards["dealer"]] if "dealer" in cards else seats
    hands = [_hand(position[one], position[other]) for one, other in holes]
    first, stride = hands[0]
    if not 0 < stride <= MOST_HANDS or any(each != stride for _, each in hands[: len(seats)]):
        return None
    if hands[-1][1] not in (stride, 1):  # The dealer may take two cards at once.
        return None
    if flop_at is None:
        reach = max(min(_ahead(first, at), _ahead(at, first)) for at, _ in hands)
    else:
        later = [*cards.get("turn", ()), *cards.get("river", ())]
        board = [flop_at + 2, *[position[card] for card in later]]
        if {_ahead(*step) for step in pairwise(board)} not in (set(), {1}, {2}):
            return None
        reach = max(min(_ahead(at + gap, flop_at), _ahead(board[-1], at)) for at, gap in hands)
    return (stride, reach) if reach <= _furthest(stride) else None


def _hand(one: int, other: int) -> tuple[int, int]:
    """Where its first card lies, and its stride. Events may give the two cards in either order."""
    forward, back = _ahead(one, other), _ahead(other, one)
    return (one, forward) if forward < back else (other, back)


def _ahead(start: int, end: int) -> int:
    return (end - start) % len(DECK)


def _furthest(stride: int) -> int:
    """Between a hand and the board lie at most the other hands, the dealer's and a burnt card."""
    return 2 * MOST_HANDS if stride == 1 else stride + 3


@cache
def _chance(limit: int, seats: int, has_dealer: bool, board: int) -> float:
    """Counts every deal whose stride and reach are within `limit`, and many that cannot be."""
    hands = seats + has_dealer
    placed = hands if board else hands - 1
    layouts = sum(
        (2 * min(limit, _furthest(stride))) ** placed * (2 if has_dealer and stride > 1 else 1)
        for stride in range(1, min(limit, MOST_HANDS) + 1)
    )
    burns = 2 if board > 3 else 1
    orders_within_places = 2**hands * (6 if board else 1)
    deals: int = len(NEW_DECKS) * len(DECK) * layouts * burns * orders_within_places
    return deals / perm(len(DECK), 2 * hands + board)
