"""Exactly what an officer is about to sign."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from roundproof_cli.render.terminal import columns
from roundproof_schemas.events import Event
from roundproof_services.amendments.amendments import Trial

_SHOWN_APART = {"signatures", "rules", "controls"}


def signed_lines(tried: list[Trial]) -> Iterator[str]:
    """What all of the events share is given once."""
    events = [trial.recorded.event for trial in tried]
    fields = [each.model_dump(mode="json", exclude=_SHOWN_APART) for each in events]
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


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or "-"
    return json.dumps(value, ensure_ascii=False)


def _misdating(event: Event) -> str | None:
    day, today = event.at.astimezone(UTC).date(), datetime.now(UTC).date()
    if day == today:
        return None
    return f"WARNING: it is dated {day}, and today is {today} (UTC). Reports go by its date."
