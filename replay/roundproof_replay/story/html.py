"""A round as one self-contained page. The console builds its round page from the same parts."""

import json
from datetime import UTC, datetime, tzinfo
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from roundproof_replay.rounds.replay import Replay
from roundproof_replay.story.findings import problem_in_words
from roundproof_replay.story.marks import Marker
from roundproof_replay.story.report import RoundReport, report_on
from roundproof_replay.story.revisions import name_of
from roundproof_replay.story.statements import TOTALS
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
    pages.globals.update(suits=_SUITS, TOTALS=TOTALS, marked=Marker())
    pages.filters["problem"] = problem_in_words
    return pages


@cache
def stylesheet() -> str:
    pages = files(__package__) / "pages"
    return "".join((pages / name).read_text("utf-8") for name in ("base.css", "round.css"))


def round_page(replay: Replay, say: Words, zone: tzinfo = UTC, **more: Any) -> str:
    return page_of(report_on(replay, say, zone), say, zone, **more)


def page_of(report: RoundReport, say: Words, zone: tzinfo, **more: Any) -> str:
    values = {"report": report, "what_if": None, "say": say, "zone": zone} | more
    return environment().get_template("report.html").render(values, style=Markup(stylesheet()))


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
