"""A range of time as a person gives it: dates or times, in a zone of their choice."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal, Self

from roundproof_replay.zones import zone_named
from roundproof_schemas.errors import BadInput
from roundproof_schemas.fields import utc_text

Clock = Literal["at", "arrival"]
"""An event's own date, which its publisher chose, or the broker's time of its arrival."""


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to but not including `end`. Both are UTC text, which sorts as time does."""

    start: str = ""
    end: str = "9"
    zone: tzinfo = UTC

    @classmethod
    def of(cls, start: str | None, end: str | None, zone: str | None) -> Self:
        """An end that is only a date includes that day."""
        local = zone_named(zone or "UTC")
        period = cls(
            _instant(start, local, is_end=False) if start else "",
            _instant(end, local, is_end=True) if end else "9",
            local,
        )
        if period.start >= period.end:
            raise BadInput(f"The period ends ({end}) before it starts ({start}).")
        return period

    @property
    def is_bounded(self) -> bool:
        return (self.start, self.end) != ("", "9")

    def __contains__(self, at: str) -> bool:
        return self.start <= at < self.end

    def local(self, at: str) -> datetime:
        return datetime.fromisoformat(at).astimezone(self.zone)

    def shown(self, at: str | None, precision: str = "seconds") -> str | None:
        return at and self.local(at).isoformat(timespec=precision)


def _instant(text: str, zone: tzinfo, *, is_end: bool) -> str:
    text = text.strip()
    try:
        moment = datetime.fromisoformat(text)
        if is_end and len(text) <= len("2026-03-01"):
            moment += timedelta(days=1)
        if moment.tzinfo is None:
            # An hour that the clocks repeat is taken whole, so that nothing in it is missed.
            both = (moment.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
            return utc_text(max(both) if is_end and len(text) > 10 else next(both))
        return utc_text(moment)
    except (ValueError, OverflowError):
        raise BadInput(
            f"{text!r} is not a date or time such as 2026-03-01, '2026-03-01 20:15' or "
            "2026-03-01T20:15+08:00."
        ) from None
