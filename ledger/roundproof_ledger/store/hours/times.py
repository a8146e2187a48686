"""Which entries matter to each hour, so that a period is read without the rest.

Dates need not rise with `seq`, so a period is no stretch of the ledger. An event is filed under
the hour of its own date and under that of its arrival, and is found however late or misdated.

What carries over from one event to another, such as a hold, is filed under every hour between the
two. So that a year takes a few dozen rows, a row at level L stands for 16 to the power L hours.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple, Self

from msgspec import Struct, json

from roundproof_ledger.recorded import RecordedEvent
from roundproof_schemas.entries import EventEntry

Matter = Literal["events", "rounds", "holds", "jackpot", "currencies", "unstamped"]
"""Why an event is filed:

events      It is dated in the hour, or arrived in it.
rounds      It first ended a round, and the hour lies between it and the round's opening.
holds       It changed a hold, and the hour lies between it and the hold's beginning.
jackpot     It changed the jackpot, and the hour lies between it and the change before.
currencies  It published rules with a currency that the rules before lacked.
unstamped   It has no arrival time.
"""

ANY_HOUR = 0
"""Where the last two are filed."""
LEVELS, LEVEL_BITS = 7, 4
_HOUR_MS = 3_600_000
_LATEST_MS = 10**14
"""No report believes a later arrival."""


class _Dated(Struct, gc=False):
    at: str


_decode_date = json.Decoder(_Dated).decode


Hours = tuple[int, int | None]
"""Of an event's date, and of its arrival."""


class Timed(NamedTuple):
    """An event with its results, and its hour by each clock."""

    first: int
    last: int
    dated: int
    arrived: int | None

    @classmethod
    def of(cls, entry: EventEntry) -> Self:
        return cls(entry.seq, entry.seq + entry.caused, *hours_of(entry))

    @property
    def hours(self) -> tuple[int, int]:
        """Without an arrival, it counts at its date by both clocks."""
        return self.dated, self.dated if self.arrived is None else self.arrived


def hour_of(instant: datetime) -> int:
    """Counted from 1970, in UTC."""
    return int(instant.timestamp() // 3600)


def buckets_between(one: int, other: int) -> Iterator[tuple[int, int]]:
    """The fewest that cover both hours and all between, each as its level and its number."""
    low, high, level = min(one, other), max(one, other) + 1, 0
    while low < high:
        above, below = -(-low >> LEVEL_BITS), high >> LEVEL_BITS
        if above >= below:
            yield from ((level, bucket) for bucket in range(low, high))
            return
        ends = *range(low, above << LEVEL_BITS), *range(below << LEVEL_BITS, high)
        yield from ((level, bucket) for bucket in ends)
        low, high, level = above, below, level + 1


def buckets_with(hour: int) -> Iterator[tuple[int, int]]:
    return ((level, hour >> level * LEVEL_BITS) for level in range(LEVELS))


def hours_of(entry: EventEntry) -> Hours:
    """Every event that is written comes here, so the usual dates are read without the rest."""
    try:
        at = _decode_date(entry.text).at
    except ValueError:
        at = ""
    dated = _hour_at(at[:13], "Z") if at[-1:] in "Zz" else _hour_at(at[:16], at[-6:])
    if dated is None:
        dated = hour_of(RecordedEvent(entry).event.at)
    if entry.offset is None or entry.partition is None:
        return dated, None
    ms = entry.forwarded.arrived_ms if entry.forwarded else entry.arrived_ms
    return dated, ms // _HOUR_MS if ms and 0 < ms < _LATEST_MS else None


@lru_cache(maxsize=256)
def _hour_at(start: str, offset: str) -> int | None:
    """Of a date that starts and ends so."""
    with suppress(ValueError):
        if (instant := datetime.fromisoformat(start + offset)).tzinfo:
            return hour_of(instant)
    return None
