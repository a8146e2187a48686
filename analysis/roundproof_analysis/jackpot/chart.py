"""Where a meter's readings lie on a chart, in percent of its width and height."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, count
from operator import ne
from typing import NamedTuple

from roundproof_analysis.jackpot.history import Reading

_MOST_BANDS = 4
_MARK_WIDTH, _MARK_HEIGHT = 2, 7


class Mark(NamedTuple):
    x: float
    y: float
    reading: Reading


@dataclass(frozen=True, slots=True)
class Chart:
    points: str
    marks: list[Mark]
    levels: list[tuple[float, int]]
    """Round amounts, each with its height."""
    start: datetime
    end: datetime
    lowest: int
    highest: int
    has_every_mark: bool = True
    unread: int = 0
    """How many points are left out, since their entries are damaged."""

    @property
    def middle(self) -> datetime:
        return self.start + (self.end - self.start) / 2


def chart_of(readings: list[Reading], marked: Collection[int]) -> Chart | None:
    """`readings` are in the ledger's order. One alone makes no line."""
    if len(readings) < 2:
        return None
    times = _rising([each.at for each in readings])
    # Before its first rules, a pit has no meter.
    meters = [(each.before or each.after, each.after) for each in readings]
    lowest, highest = min(map(min, meters)), max(map(max, meters))
    levels = _levels(lowest, highest)

    def y(meter: int) -> float:
        return round(100 * (levels[-1] - meter) / (levels[-1] - levels[0]), 2)

    if length := times[-1] - times[0]:
        xs = [round(100 * ((at - times[0]) / length), 2) for at in times]
    else:
        xs = [round(100 * place / (len(times) - 1), 2) for place in range(len(times))]
    points = (f"{x},{y(meter)}" for x, pair in zip(xs, meters, strict=True) for meter in pair)
    marks = [
        Mark(x, y(max(each.before, each.after)), each)
        for x, each in zip(xs, readings, strict=True)
        if each.seq in marked
    ]
    heights = [(y(level), level) for level in levels]
    shown = _apart(marks)
    ends = times[0], times[-1], lowest, highest
    return Chart(" ".join(points), shown, heights, *ends, has_every_mark=shown == marks)


def _apart(marks: list[Mark]) -> list[Mark]:
    """Of marks that would cover each other, an award stays, or else the largest movement."""

    def weight(mark: Mark) -> tuple[bool, int]:
        return mark.reading.cause == "round_closed", abs(mark.reading.after - mark.reading.before)

    def covers(one: Mark, other: Mark) -> bool:
        return abs(one.x - other.x) < _MARK_WIDTH and abs(one.y - other.y) < _MARK_HEIGHT

    kept: list[Mark] = []
    for mark in sorted(marks, key=weight, reverse=True):
        if not any(covers(mark, each) for each in kept):
            kept.append(mark)
    return [mark for mark in marks if mark in kept]


def _rising(times: list[datetime]) -> list[datetime]:
    """Clocks disagree. One that is far ahead, or far behind, must not drag the others along."""
    forwards = list(accumulate(times, max))
    backwards = list(accumulate(reversed(times), min))[::-1]
    return min(forwards, backwards, key=lambda mended: sum(map(ne, mended, times)))


def _levels(lowest: int, highest: int) -> range:
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(each for each in steps if -(-highest // each) - lowest // each <= _MOST_BANDS)
    bottom = lowest // step * step
    return range(bottom, max(highest, bottom + 1) + step, step)
