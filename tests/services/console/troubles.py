"""Nights on which something is wrong."""

from benchmarks.alarms import lacking_a_card, only_cut, with_a_card_twice
from benchmarks.dealers import Dealing, NeverShuffled
from tests.analysis.anomalies.nights import Night, starting_with
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.forgery import execute

APPROVAL = "--case", "c-1", "--reason", "seen", "--requested-by", "kim", "--approved-by", "lee"


class SettledNight(Night):
    def __init__(self, folder):
        self._folder, self._settled = folder, 0
        super().__init__()

    def settle(self):
        """Whatever has been played since the last time."""
        new, self._settled = self.events[self._settled :], len(self.events)
        self.ledger = settled(self._folder, new)
        return self.ledger

    def short_deck(self, count=40):
        """The two of clubs is missing."""
        return self.play_rounds(count, lacking_a_card)

    def leave_open(self, *round_ids):
        for round_id in round_ids:
            self.open(round_id, table="T9")
            self.ante()
        self.skipped_minutes += 11
        self.play_rounds(1, table="T8")

    def every_kind_of_trouble(self):
        self.short_deck()
        self.play_rounds(3, only_cut, table="T2", deck="D2")
        self.play_rounds(2, starting_with(*["9h", "2d", "Ks", "4c", "Jd", "7s", "5h"]), table="T3")
        self.play_rounds(350, with_a_card_twice, table="T4")
        self.play_rounds(12, starting_with("Ah", "Ad"), seats=1, sides=["bonus"], table="T5")
        royal = starting_with("As", "Ks", "Qs", "Js", "Ts")
        self.play_rounds(4, royal, seats=1, sides=["progressive"], table="T7")
        self.play_rounds(10, NeverShuffled(Dealing(True, False)), table="T10")
        for _ in range(4):
            self.next_round(table="T6")
            self.ante(debit="<b>")
            self.close_betting()
            self.deal(1, "Ah Ad")
            self.deal("dealer", "Ah Kd")
            for late in range(4):
                self.ante(f"p{late}", 2)
            self.void()
        for _ in range(10):
            self.adjust_jackpot(meter=1)
        self.leave_open("s1", "s2")

    def void_listed(self, *rounds):
        run("void", *rounds, "--ledger", self.ledger, *APPROVAL, "--yes")

    def edit_bet(self, round_id, old, new):
        """Changes the amount of the round's first bet, and leaves its hash as it was."""
        execute(
            self.ledger,
            "UPDATE entries SET entry = replace(entry, ?, ?) WHERE seq = (SELECT min(seq) "
            "FROM entries WHERE instr(entry, ?) AND instr(entry, 'bet_placed'))",
            *(f": {old}", f": {new}", f'"round":"{round_id}"'),
        )
