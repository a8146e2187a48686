"""Each stake and each credit of an operator's statement, in the units of their book."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from roundproof_analysis.statements.lines import InstructionLine, Line, PitLine, StakeLine
from roundproof_schemas.errors import BadInput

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
    lines: Iterable[Line], decimals: dict[str, int], *, in_minor_units: bool
) -> Iterator[Movement]:
    """Bets that share a debit are not summed yet.

    `decimals` starts with the currencies outside the rules, and gains those of every pit.
    """
    pit, given, known = "", dict(decimals), dict(decimals)

    def in_book_units(minor: int, currency: str, round: str) -> Decimal:
        if in_minor_units:
            return Decimal(minor)
        if currency not in known:
            raise BadInput(
                f"Round {round} of pit {pit} refunded a bet in {currency}, which its rules "
                f"do not know; give that currency's decimals, as in --decimals {currency}=2."
            )
        return Decimal(minor).scaleb(-known[currency])

    for line in lines:
        if isinstance(line, StakeLine):
            amount = in_book_units(-line.amount, line.currency, line.round)
            where = pit, line.round, line.at, line.is_open
            yield Movement(line.debit, line.player, line.currency, amount, STAKE, *where)
        elif isinstance(line, InstructionLine):
            paid = line.instruction
            amount = in_book_units(paid.amount, paid.currency, paid.round)
            withheld = in_book_units(paid.withheld or 0, paid.currency, paid.round)
            where = pit, paid.round, paid.at, False
            yield Movement(paid.id, paid.player, paid.currency, amount, paid.kind, *where, withheld)
        elif isinstance(line, PitLine):
            pit, known = line.pit, dict(given)
        else:
            known |= line.decimals
            # Where pits disagree, the finest unit takes the least for noise.
            decimals |= {code: max(its, decimals.get(code, 0)) for code, its in known.items()}
