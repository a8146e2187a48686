"""Reading rules or controls from TOML or JSON."""

import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from roundproof_ledger.files.text import read_small
from roundproof_ledger.files.toml import MAX_TOML_BYTES, parse_toml
from roundproof_schemas.characters import is_invisible
from roundproof_schemas.errors import BadInput, MalformedEvent
from roundproof_schemas.parsing import parse_object, without_nulls
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls
from roundproof_schemas.validation_errors import (
    CONTROLS_FIELDS,
    NESTED_FIELDS,
    about_field,
    most_telling,
)

Terms = TypeVar("Terms", Rules, Controls)
_LINE_ENDS = re.compile(r"\r\n?|\n")


def load_rules(path: Path) -> Rules:
    return _load(path, Rules, "rules", "a rule set", NESTED_FIELDS)


def load_controls(path: Path) -> Controls:
    return _load(path, Controls, "controls", "a set of controls", CONTROLS_FIELDS)


def _load(path: Path, model: type[Terms], name: str, what: str, known: list[str]) -> Terms:
    """By its content, not its name. The event that publishes them will do too."""
    text = read_small(path, MAX_TOML_BYTES)
    try:
        fields: Any = (
            parse_object(text.encode()) if text.lstrip().startswith("{") else parse_toml(text, path)
        )
        if fields.get("type") == f"{name}_published":
            fields = fields.get(name)
        return model.model_validate(without_nulls(fields))
    except ValidationError as error:
        first = most_telling(error.errors(include_url=False))
        cause, line = about_field(first, first["loc"], known), _line_of_unseen(text, first)
    except MalformedEvent as error:
        cause, line = error, ""
    ending = "" if str(cause).endswith("?") else "."
    raise BadInput(f"{path} is not {what}: {line}{cause}{ending}")


def _line_of_unseen(text: str, error: ErrorDetails) -> str:
    """Where the value or key at fault holds a character that nobody would find by looking."""
    for word in error["input"], *error["loc"]:
        if isinstance(word, str) and any(map(is_invisible, word)) and word in text:
            return f"line {len(_LINE_ENDS.findall(text, 0, text.index(word))) + 1}, "
    return ""
