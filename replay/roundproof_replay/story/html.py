"""A round as one self-contained page. The console builds its round page from the same parts."""

import json
from datetime import UTC, datetime, tzinfo
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from roundproof_replay.rounds.replay import Replay, notice_of, record_of, scope_of
from roundproof_replay.story.revisions import name_of
from roundproof_replay.story.story import tell
from roundproof_replay.wording import Words
from roundproof_schemas.display import printable

_SUITS = {"c": "♣", "d": "♦", "h": "♥", "s": "♠"}


def environment(*more: BaseLoader) -> Environment:
    pages = Environment(
        loader=ChoiceLoader([*more, PackageLoader(__package__, "pages")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    pages.filters |= {"clock": _clock, "web_link": _web_link, "player": name_of, "json": _json}
    pages.globals["suits"] = _SUITS
    return pages


@cache
def stylesheet() -> str:
    pages = files(__package__) / "pages"
    return "".join((pages / name).read_text("utf-8") for name in ("base.css", "round.css"))


def round_page(replay: Replay, say: Words, **more: Any) -> str:
    record = record_of(replay)
    story = tell(record, replay.findings, say) if record else None
    values = {"replay": replay, "story": story, "scope": scope_of(replay, say), "what_if": None}
    page = environment().get_template("report.html")
    return page.render(
        values | more, notice=notice_of(replay, say), say=say, zone=UTC, style=Markup(stylesheet())
    )


def _as_text(value: object) -> object:
    """Escaping stops markup. This stops characters that reorder or hide the text around them."""
    if value is None:
        return ""
    return printable(value) if type(value) is str else value


def _clock(at: datetime | str | None, zone: tzinfo, *, date: bool = False) -> str:
    if not at:
        return ""
    local = (datetime.fromisoformat(at) if isinstance(at, str) else at).astimezone(zone)
    return f"{local:%Y-%m-%d %H:%M:%S}" if date else f"{local:%H:%M:%S.%f}"[:-3]


def _web_link(text: str) -> str | None:
    try:
        parts = urlsplit(text)
    except ValueError:
        return None
    is_plain = text.isprintable() and text.lower().startswith(("http://", "https://"))
    return text if is_plain and parts.hostname else None


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
