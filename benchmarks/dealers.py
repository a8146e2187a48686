"""Ways to take a round's cards off a deck, and decks that nobody shuffles."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random
from typing import Literal, NamedTuple

from roundproof_schemas.fields import DECK, RANKS, SUITS

Shuffle = Callable[[Random, int], list[str]]
"""Gives that many cards."""
Gathering = Literal["as dealt", "hand by hand", "hands in any order", "in any order"]


class Dealt(NamedTuple):
    seats: list[list[str]]
    dealer: list[str]
    board: list[str]
    burnt: list[str]

    def shown(self, size: int) -> list[str]:
        """What the scanner reports: the first seats, the board, and then the dealer."""
        holes = [card for hole in self.seats for card in hole]
        return [*holes[: size - 7], *self.board, *self.dealer]


@dataclass(frozen=True)
class Dealing:
    in_pairs: bool = False
    """Otherwise one card to each hand, twice round the table."""
    burns: bool = True
    unscanned_seats: int = 0
    """They have no player. They get cards, which no event reports."""

    def deal(self, deck: list[str], size: int) -> Dealt:
        hands, top = (size - 5) // 2 + self.unscanned_seats, iter(deck)
        if self.in_pairs:
            holes = [_take(top, 2) for _ in range(hands)]
        else:
            holes = [list(hole) for hole in zip(_take(top, hands), _take(top, hands), strict=True)]
        board, burnt = [], []
        for street in (3, 1, 1):
            burnt += _take(top, self.burns)
            board += _take(top, street)
        return Dealt(holes[:-1], holes[-1], board, burnt)


@dataclass(frozen=True)
class NewDecks:
    """Every round comes from a deck in this order, cut anywhere."""

    dealing: Dealing = Dealing()
    order: Sequence[str] = tuple(rank + suit for suit in SUITS for rank in RANKS)

    def __call__(self, random: Random, size: int) -> list[str]:
        return self.dealing.deal(_cut(random, self.order), size).shown(size)


@dataclass
class NeverShuffled:
    """One deck, in a random order at first. After each round it is only gathered and cut."""

    dealing: Dealing = Dealing()
    gathering: Gathering = "hand by hand"
    goes_under: bool = True
    is_cut: bool = True
    deck: list[str] | None = None

    def __call__(self, random: Random, size: int) -> list[str]:
        deck = self.deck or random.sample(DECK, len(DECK))
        dealt = self.dealing.deal(deck, size)
        pile = self._gathered(random, dealt, deck)
        rest = deck[len(pile) :]
        deck = rest + pile if self.goes_under else pile + rest
        self.deck = _cut(random, deck) if self.is_cut else deck
        return dealt.shown(size)

    def _gathered(self, random: Random, dealt: Dealt, deck: list[str]) -> list[str]:
        packets = [*dealt.seats, dealt.dealer, dealt.board, dealt.burnt]
        if self.gathering == "hands in any order":
            random.shuffle(packets)
        pile = [card for packet in packets for card in packet]
        if self.gathering == "in any order":
            random.shuffle(pile)
        return deck[: len(pile)] if self.gathering == "as dealt" else pile


def in_turn(*shuffles: Shuffle) -> Shuffle:
    turns = cycle(shuffles)
    return lambda random, size: next(turns)(random, size)


def _cut(random: Random, deck: Sequence[str]) -> list[str]:
    at = random.randrange(len(deck))
    return [*deck[at:], *deck[:at]]


def _take(top: Iterator[str], count: int) -> list[str]:
    return list(islice(top, count))
