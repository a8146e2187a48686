"""Every kind of alarm, worst first, and what ends each."""

from datetime import timedelta
from typing import Literal, NamedTuple

Severity = Literal["ledger", "cards", "money", "review"]


class Policy(NamedTuple):
    severity: Severity
    grouped_by: tuple[str, ...] = ()
    """The details that, with the pit, tell one alarm of this kind from another."""
    is_ended_by_voids: bool = False
    lapses_after_days: int | None = None
    """Of play without a new sign. The console is read-only, so nobody can dismiss an alarm."""

    @property
    def lapse(self) -> timedelta:
        return timedelta(self.lapses_after_days) if self.lapses_after_days else timedelta.max


STUCK = "round_left_open"
POLICIES = {
    "entry_damaged": Policy("ledger"),
    "ledger_unreadable": Policy("ledger"),
    "watch_failed": Policy("ledger"),
    "ledger_replaced": Policy("ledger"),
    "card_missing": Policy("cards", ("table", "deck"), True, 30),
    "card_too_often": Policy("cards", ("table", "deck"), True, 30),
    "factory_order": Policy("cards", ("table",), True, 30),
    "cards_carried_over": Policy("cards", ("table",), True, 30),
    "deal_repeated": Policy("cards", ("table",), True, 30),
    # A void would give back a stake that was never taken.
    "debit_reused": Policy("money", ("operator",), False, 30),
    "jackpot_wins": Policy("money", ("table",), True, 30),
    "side_bet_return": Policy("money", ("table", "bet"), True, 30),
    STUCK: Policy("money", (), True),
    # Voids are what these count, or how staff deal with them. The cause stays.
    "many_amendments": Policy("review", ("approver",), False, 7),
    "mis_scans": Policy("review", ("table",), False, 1),
    "late_bets": Policy("review", ("table",), False, 1),
}
