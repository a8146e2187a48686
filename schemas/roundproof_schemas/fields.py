"""The value types that events are made of.

Each accepts its usual spelling without leaving pydantic's compiled core, and only calls Python for
the rarer ones: an integer as an id, `10 ♥` as a card, a leap second.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema as core

LARGEST_INTEGER = 10**12
RANKS = "23456789TJQKA"
SUITS = "cdhs"
DECK = tuple(rank + suit for rank in RANKS for suit in SUITS)
_PIT_LETTERS, _ID_LETTERS = r"[A-Za-z0-9._-]", r"[^\x00-\x1f\x7f-\x9f]"
PIT_PATTERN = f"^{_PIT_LETTERS}{{1,64}}$"
_ID_PATTERN = f"^{_ID_LETTERS}{{1,128}}$"
_TIME_PATTERN = (
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt ][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?"
    r"([Zz]|[+-][0-9]{2}:[0-9]{2})$"
)
_SUIT_LETTERS = str.maketrans("♣♦♥♠", SUITS, "\ufe0e\ufe0f")  # Phones add a variation selector.
_SPELT_CARD = re.compile(r"(10|[2-9tjqka]) ?([cdhs])", re.IGNORECASE | re.ASCII)


class Strict(BaseModel):
    """What comes in: immutable, and with no field that we do not know."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, use_attribute_docstrings=True
    )


class Tolerant(BaseModel):
    """What goes out, as its readers see it: a later version may add fields."""

    model_config = ConfigDict(
        extra="allow", frozen=True, defer_build=True, use_attribute_docstrings=True
    )


def _either(
    usual: core.CoreSchema, respell: Callable[[Any], Any], expected: str
) -> GetPydanticSchema:
    schema = core.union_schema(
        [usual, core.no_info_before_validator_function(respell, usual)],
        mode="left_to_right",
        custom_error_type="spelling",
        custom_error_message=f"should be {expected}",
    )
    return GetPydanticSchema(lambda _source, _handler: schema)


def _decimal_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _standard_card(value: Any) -> Any:
    spelt = isinstance(value, str) and _SPELT_CARD.fullmatch(value.translate(_SUIT_LETTERS))
    return spelt[1].upper().replace("10", "T") + spelt[2].lower() if spelt else value


def _standard_time(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    # Python has no leap second, so it becomes the last microsecond before it.
    return re.sub(r"(?<=:59):60(\.\d+)?", ":59.999999", value) if isinstance(value, str) else value


def _id(letters: str, longest: int, expected: str, *, upper: bool = False) -> GetPydanticSchema:
    """A pattern that counted the letters too would be slower to compile and to run."""
    text = core.str_schema(pattern=f"^{letters}+$", max_length=longest, strict=True, to_upper=upper)
    return _either(text, _decimal_text, expected)


def _shown_as_id(pattern: str) -> WithJsonSchema:
    return WithJsonSchema({"type": ["string", "integer"], "pattern": pattern})


_AN_ID = "text of 1 to 128 characters with no control characters, or an integer"
_INSTANT = core.chain_schema(
    [
        core.str_schema(pattern=_TIME_PATTERN, strict=True),
        core.datetime_schema(
            tz_constraint="aware",
            ge=datetime(2000, 1, 1, tzinfo=UTC),
            lt=datetime(2200, 1, 1, tzinfo=UTC),
        ),
    ],
    serialization=core.simple_ser_schema("datetime"),
)

Id = Annotated[str, _id(_ID_LETTERS, 128, _AN_ID), _shown_as_id(_ID_PATTERN)]
CurrencyCode = Annotated[str, _id(_ID_LETTERS, 128, _AN_ID, upper=True), _shown_as_id(_ID_PATTERN)]
PitId = Annotated[
    str,
    _id(_PIT_LETTERS, 64, "1 to 64 letters, digits, '.', '_' or '-'"),
    _shown_as_id(PIT_PATTERN),
]
Card = Annotated[
    str,
    _either(core.literal_schema(list(DECK)), _standard_card, "a card such as As, Td, 7h or 2c"),
    WithJsonSchema({"type": "string", "pattern": "^(10|[2-9TJQKAtjqka]) ?[CDHScdhs♣♦♥♠]$"}),
]
Instant = Annotated[
    datetime,
    _either(
        _INSTANT,
        _standard_time,
        "an RFC 3339 time with an offset, such as 2026-01-31T20:15:00Z, in the years 2000 to 2199",
    ),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
Integer = Annotated[int, Field(strict=True, ge=-LARGEST_INTEGER, le=LARGEST_INTEGER)]
Amount = Annotated[int, Field(strict=True, ge=1, le=LARGEST_INTEGER)]
LongText = Annotated[str, Field(strict=True, max_length=2000)]


def utc_text(instant: datetime) -> str:
    """The one way that times are written on output: `2026-01-31T20:15:00.000000Z`."""
    return instant.astimezone(UTC).isoformat(timespec="microseconds")[:-6] + "Z"
