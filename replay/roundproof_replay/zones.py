"""Time zones, as people type them."""

import re
from datetime import timedelta, timezone, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from roundproof_schemas.errors import BadInput

_OFFSET = re.compile(r"(UTC|GMT)? ?([+-]) ?([01]?\d|2[0-3])(?::?([0-5]\d))?", re.ASCII | re.I)
_REGIONS = (
    *("Africa/", "America/", "Antarctica/", "Arctic/", "Asia/"),
    *("Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/"),
)


def zone_named(name: str) -> tzinfo:
    """A name in any letter case, or an offset east of Greenwich such as +08:00 or UTC+8."""
    typed = name.strip().replace("\N{MINUS SIGN}", "-")
    if offset := _OFFSET.fullmatch(typed):
        prefix, sign, hours, minutes = offset[1], offset[2], int(offset[3]), int(offset[4] or 0)
        size = timedelta(hours=hours, minutes=minutes)
        shown = f"{'UTC' if prefix else ''}{sign}{hours:02}:{minutes:02}"
        return timezone(-size if sign == "-" else size, shown)
    # Listing the names takes a while, so the name as it stands is tried first.
    if zone := _loaded(typed) or _loaded(_by_folded_name().get(_folded(typed), "")):
        return zone
    hint = "".join(f" Did you mean {each}?" for each in zones_like(name)[:1])
    raise BadInput(f"{name!r} is not a time zone such as Asia/Macau, UTC or +08:00.{hint}")


@cache
def usual_zones() -> list[str]:
    """Without names such as Etc/GMT+8, which is eight hours behind."""
    names = _by_folded_name().values()
    return ["UTC", *sorted(name for name in names if name.startswith(_REGIONS))]


def zones_like(typed: str) -> list[str]:
    """Likeliest first, by the name of the city."""
    by_city = {_city(name): name for name in reversed(usual_zones())}
    if (city := _city(typed[:64])) in by_city:
        return [by_city[city]]
    return [by_city[each] for each in get_close_matches(city, by_city, cutoff=0.8)]


def _loaded(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


@cache
def _by_folded_name() -> dict[str, str]:
    return {_folded(name): name for name in available_timezones()}


def _folded(name: str) -> str:
    return name.strip().lower().replace(" ", "_")


def _city(name: str) -> str:
    return _folded(name.rpartition("/")[2])
