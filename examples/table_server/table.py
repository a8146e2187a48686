"""A round, from its opening to its results. Each step follows from the view and the journal alone,
so a round is resumed by playing it.
"""

import time
import uuid

from betting import Betting, account_of
from cards import Cards
from display import alarm, show_results, show_ticker, tell
from journal import Journal, Round
from outbox import Outbox, draft

from roundproof import LivePit, SigningKey, sign_close
from roundproof.models import RoundView

FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30


class Table:
    def __init__(
        self,
        pit: LivePit,
        journal: Journal,
        outbox: Outbox,
        betting: Betting,
        cards: Cards,
        key: SigningKey | None,
    ) -> None:
        self._pit, self._journal, self._outbox = pit, journal, outbox
        self._betting, self._cards, self._key = betting, cards, key
        self._pause = FIRST_PAUSE_SECONDS
        self._last_window: tuple[str, str | None] | None = None
        self._last_alarm = ""

    def resume(self, round: Round) -> None:
        tell(f"Resuming round {round.id}")
        self._outbox.recover(round)
        self._play(round)

    def play_a_round(self, table: str) -> None:
        while (pit := self._pit.view()).rules is None:
            self._wait_for_officers(pit.as_of, f"Pit {pit.pit} has no rules.")
        show_ticker(pit)
        round = Round(str(uuid.uuid4()), pit.pit, table)
        self._journal.begin(round)
        tell(f"Opening round {round.id}")
        self._play(round)

    def _play(self, round: Round) -> None:
        exists = False
        while (view := self._pit.round(round.id)) or not exists:
            if view is None or view.status == "unopened":
                opening = draft(round, "round_opened", table=round.table)
                exists = self._send(round, opening) == "round_exists"
            elif view.status == "open":
                exists = True
                self._step(round, view)
            else:
                self._report_strangers(round, view)
                show_results(view)
                break
        else:  # An open round is always within reach.
            tell(f"Round {round.id} has ended, too long ago for Kafka to show it")
        self._journal.end(round)

    def _step(self, round: Round, view: RoundView) -> None:
        place = self._cards.next_place(round, view)
        is_time_to_bet = view.window == "betting" or (place and place.to == view.window)
        if disputed := self._cards.disputed(round, view):  # Nobody must stake on a false card.
            seen = ", ".join(f"{' '.join(cards)} at {at}" for at, cards in disputed.items())
            self._wait_for_amendment(view, f"the table sees {seen}")
        elif is_time_to_bet and self._last_window != (round.id, view.window):
            self._last_window = round.id, view.window
            self._betting.hold_window(round, view)
        elif view.window == "betting":
            self._send(round, draft(round, "betting_closed"))
        elif place:
            self._send(round, draft(round, "cards_dealt", **self._cards.deal(round, place)))
        elif view.seen_twice:
            self._wait_for_amendment(view, f"it has {' and '.join(view.seen_twice)} twice")
        else:
            self._send(round, self._close(round))

    def _close(self, round: Round) -> bytes:
        close, origin = draft(round, "round_closed"), self._pit.view().origin
        if self._key is None or origin is None:
            return close
        return sign_close(close, self._key, origin=origin, deals=self._cards.deals(round))

    def _send(self, round: Round, event: bytes) -> str | None:
        """Gives any refusal. The next step then tries again under a new id, if there is need."""
        entry = self._outbox.send(round, event)
        if entry.code is None:
            self._pause = FIRST_PAUSE_SECONDS
            return None
        alarm(f"An event of round {round.id} was refused: {entry.reason or entry.code}.")
        time.sleep(self._pause)
        self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)
        return entry.code

    def _wait_for_amendment(self, view: RoundView, why: str) -> None:
        self._wait_for_officers(view.as_of, f"Correct or void round {view.round}: {why}.")

    def _wait_for_officers(self, as_of: int, why: str) -> None:
        if why != self._last_alarm:
            alarm(why)
        self._last_alarm = why
        self._pit.wait(as_of, LONGEST_PAUSE_SECONDS)

    def _report_strangers(self, round: Round, view: RoundView) -> None:
        """A wallet that checks its debits will reject these players' instructions."""
        debits = self._outbox.debits(round)
        for player in view.players:
            for bet in player.bets:
                if (account_of(player), bet.bet, bet.debit) not in debits:
                    whose = f"{player.player!r} of {player.operator!r}"
                    alarm(f"In round {round.id}, the {bet.bet} bet of {whose} was never debited.")
