"""Seeded players and cards, so that the server runs without a studio. The deck is no secret."""

import time
from collections import deque
from random import Random

from book import Account, Book
from journal import Place
from seams import Wish

from roundproof.models import PlayerView, RoundView

BANKROLLS = {
    Account("acme", "ann", "USD"): 1_000_000,
    Account("acme", "bo", "EUR"): 1_000_000,
    Account("acme", "cy", "USD"): 1_000_000,
    Account("acme", "di", "USD"): 250,
}
"""Di soon has no funds."""
IMPOSSIBLE_SEAT, IMPOSSIBLE_STAKE = 10**13, 10**30
DECK = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]
IN_THE_DECK = {
    "flop": slice(0, 3),
    "turn": slice(3, 4),
    "river": slice(4, 5),
    "dealer": slice(5, 7),
}


class SeededPlayers:
    """They bet, decline and fall silent at random. Now and then a screen sends nonsense."""

    def __init__(self, seed: int, wallet: Book) -> None:
        self._random = Random(seed)
        self._wishes: deque[Wish] = deque()
        for account, amount in BANKROLLS.items():
            wallet.deposit(f"bankroll-{account.player}", account, amount)  # Once, by its id.

    def invite(self, view: RoundView) -> None:
        for seat, account in enumerate(BANKROLLS, 1):
            if (stakes := view.stakes.get(account.currency)) is None:
                continue
            ante = Wish(view.round, account, "ante", stakes.ante_min, seat)
            if self._random.random() < 0.15:
                self._wishes.append(ante._replace(stake=IMPOSSIBLE_STAKE))
                ante = ante._replace(seat=IMPOSSIBLE_SEAT)
            self._wishes.append(ante)
            for bet, stake in ("bonus", stakes.bonus_min), ("progressive", stakes.progressive):
                if self._random.random() < 0.5:
                    self._wishes.append(Wish(view.round, account, bet, stake))

    def ask(self, view: RoundView, player: PlayerView) -> None:
        account = Account(player.operator, player.player, player.currency or "")
        for choice in player.choices:
            if (mood := self._random.random()) > 0.1:
                stake = choice.min if mood > 0.3 else None
                self._wishes.append(Wish(view.round, account, choice.bet, stake))

    def listen(self, seconds: float) -> Wish | None:
        if self._wishes:
            return self._wishes.popleft()
        time.sleep(seconds)
        return None


class SeededScanner:
    """The round's id is the seed, so its cards stay where they lie when the server restarts."""

    def read(self, round: str, place: Place) -> list[str]:
        deck = Random(round).sample(DECK, len(DECK))
        return deck[5 + 2 * place.seat :][:2] if place.seat else deck[IN_THE_DECK[place.to]]
