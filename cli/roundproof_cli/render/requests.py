"""Exactly what an officer is about to sign."""

import json
import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

from roundproof_cli.render.terminal import columns
from roundproof_schemas.characters import is_invisible
from roundproof_schemas.events import Event
from roundproof_schemas.parsing import parse_object
from roundproof_services.amendments.amendments import Trial

_SHOWN_APART = {"signatures", "rules", "controls"}
_NOT_PLAIN = re.compile(r'^-$|^[ "]| $|  |\\')
_PADDING = re.compile(" {3,}")


def signed_lines(tried: list[Trial]) -> Iterator[str]:
    """What all of the events share is given once."""
    events = [trial.recorded.event for trial in tried]
    fields = [_fields_of(trial) for trial in tried]
    names = dict.fromkeys(name for each in fields for name in each if each[name] is not None)
    names = {"type": None, "origin": None, "pit": None} | names
    texts = {name: [_text(each.get(name)) for each in fields] for name in names}
    yield f"You are signing {'this' if len(tried) == 1 else f'these {len(tried)} events'}:"
    yield from columns(
        ([name, its[0]] for name, its in texts.items() if len({*its}) == 1), indent=2
    )
    if varying := {name: its for name, its in texts.items() if len({*its}) > 1}:
        yield from columns([list(varying), *zip(*varying.values(), strict=True)], indent=4)
    for signers in dict.fromkeys(", ".join(trial.standing.has) for trial in tried):
        if signers:
            yield f"Signed so far by {signers}."
    yield from dict.fromkeys(filter(None, map(_misdating, events)))


def unmasked(line: str) -> str:
    """Some characters count as printable and show nothing, so two names could look the same."""
    if line.isascii():
        return line
    return "".join(ascii(char)[1:-1] if _is_blank(char) else char for char in line)


def _is_blank(char: str) -> bool:
    return is_invisible(char) or "VARIATION SELECTOR" in unicodedata.name(char, "")


def _fields_of(trial: Trial) -> dict[str, Any]:
    parsed = trial.recorded.event.model_dump(mode="json")
    dropped = list(_dropped(parse_object(trial.recorded.entry.text.encode()), parsed, ""))
    shown = {name: value for name, value in parsed.items() if name not in _SHOWN_APART}
    return shown | {"(set to null)": dropped or None}


def _dropped(sent: Any, parsed: Any, path: str) -> Iterator[str]:
    """The parser passes over a null under any name at all, but a signature covers it."""
    if isinstance(sent, dict):
        kept = parsed or {}
        for name, value in sent.items():
            if value is None and name not in kept:
                yield path + name
            yield from _dropped(value, kept.get(name), f"{path}{name}.")
    elif isinstance(sent, list):
        for place, pair in enumerate(zip_longest(sent, parsed or ())):
            yield from _dropped(*pair, f"{path}{place}.")


def _text(value: Any) -> str:
    """Padding would wrap on a terminal, and could then pass for further fields."""
    if value is None:
        return "-"
    if isinstance(value, str) and not _NOT_PLAIN.search(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return _PADDING.sub(lambda spaces: f"<{len(spaces[0])} spaces>", quoted)


def _misdating(event: Event) -> str | None:
    day, today = event.at.astimezone(UTC).date(), datetime.now(UTC).date()
    if day == today:
        return None
    return f"WARNING: it is dated {day}, and today is {today} (UTC). Reports go by its date."
