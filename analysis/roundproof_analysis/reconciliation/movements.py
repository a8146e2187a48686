"""Each stake and each credit of an operator's statement, in the units of their book."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from roundproof_analysis.statements.lines import InstructionLine, Line, PitLine, StakeLine
from roundproof_schemas.errors import BadInput

STAKE = "stake"
PlacedLine = tuple[int, Line]
"""The numbers put lines in the ledger's order, in whichever order they were found."""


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
    lines: Iterable[PlacedLine],
    given: Mapping[str, int],
    decimals: dict[str, int],
    *,
    in_minor_units: bool,
) -> Iterator[tuple[int, Movement]]:
    """Each after its line's place. Bets that share a debit are not summed yet.

    `given` has the decimals of currencies outside the rules, and `decimals` gains every pit's.
    """
    pit, known = "", dict(given)

    def in_book_units(minor: int, currency: str, round: str) -> Decimal:
        if in_minor_units:
            return Decimal(minor)
        if currency not in known:
            raise BadInput(
                f"Round {round} of pit {pit} refunded a bet in {currency}, which its rules "
                f"do not know; give that currency's decimals, as in --decimals {currency}=2."
            )
        return Decimal(minor).scaleb(-known[currency])

    for place, line in lines:
        if isinstance(line, StakeLine):
            amount = in_book_units(-line.amount, line.currency, line.round)
            where = pit, line.round, line.at, line.is_open
            yield place, Movement(line.debit, line.player, line.currency, amount, STAKE, *where)
        elif isinstance(line, InstructionLine):
            paid = line.instruction
            amount = in_book_units(paid.amount, paid.currency, paid.round)
            withheld = in_book_units(paid.withheld or 0, paid.currency, paid.round)
            rest = paid.kind, pit, paid.round, paid.at, False, withheld
            yield place, Movement(paid.id, paid.player, paid.currency, amount, *rest)
        elif isinstance(line, PitLine):
            pit, known = line.pit, dict(given)
        else:
            known |= line.decimals
            # Where pits disagree, the finest unit takes the least for noise.
            decimals |= {code: max(its, decimals.get(code, 0)) for code, its in known.items()}
