"""What the ledger says that one operator's wallet did: each stake and each credit."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_schemas.errors import BadInput
from roundproof_schemas.events import BetPlaced
from roundproof_schemas.fields import utc_text

STAKE = "stake"


class Movement(NamedTuple):
    id: str
    player: str
    currency: str
    amount: Decimal
    kind: str
    """`stake`, or the instruction's kind."""
    pit: str
    round: str
    at: str
    is_open: bool
    withheld: Decimal = Decimal(0)
    """What an instruction states and does not pay."""


def movements_in(
    reader: PitReader,
    operator: str,
    decimals: dict[str, int],
    progress: Progress,
    *,
    in_minor_units: bool,
) -> Iterator[Movement]:
    """Stakes come from the bets themselves, as only they say when the wallet was debited.

    Bets that share a debit are not summed yet. `decimals` starts with the currencies outside the
    rules, and gains those of each rule set.
    """
    pit, open_rounds = reader.pit, set(reader.store.open_rounds(reader.pit))

    def in_book_units(minor: int, currency: str, round: str) -> Decimal:
        if in_minor_units:
            return Decimal(minor)
        if currency not in decimals:
            raise BadInput(
                f"Round {round} of pit {pit} refunded a bet in {currency}, which its rules "
                f"do not know; give that currency's decimals, as in --decimals {currency}=2."
            )
        return Decimal(minor).scaleb(-decimals[currency])

    for recorded in reader.events(progress=progress):
        entry = recorded.entry
        if entry.verdict == "accepted" and entry.type in ("bet_placed", "rules_published"):
            event = recorded.event
            if type(event) is BetPlaced and event.operator == operator:
                amount = in_book_units(-event.amount, event.currency, event.round)
                where = pit, event.round, utc_text(event.at), event.round in open_rounds
                yield Movement(event.debit, event.player, event.currency, amount, STAKE, *where)
            elif event.type == "rules_published":
                decimals.update(
                    (code, each.decimals) for code, each in event.rules.currencies.items()
                )
        elif recorded.results:
            at = utc_text(recorded.event.at)
            for paid in (each for each in recorded.instructions if each.operator == operator):
                player, currency, round = paid.player, paid.currency, paid.round
                amount = in_book_units(paid.amount, currency, round)
                withheld = in_book_units(paid.withheld or 0, currency, round)
                where = pit, round, at, False
                yield Movement(paid.id, player, currency, amount, paid.kind, *where, withheld)
                if paid.kind == "refund":  # A refused bet was debited, even if its refund is held.
                    if not paid.lines:
                        raise MisshapenEntry(pit, entry.seq, "its refund names no debit")
                    stake = in_book_units(-paid.staked, currency, round)
                    yield Movement(paid.lines[0].debit, player, currency, stake, STAKE, *where)
