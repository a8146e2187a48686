"""Bytes to an event: the one place that decides what is `malformed`."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, cast

import jiter
import msgspec
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import to_json

from roundproof_schemas.errors import MalformedEvent, MalformedSignedEvent
from roundproof_schemas.events import BaseEvent, Event, UnsignedEvent, models_by_type
from roundproof_schemas.fields import PIT_PATTERN
from roundproof_schemas.signed.events import SIGNED_MODELS, SignedEvent
from roundproof_schemas.signed.signatures import check_numbers, check_signatures, message_of
from roundproof_schemas.validation_errors import about_fields, about_json

Parser = Callable[[bytes], Event]
EventLike = Event | Mapping[str, Any] | bytes | str

MAX_EVENT_BYTES = 64 * 1024
MAX_DEPTH = 16
TOO_LARGE = "it is larger than the 64 KiB that an event may be"

UNSIGNED: TypeAdapter[Event] = TypeAdapter(Annotated[UnsignedEvent, Field(discriminator="type")])
_UNSIGNED_MODELS = models_by_type(UnsignedEvent)
_validate = UNSIGNED.validator.validate_python
_validate_json = UNSIGNED.validator.validate_json
_is_pit = re.compile(PIT_PATTERN).fullmatch
_LONGEST_PIT_TEXT = len('""') + 64 * len("\\u0061")


class _OnlyPit(msgspec.Struct):
    pit: msgspec.Raw


_only_pit = msgspec.json.Decoder(_OnlyPit).decode


def parse_event(data: bytes) -> Event:
    """Of either version. A version 2 event's signatures are checked, but not whose they are."""
    if len(data) > MAX_EVENT_BYTES:
        raise MalformedEvent(TOO_LARGE)
    if data.startswith(b'{"v":2'):  # Failing as a plain event would take a tenth of its time.
        return _parse_any_version(data)
    return _parse_plain(data) or _parse_any_version(data)


def parse_unsigned_event(data: bytes) -> Event:
    """Engine 1's parser, whose verdicts and words never change."""
    if len(data) > MAX_EVENT_BYTES:
        raise MalformedEvent(TOO_LARGE)
    return _parse_plain(data) or _validated(data, parse_object(data), _validate, _UNSIGNED_MODELS)


def _parse_plain(data: bytes) -> Event | None:
    """The usual event, flat and in UTC, in one pass. That pass would miss a key given twice.

    But each key needs a colon, and a time needs two. With no colon to spare, there is no such key.
    """
    if data.find(b'Z"') < 0 or data.find(b"\\") >= 0:
        return None
    try:
        event: Event = _validate_json(data)
    except ValidationError:
        return None
    return event if data.count(b":") == len(event.__pydantic_fields_set__) + 2 else None


def _parse_any_version(data: bytes) -> Event:
    fields = parse_object(data)
    type_, is_second = fields.get("type"), type(fields.get("v")) is int and fields["v"] == 2
    if not is_second and type_ not in ("controls_published", "hold_resolved"):
        return _validated(data, fields, _validate, _UNSIGNED_MODELS)
    try:
        if not is_second:
            raise MalformedEvent(f"should be 2, since a {type_} is always signed", "v")
        if type(type_) is str and type_ in _UNSIGNED_MODELS and type_ not in SIGNED_MODELS:
            raise MalformedEvent(f"should be 1, since a {type_} is never signed", "v")
        event = cast(SignedEvent, _validated(data, fields, _signed_validator(), SIGNED_MODELS))
        check_numbers(data)
        check_signatures(event.signatures, message_of(fields))
    except MalformedEvent as error:
        raise MalformedSignedEvent(error.cause, error.field) from None
    return event


@cache
def signed_adapter() -> TypeAdapter[Event]:
    """Built at the first signed event, since that takes longer than many commands run."""
    return TypeAdapter(Annotated[SignedEvent, Field(discriminator="type")])


def _signed_validator() -> Callable[[Any], Any]:
    return signed_adapter().validator.validate_python


def _validated(
    data: bytes, fields: Any, validate: Callable[[Any], Any], models: Mapping[str, type[Event]]
) -> Event:
    if data.find(b"null") >= 0:  # Several times faster than `in`, for bytes.
        fields = without_nulls(fields)
    try:
        event: Event = validate(fields)
    except ValidationError as error:
        raise about_fields(error, fields, models) from None
    if event.meta and _is_deeper_than(MAX_DEPTH - 1, event.meta):
        raise MalformedEvent(f"it is nested more than {MAX_DEPTH} levels deep", "meta")
    return event


def event_bytes(event: EventLike) -> bytes:
    if isinstance(event, bytes):
        return event
    try:
        if isinstance(event, BaseEvent):
            return event.model_dump_json(exclude_none=True).encode()
        return event.encode() if isinstance(event, str) else to_json(dict(event))
    except (ValueError, TypeError) as error:
        raise MalformedEvent(f"it cannot be written as JSON: {error}") from None


def parse_object(data: bytes) -> dict[str, Any]:
    """One JSON object. A key given twice is refused: two readers could each take another."""
    try:
        value = jiter.from_json(data, catch_duplicate_keys=True, allow_inf_nan=False)
    except ValueError as error:
        raise about_json(error, data, MAX_DEPTH) from None
    if not isinstance(value, dict):
        raise MalformedEvent("it is not a JSON object")
    return value


def same_content(first: bytes, second: bytes, parse: Parser = parse_event) -> bool:
    """Whether two well-formed events say the same, however each is spelt or signed."""
    if first == second:
        return True
    one, other = parse(first), parse(second)
    unsigned = {"signatures": None}
    is_equal = one.__dict__ | unsigned == other.__dict__ | unsigned
    return is_equal and _booleans_agree(one.meta, other.meta)


def usable_pit(value: bytes | None, key: bytes | None) -> str | None:
    """The pit of a record that may be malformed: the one in its body, or else its key."""
    try:
        pit = _pit_field(value or b"")
    except (ValueError, AttributeError, RecursionError):
        pit = None
    if type(pit) in (str, int) and _is_pit(str(pit)):
        return str(pit)
    pit = (key or b"")[:_LONGEST_PIT_TEXT].decode(errors="replace")
    return pit if _is_pit(pit) else None


def _pit_field(value: bytes) -> Any:
    if len(value) <= MAX_EVENT_BYTES:
        return jiter.from_json(value).get("pit")
    # Parsed, a record can take thirty times its size. This passes over it and builds nothing.
    text = _only_pit(value).pit
    return jiter.from_json(bytes(text)) if len(text) <= _LONGEST_PIT_TEXT else None


def without_nulls(value: Any, *, top: bool = True) -> Any:
    """Null means absent, except inside `meta`, which is not ours to read."""
    if isinstance(value, list):
        return [without_nulls(item, top=False) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: item if top and name == "meta" else without_nulls(item, top=False)
        for name, item in value.items()
        if item is not None
    }


def _is_deeper_than(levels: int, value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper_than(levels - 1, child) for child in children)


def _booleans_agree(one: Any, other: Any) -> bool:
    """For values that Python calls equal, as it does `true` and `1`."""
    if isinstance(one, dict):
        return all(_booleans_agree(item, other[name]) for name, item in one.items())
    if isinstance(one, list):
        return all(map(_booleans_agree, one, other))
    return isinstance(one, bool) == isinstance(other, bool)
