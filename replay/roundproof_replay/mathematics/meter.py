"""Where the meter stands in the long run, with one progressive bet a round.

The seed and the ceiling bend the meter's path, so this has no closed form. The meter is put on a
ladder of amounts: stakes move it up a rung, and a prize drops it between two rungs, keeping its
mean. In the long run it crosses each gap as often upwards as downwards, which gives each rung's
share of the time from those of the rungs above.
"""

from bisect import bisect_right
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction

from roundproof_schemas.rules import WHOLE_BP, Progressive

RUNGS = 8000
_REACH = 30
"""With no ceiling, the ladder ends this many times the meter's mean growth above the seed."""


def long_run_meter(tables: Progressive, shares: Mapping[int, Fraction]) -> dict[Decimal, Decimal]:
    """The chance of each amount. `shares` has the chance of winning each share, in basis points."""
    growth = Decimal(tables.stake * tables.meter_bp) / WHOLE_BP
    prizes = [(Decimal(bp) / WHOLE_BP, as_decimal(chance)) for bp, chance in shares.items()]
    seed = Decimal(tables.seed)
    if not growth or not prizes or tables.ceiling == tables.seed:
        return {seed: Decimal(1)}
    top = seed + _REACH * growth / sum(share * chance for share, chance in prizes)
    rungs = _ladder(seed, min(top, Decimal(tables.ceiling or top)))
    times, landing = [Decimal(0)] * len(rungs), [Decimal(0)] * len(rungs)
    times[-1], falling = Decimal(1), Decimal(0)
    for at in range(len(rungs) - 1, 0, -1):
        for share, chance in prizes:
            left, flow = max(seed, rungs[at] * (1 - share)), times[at] * chance
            below = bisect_right(rungs, left) - 1
            upper = flow * (left - rungs[below]) / (rungs[below + 1] - rungs[below])
            landing[below + 1] += upper
            landing[below] += flow - upper
            falling += flow
        falling -= landing[at]
        times[at - 1] = falling * (rungs[at] - rungs[at - 1]) / growth
    total = sum(times)
    return {rung: time / total for rung, time in zip(rungs, times, strict=True)}


def as_decimal(fraction: Fraction) -> Decimal:
    return Decimal(fraction.numerator) / fraction.denominator


def _ladder(bottom: Decimal, top: Decimal) -> list[Decimal]:
    step = (top / bottom) ** (Decimal(1) / RUNGS)
    return [bottom * step**rung for rung in range(RUNGS + 1)]
