"""A deal that came straight off a new deck, however the deck was cut and the cards went round.

In the order of such a deck the board is a run, perhaps with a card burnt before the turn and the
river. A hand's two cards are one *stride* apart: 1 if hands are dealt in pairs, and otherwise the
number of hands, scanned or not. Every hand lies within a short *reach* of the board. So few deals
look like that in any order that counting them bounds the chance of a fair one doing so.
"""

from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from math import perm
from typing import NamedTuple

from roundproof_analysis.anomalies.shuffles.new_decks import NEW_DECKS, POSITIONS, flops
from roundproof_engine.round import Cards
from roundproof_schemas.events import STREETS
from roundproof_schemas.fields import DECK

MOST_HANDS = 10
"""Nine seats and the dealer."""
_NO_FLOP: Mapping[int, int | None] = dict.fromkeys(range(len(NEW_DECKS)))


class Layout(NamedTuple):
    """Where a deal's cards lay in one deck."""

    stride: int
    reach: int
    """From the board, or without one from the first seat's first card."""
    burns: tuple[int, ...]
    """The cards left out before the turn, and before the river."""


class Procedures(NamedTuple):
    """Ways of dealing. The fewer deals they allow, the more one such deal proves."""

    share: float
    """Of the risk of a false positive."""
    most_stride: int
    laps: int
    """How often the deal may go round the table between a hand and the board."""
    burns: tuple[tuple[int, int], ...]

    def furthest(self, stride: int) -> int:
        """Besides other seats' cards, the dealer's two and a burnt card may lie in between."""
        return 2 * MOST_HANDS if stride == 1 else min(self.laps * stride + 3, 2 * MOST_HANDS)

    def allow(self, layout: Layout) -> bool:
        return (
            0 < layout.stride <= self.most_stride
            and layout.reach <= self.furthest(layout.stride)
            and any(each[: len(layout.burns)] == layout.burns for each in self.burns)
        )


USUAL = Procedures(0.8, MOST_HANDS, laps=1, burns=((0, 0), (1, 1)))
RARE = Procedures(0.2, MOST_HANDS + 1, laps=2, burns=((0, 0), (0, 1), (1, 0), (1, 1)))
"""Such as a card burnt between the laps, or the dealer's pair dealt first."""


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
    decks = flops().get(frozenset(cards["flop"]), {}) if "flop" in cards else _NO_FLOP
    seats = [hole for place, hole in cards.items() if isinstance(place, int)]
    layouts = {
        deck: layout
        for deck, flop_at in (decks.items() if seats else ())
        if (layout := _layout(POSITIONS[deck], flop_at, seats, cards)) and RARE.allow(layout)
    }
    if not layouts:
        return None
    board = sum(len(cards.get(street, ())) for street in STREETS)
    chance = min(
        _chance(ways, max(each.stride, each.reach), len(seats), "dealer" in cards, board)
        for each in set(layouts.values())
        for ways in (USUAL, RARE)
        if ways.allow(each)
    )
    return StraightDeal(chance, {deck: each.stride for deck, each in layouts.items()}, len(seats))


def _layout(
    position: Mapping[str, int], flop_at: int | None, seats: list[tuple[str, ...]], cards: Cards
) -> Layout | None:
    holes = [*seats, cards["dealer"]] if "dealer" in cards else seats
    hands = [_hand(position[one], position[other]) for one, other in holes]
    first, stride = hands[0]
    if any(each != stride for _, each in hands[: len(seats)]):
        return None
    if hands[-1][1] not in (stride, 1):  # The dealer may take two cards at once.
        return None
    if flop_at is None:
        return Layout(stride, max(min(_ahead(first, at), _ahead(at, first)) for at, _ in hands), ())
    later = [*cards.get("turn", ()), *cards.get("river", ())]
    board = [flop_at + 2, *[position[card] for card in later]]
    reach = max(min(_ahead(at + gap, flop_at), _ahead(board[-1], at)) for at, gap in hands)
    return Layout(stride, reach, tuple(_ahead(*step) - 1 for step in pairwise(board)))


def _hand(one: int, other: int) -> tuple[int, int]:
    """Where its first card lies, and its stride. Events may give the two cards in either order."""
    forward, back = _ahead(one, other), _ahead(other, one)
    return (one, forward) if forward < back else (other, back)


def _ahead(start: int, end: int) -> int:
    return (end - start) % len(DECK)


@cache
def _chance(ways: Procedures, limit: int, seats: int, has_dealer: bool, board: int) -> float:
    """Counts every deal whose stride and reach are within `limit`, and many that cannot be."""
    hands = seats + has_dealer
    placed = hands if board else hands - 1
    layouts = sum(
        (2 * min(limit, ways.furthest(stride))) ** placed * (2 if has_dealer and stride > 1 else 1)
        for stride in range(1, min(limit, ways.most_stride) + 1)
    )
    burns = len(ways.burns) if board > 3 else 1
    orders_within_places = 2**hands * (6 if board else 1)
    deals: int = len(NEW_DECKS) * len(DECK) * layouts * burns * orders_within_places
    return deals / perm(len(DECK), 2 * hands + board) / ways.share
