"""Turning a parser's error into the field at fault and a cause that a person can act on."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from roundproof_schemas.display import printable
from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.events import Deal, Event
from roundproof_schemas.hints import hint_for_field, hint_for_json, hint_for_word
from roundproof_schemas.rules import Bonus, Currency, Limits, Progressive, Rules
from roundproof_schemas.signed.controls import Controls, Officer
from roundproof_schemas.signed.keys import PRIVATE

NESTED_FIELDS = [
    name
    for model in (Deal, Rules, Currency, Limits, Bonus, Progressive)
    for name in model.model_fields
]
CONTROLS_FIELDS = [*Controls.model_fields, *Officer.model_fields]
_CAUSES = {
    "int_type": "should be a whole number, without quotes or a decimal point",
    "string_type": "should be text, in quotes",
    "bool_type": "should be true or false",
    "tuple_type": "should be a list",
    "dict_type": "should be an object",
    "model_type": "should be an object",
    "string_pattern_mismatch": 'should be a decimal number in quotes, such as "0.9"',
}
_MONEY_FIELDS = {"amount", "balance", "meter", "reserve"}


def about_json(error: ValueError, data: bytes, max_depth: int) -> MalformedEvent:
    message = str(error)
    try:
        data.decode()
    except UnicodeDecodeError as bad:
        return MalformedEvent(
            f"it is not UTF-8 text (byte {data[bad.start]:#04x} at position {bad.start + 1})"
        )
    if not data.strip():
        return MalformedEvent("it is empty")
    if twice := re.match(r'Detected duplicate key "(.*)" at line', message, re.DOTALL):
        return MalformedEvent("this key is given twice", _shortened(twice[1]))
    if message.startswith("recursion limit"):
        return MalformedEvent(f"it is nested more than {max_depth} levels deep")
    placed = re.sub(r"line (\d+) (column \d+)$", _place_in_event, message)
    return _hinted(f"it is not valid JSON: {placed}", None, hint_for_json(data, message))


def about_fields(
    error: ValidationError, fields: dict[str, Any], models: Mapping[str, type[Event]]
) -> MalformedEvent:
    errors = error.errors(include_url=False)
    if errors[0]["type"] == "union_tag_not_found":
        close = next((name for name in fields if _suggestion(name, ["type"])), None)
        question = f"; is {shown(close)} a misspelling of it?" if close else ""
        return _hinted(f"is missing{question}", "type", hint_for_word(close, "that name"))
    if errors[0]["type"] == "union_tag_invalid":
        given = fields["type"]
        more = _suggestion(str(given), models) or f"; the types are {', '.join(models)}"
        return _hinted(f"{shown(given)} is not a type of event{more}", "type", hint_for_word(given))
    # The first step of every path is the event's type.
    first = most_telling(errors)
    known = models[fields["type"]].model_fields if len(first["loc"]) == 2 else NESTED_FIELDS
    if first["loc"][1:2] == ("controls",) and len(first["loc"]) > 2:
        known = CONTROLS_FIELDS
    return about_field(first, first["loc"][1:], known)


def most_telling(errors: list[ErrorDetails]) -> ErrorDetails:
    """A misspelt field is both unknown and missing, and the unknown one says more."""
    return next((error for error in errors if error["type"] == "extra_forbidden"), errors[0])


def about_field(
    error: ErrorDetails, path: Sequence[int | str], known: Iterable[str] = NESTED_FIELDS
) -> MalformedEvent:
    steps = [_shortened(str(step)) for step in path if step != "[key]"]
    if error["type"] == "value_error":
        cause = error["msg"].removeprefix("Value error, ")
        if named := re.fullmatch(r"(\w+): (.*)", cause):
            steps.append(named[1])
            cause = named[2]
    elif error["type"] == "extra_forbidden":
        cause = "is not a known field" + _suggestion(steps[-1], known)
    elif error["type"] == "missing":
        cause = "is missing"
    else:
        cause = _wrong_value(error, steps[-1] if steps else "")
    return _hinted(cause, ".".join(steps) or None, hint_for_field(error))


def without_hint(error: MalformedEvent) -> str:
    """The words that every release has recorded, with which a `reason` therefore starts."""
    return str(error).removesuffix(error.hint)


def shown(value: Any) -> str:
    """A user's value, short and with no control characters."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return "something that holds a private key" if PRIVATE in text else _shortened(text)


def _wrong_value(error: ErrorDetails, field: str) -> str:
    expected = _CAUSES.get(error["type"]) or re.sub(r"^(Input|String) ", "", error["msg"])
    if field == "v":
        expected = "should be 1, the only version"
    elif field in _MONEY_FIELDS and error["type"] == "int_type":
        expected = "should be a whole number of minor units (1050 for USD 10.50)"
    return f"{expected}, but is {shown(error['input'])}"


def _suggestion(given: str, known: Iterable[str]) -> str:
    close = get_close_matches(given[:64].lower(), list(known), n=1)
    return f"; did you mean {shown(close[0])}?" if close else ""


def _hinted(cause: str, field: str | None, hint: str | None) -> MalformedEvent:
    ending = ""
    if hint:
        ending = f" {hint[0].upper()}{hint[1:]}" if cause.endswith("?") else f"; {hint}"
    error = MalformedEvent(cause + ending, field)
    error.hint = ending
    return error


def _place_in_event(match: re.Match[str]) -> str:
    return match[2] if match[1] == "1" else f"{match[2]} of the event's line {match[1]}"


def _shortened(text: str) -> str:
    return printable(text if len(text) <= 60 else text[:57] + "...")
