"""The progressive jackpot, as five figures that always balance.

Figures are integers in ten-thousandths of a minor unit, so basis points of a stake are exact.
Every change is a transfer between two figures, and so keeps

    contributed + house = awarded + meter + reserve
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

from roundproof_schemas.errors import BrokenInvariant
from roundproof_schemas.rules import HANDS, WHOLE_BP, P1Hand, Progressive

SCALE = 10_000


class Bounds(NamedTuple):
    """The meter's floor and cap, in minor units."""

    seed: int
    ceiling: int | None

    @classmethod
    def of(cls, progressive: Progressive) -> Self:
        return cls(progressive.seed, progressive.ceiling)


class Award(NamedTuple):
    """What one P1 line took from the meter: a share, in minor units, for each winner."""

    meter: int
    """As it stood when this line was paid."""
    winners: int
    share: int


class Jackpot(NamedTuple):
    """The five figures, or a round's movement of them."""

    meter: int = 0
    reserve: int = 0
    contributed: int = 0
    house: int = 0
    awarded: int = 0

    def plus(self, other: "Jackpot") -> "Jackpot":
        return Jackpot(*map(int.__add__, self, other))

    def minus(self, other: "Jackpot") -> "Jackpot":
        return Jackpot(*map(int.__sub__, self, other))

    def adjusted(self, meter: int, reserve: int) -> "Jackpot":
        """The house pays in, or takes out, these minor units."""
        return self.plus(Jackpot(meter * SCALE, reserve * SCALE, house=(meter + reserve) * SCALE))

    def funded(self, amount: int) -> "Jackpot":
        """`amount` goes into the meter: from the reserve, and from the house once that is empty."""
        from_reserve = min(amount, self.reserve)
        return self.plus(Jackpot(amount, -from_reserve, house=amount - from_reserve))

    def levelled(self, bounds: Bounds) -> "Jackpot":
        if self.is_within(bounds):
            return self
        excess = 0 if bounds.ceiling is None else max(0, self.meter - bounds.ceiling * SCALE)
        jackpot = self.plus(Jackpot(meter=-excess, reserve=excess))
        deficit = max(0, -jackpot.reserve)
        jackpot = jackpot.plus(Jackpot(reserve=deficit, house=deficit))
        return jackpot.funded(max(0, bounds.seed * SCALE - jackpot.meter))

    def is_within(self, bounds: Bounds) -> bool:
        under_ceiling = bounds.ceiling is None or self.meter <= bounds.ceiling * SCALE
        return under_ceiling and self.meter >= bounds.seed * SCALE and self.reserve >= 0

    def checked(self, bounds: Bounds) -> Self:
        if self.contributed + self.house != self.awarded + self.meter + self.reserve:
            raise BrokenInvariant(f"The jackpot does not balance: {self}.")
        if not self.is_within(bounds):
            raise BrokenInvariant(f"The jackpot is outside {bounds}: {self}.")
        return self


def after_close(
    jackpot: Jackpot, bounds: Bounds, rules: Progressive, bets: int, winners: Mapping[P1Hand, int]
) -> tuple[Jackpot, dict[P1Hand, Award]]:
    """Take in a round's progressive bets, and pay its P1 winners, weakest hand first."""
    to_meter, to_reserve = (
        bets * rules.stake * rules.meter_bp,
        bets * rules.stake * rules.reserve_bp,
    )
    jackpot = jackpot.plus(Jackpot(to_meter, to_reserve, to_meter + to_reserve)).levelled(bounds)
    awards = {}
    for line in sorted(winners, key=HANDS.index):
        share = jackpot.meter * rules.p1_bp[line] // (WHOLE_BP * winners[line] * SCALE)
        awards[line] = Award(jackpot.meter, winners[line], share)
        paid = share * winners[line] * SCALE
        jackpot = jackpot.plus(Jackpot(meter=-paid, awarded=paid))
        if rules.p1_bp[line] == WHOLE_BP:
            jackpot = jackpot.funded(bounds.seed * SCALE)
    return jackpot.levelled(bounds), awards
