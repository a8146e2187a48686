"""Naming the likely mistake in something that is already known to be malformed.

A hint decides nothing. It follows the parser's own words, and an audit compares only those.
"""

import re
from datetime import datetime
from typing import Any

from pydantic_core import ErrorDetails

from roundproof_schemas.characters import described, is_invisible, odd_character_at

_LOOSE_TIME = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)"
    r"(?:[Tt ](?P<minute>\d\d?:\d\d)(?P<second>:\d\d)?(?P<fraction>[.,:]\d+)?)?"
    r"(?P<offset>[^\[]*)(?P<zone>\[.*\])?",
    re.ASCII | re.DOTALL,
)
_NUMBER = re.compile(r"\s*[+-]?\d[\d,]*(\.\d+)?\s*", re.ASCII)
_SUITS = "♣♦♥♠\ufe0e\ufe0f"
_OTHER_LANGUAGES = {
    rb"'": "JSON takes double quotes, not single ones",
    rb"True|False|None": "JSON writes true, false and null",
    rb"NaN|-?Infinity": "JSON has no such number",
    rb"//|/\*|#": "JSON has no comments",
}


def hint_for_json(data: bytes, message: str) -> str | None:
    """From what stands where the parser stopped."""
    place = re.search(r"line (\d+) column (\d+)$", message)
    lines = data.split(b"\n")
    if not place or message.startswith("EOF") or not 0 < int(place[1]) <= len(lines):
        return None
    rest = lines[int(place[1]) - 1][max(0, int(place[2]) - 1) :]
    if odd := odd_character_at(rest):
        return f"there it has {odd}"
    return next((hint for text, hint in _OTHER_LANGUAGES.items() if re.match(text, rest)), None)


def hint_for_field(error: ErrorDetails) -> str | None:
    kind, given = error["type"], error["input"]
    if kind == "extra_forbidden":
        return hint_for_word(error["loc"][-1], "its name")
    if "RFC 3339" in error["msg"]:
        return hint_for_word(given) or _hint_for_time(given)
    if "no control characters" in error["msg"]:  # An id may hold any other character.
        control = re.search(r"[\x00-\x1f\x7f-\x9f]", given) if isinstance(given, str) else None
        return f"it holds {described(control[0])}" if control else None
    if kind in ("literal_error", "spelling", "string_pattern_mismatch"):
        return hint_for_word(given, allowed=_SUITS if "a card" in error["msg"] else "")
    if kind in ("int_type", "bool_type") and isinstance(given, str):
        is_quoted = _NUMBER.fullmatch(given) or given in ("true", "false")
        return "it is in quotes, which make it text" if is_quoted else hint_for_word(given)
    return None


def hint_for_word(word: Any, subject: str = "it", allowed: str = "") -> str | None:
    """For text that should be plain ASCII, and may look as if it were."""
    if not isinstance(word, str):
        return None
    odd = [char for char in word if char not in allowed and not " " <= char <= "~"]
    if unseen := next(filter(is_invisible, odd), None):
        return f"{subject} holds {described(unseen)}"
    if odd and len(odd) * 2 <= len(word):  # With more, it is plainly in another script.
        return f"{subject} holds {described(odd[0])}"
    return f"{subject} starts or ends with a space" if word != word.strip() else None


def _hint_for_time(given: Any) -> str | None:
    if type(given) in (int, float) or (isinstance(given, str) and given.isdecimal()):
        return "it is a number, such as a Unix time, and not a date with a time"
    time = _LOOSE_TIME.fullmatch(given) if isinstance(given, str) else None
    if not time:
        return None
    if not time["minute"]:
        return None if time["offset"] else "it is a date with no time"
    faults = [
        "the hour needs two digits" if len(time["minute"]) < 5 else None,
        None if time["second"] else "the seconds are missing",
        "a fraction of a second follows a dot" if (time["fraction"] or ".")[0] != "." else None,
        _hint_for_offset(time["offset"]),
        "the zone's name in brackets must be left off" if time["zone"] else None,
    ]
    return ", and ".join(filter(None, faults)) or _hint_for_calendar(time)


def _hint_for_offset(offset: str) -> str | None:
    if re.fullmatch(r"[Zz]|[+-]\d\d:\d\d", offset):
        return None
    if not offset:
        return "the offset is missing, such as Z for UTC or +08:00"
    if parts := re.fullmatch(r"( ?)([+-])(\d\d?)(:?)(\d\d)?", offset):
        space, sign, hours, colon, minutes = parts.groups()
        fault = "has a space before it" if space else "is too short"
        fault = "needs a colon" if minutes and not colon else fault
        return f"the offset {fault}: write {sign}{hours:0>2}:{minutes or '00'}"
    return "the time must end in Z or in an offset such as +08:00, with no zone's name"


def _hint_for_calendar(time: re.Match[str]) -> str | None:
    try:
        instant = datetime.fromisoformat(f"{time['date']}T{time['minute']}")
    except ValueError:
        return "there is no such day or time"
    return None if 2000 <= instant.year < 2200 else "the year is out of range"
