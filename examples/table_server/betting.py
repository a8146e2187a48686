"""One window of bets. The view says who may stake what, and the table only keeps the time."""

import time
from collections.abc import Iterator

from book import Account
from display import tell
from journal import Round
from outbox import Outbox, draft
from seams import Players, Wish

from roundproof import LivePit
from roundproof.models import Choice, PlayerView, RoundView


class Betting:
    def __init__(self, pit: LivePit, outbox: Outbox, players: Players, seconds: float) -> None:
        self._pit, self._outbox, self._players, self._seconds = pit, outbox, players, seconds

    def hold_window(self, round: Round, view: RoundView) -> None:
        """Silence needs no event: the next card folds or checks whoever has not chosen."""
        window, deadline = view.window, time.monotonic() + self._seconds
        if window == "betting":
            self._players.invite(view)
        else:
            for _, player in self._choosing(round, view):
                self._players.ask(view, player)
        while view.window == window and (window == "betting" or any(self._choosing(round, view))):
            seconds = deadline - time.monotonic()
            if seconds <= 0 or (wish := self._players.listen(seconds)) is None:
                return
            if wish.round == round.id:
                self._grant(round, view, wish)
                view = self._pit.round(round.id) or view

    def _choosing(self, round: Round, view: RoundView) -> Iterator[tuple[Account, PlayerView]]:
        """Only those whose ante this table took. A stranger's ante must not cost anyone more."""
        debits = self._outbox.debits(round)
        for player in view.players:
            account = account_of(player)
            if player.choices and (account, "ante", player.bets[0].debit) in debits:
                yield account, player

    def _grant(self, round: Round, view: RoundView, wish: Wish) -> None:
        """A wish that the view does not allow, such as a second click, costs no debit."""
        player = dict(self._choosing(round, view)).get(wish.account)
        for choice in player.choices if player else _ante_for(wish.account, view):
            is_within_limits = wish.stake is None or choice.min <= wish.stake <= choice.max
            if choice.bet == wish.bet and is_within_limits:
                self._stake(round, wish, choice)

    def _stake(self, round: Round, wish: Wish, choice: Choice) -> None:
        action: str | None = choice.otherwise
        if wish.stake is not None:
            entry = self._outbox.bet(round, wish.account, wish.bet, wish.stake, wish.seat)
            if problem := entry.code if entry else "no_funds":
                tell(f"{wish.account.player}'s {wish.bet} bet was not taken: {problem}")
            action = "no_funds" if action and not entry else None
        if action:
            who = {"operator": wish.account.operator, "player": wish.account.player}
            decision = draft(round, "decision_made", bet=wish.bet, action=action, **who)
            self._outbox.send(round, decision)


def account_of(player: PlayerView) -> Account:
    return Account(player.operator, player.player, player.currency or "")


def _ante_for(account: Account, view: RoundView) -> list[Choice]:
    stakes = view.stakes.get(account.currency)
    is_in = any(account_of(each) == account and each.bets for each in view.players)
    if stakes is None or is_in or view.window != "betting":
        return []
    return [Choice(bet="ante", min=stakes.ante_min, max=stakes.ante_max, otherwise=None)]
