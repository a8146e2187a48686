"""A view's result, or the reason that there is none, as bytes for a browser or a program."""

from base64 import b64encode
from datetime import UTC, tzinfo
from functools import cache, partial
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple, get_args
from urllib.parse import quote

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from pydantic import BaseModel

from roundproof_replay.story.html import environment, stylesheet
from roundproof_replay.wording import Language, Words
from roundproof_replay.zones import usual_zones
from roundproof_schemas import display
from roundproof_services.console.alarms import wording as alarm_words
from roundproof_services.console.api.models import STATUS_OF, ErrorCode, Problem
from roundproof_services.console.fields import Fields
from roundproof_services.console.visit import Download, Page, Request, address


class Answer(NamedTuple):
    status: int
    content_type: str
    body: bytes | Path
    """A path is a temporary file, which whoever sends it removes."""
    headers: tuple[tuple[str, str], ...] = ()


@cache
def assets(*names: str) -> str:
    return "".join((files(__package__) / "assets" / name).read_text("utf-8") for name in names)


def of_model(model: BaseModel, status: int = 200) -> Answer:
    return Answer(status, "application/json", model.model_dump_json().encode() + b"\n")


def of_problem(code: ErrorCode, message: str, **more: Any) -> Answer:
    problem = Problem(error=code, message=display.printable(message), **more)
    body = problem.model_dump_json(exclude_unset=True).encode() + b"\n"
    return Answer(STATUS_OF[code], "application/json", body)


def of_download(download: Download) -> Answer:
    """It is written out first, so that a failure halfway cannot pass for a whole file."""
    with NamedTemporaryFile(prefix="roundproof-", delete=False) as spool:
        try:
            spool.writelines(download.chunks)
        except BaseException:
            spool.close()
            Path(spool.name).unlink()
            raise
    name = "Content-Disposition", f"attachment; filename*=UTF-8''{quote(download.name, safe='')}"
    return Answer(200, download.content_type, Path(spool.name), (name,))


def of_page(page: Page, request: Request, say: Words, fields: Fields) -> Answer:
    if request.link:
        return _of_link_page(page, say, fields.zone)
    query = fields.query
    usual = {
        "viewer": request.viewer,
        "banner": request.banner,
        "path": request.route,
        "query": query,
        "fields": fields,
        "to": partial(address, query),
        "zones": [] if request.shown_version else usual_zones(),
        "damage": [],
        "is_live": False,
    }
    answer = _rendered(page, usual, say, fields.zone)
    return answer._replace(status=400) if fields.problems and page.status == 200 else answer


def of_link_problem(status: int, phrase: str, language: Language | None) -> Answer:
    """In both languages, where the link does not say which."""
    languages = [language] if language else list(get_args(Language))
    problems = [(each, Words(each)(phrase)) for each in languages]
    page = Page("links/problem.html", {"problems": problems}, status)
    return _of_link_page(page, Words(languages[0]), UTC)


def _of_link_page(page: Page, say: Words, zone: tzinfo) -> Answer:
    style = stylesheet() + assets("link.css")
    allowed = f"style-src 'sha256-{b64encode(sha256(style.encode()).digest()).decode()}'"
    # Unlike the console, it may be framed: casinos show it inside their own game history.
    policy = f"default-src 'none'; {allowed}; form-action 'none'; base-uri 'none'"
    answer = _rendered(page, {"style": Markup(style)}, say, zone)
    return answer._replace(headers=(("Content-Security-Policy", policy),))


def _rendered(page: Page, usual: dict[str, Any], say: Words, zone: tzinfo) -> Answer:
    values = usual | page.values | {"say": say, "zone": zone, "money": say.money}
    text = _templates().get_template(page.template).render(values)
    return Answer(page.status, "text/html; charset=utf-8", text.encode())


@cache
def _templates() -> Environment:
    templates = environment(PackageLoader(__package__, "pages"))
    templates.globals.update(figure=display.figure, alarm_words=alarm_words)
    return templates
