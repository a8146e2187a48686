"""Reading a rule set from TOML or JSON."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from roundproof_ledger.files.text import read_small
from roundproof_ledger.files.toml import parse_toml
from roundproof_schemas.characters import is_invisible
from roundproof_schemas.errors import BadInput, MalformedEvent
from roundproof_schemas.parsing import parse_object, without_nulls
from roundproof_schemas.rules import Rules
from roundproof_schemas.validation_errors import about_field, most_telling

MAX_RULES_BYTES = 1 << 20
_LINE_ENDS = re.compile(r"\r\n?|\n")


def load_rules(path: Path) -> Rules:
    """By its content, not its name. A `rules_published` event will do too."""
    text = read_small(path, MAX_RULES_BYTES)
    try:
        fields: Any = (
            parse_object(text.encode()) if text.lstrip().startswith("{") else parse_toml(text, path)
        )
        if fields.get("type") == "rules_published":
            fields = fields.get("rules")
        return Rules.model_validate(without_nulls(fields))
    except ValidationError as error:
        first = most_telling(error.errors(include_url=False))
        cause, line = about_field(first, first["loc"]), _line_of_unseen(text, first)
    except MalformedEvent as error:
        cause, line = error, ""
    ending = "" if str(cause).endswith("?") else "."
    raise BadInput(f"{path} is not a rule set: {line}{cause}{ending}")


def _line_of_unseen(text: str, error: ErrorDetails) -> str:
    """Where the value or key at fault holds a character that nobody would find by looking."""
    for word in error["input"], *error["loc"]:
        if isinstance(word, str) and any(map(is_invisible, word)) and word in text:
            return f"line {len(_LINE_ENDS.findall(text, 0, text.index(word))) + 1}, "
    return ""
