"""What can be said of an event."""

from typing import Literal

Verdict = Literal["accepted", "duplicate", "refused"]

Code = Literal[
    "malformed",
    "not_authorised",
    "id_conflict",
    "debit_reused",
    "needs_second_person",
    "no_rules",
    "currency_changed",
    "jackpot_out_of_range",
    "round_exists",
    "unknown_table",
    "unknown_round",
    "round_voided",
    "round_closed",
    "no_ante",
    "already_dealt",
    "too_early",
    "too_late",
    "player_folded",
    "already_placed",
    "not_allowed",
    "unknown_operator",
    "not_held",
    "bad_seat",
    "seat_taken",
    "round_full",
    "bad_currency",
    "bad_amount",
    "not_dealt",
    "cards_missing",
    "cards_differ",
    "duplicate_card",
]
"""Why an event was refused. Where several apply, the first in this list is given."""
