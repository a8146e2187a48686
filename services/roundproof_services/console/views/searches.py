"""The search page and a player's history: rounds, newest first, a page at a time."""

import re
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from roundproof_analysis.search.paging import Cursor, ResultPage
from roundproof_analysis.search.query import Query, Status
from roundproof_analysis.search.rows import Row
from roundproof_analysis.search.summaries import notes_on
from roundproof_services.console.problems import BadRequest
from roundproof_services.console.visit import Page, Route, Visit

PAGE = 25
MOST_IN_TOTALS = 1_000
"""Rounds. Each is read to be added up, and no page may take longer as history grows."""
_CURSOR = {"before": r"[0-9T:.-]{26}Z", "skip": r"[0-9]{1,9}"}


def search(visit: Visit) -> Page:
    searches, typed = visit.ledger.searches, visit.fields.as_typed("q")
    operator = searches.without_stray_spaces("operator", visit.fields.as_typed("operator"))
    query, after = replace(_filters(visit), operator=operator), _cursor(visit)
    values = _form(visit)
    if not visit.fields.problems and typed.strip():
        find = partial(searches.matches, typed, query, after, PAGE)
        matches = visit.or_recent(find, lambda found: found.page.rows)
        values |= _listing(visit, matches.page) | {"matches": matches}
    elif not visit.fields.problems:
        page = visit.or_recent(lambda: searches.page([query], after, PAGE), lambda page: page.rows)
        values |= _listing(visit, page)
    return Page("searches/search.html", values)


def player(visit: Visit) -> Page:
    operator, name = visit.ledger.limit.operator_for(visit.text("operator")), visit.text("player")
    if not operator or not name:
        raise BadRequest("problem.half_a_name")
    query, after = replace(_filters(visit), operator=operator, player=name), _cursor(visit)
    searches, values = visit.ledger.searches, _form(visit) | {"operator": operator, "player": name}
    if not visit.fields.problems:
        values |= _listing(visit, searches.page([query], after, PAGE))
        values["totals"] = searches.totals(query, MOST_IN_TOTALS)
    return Page("searches/player.html", values)


def _filters(visit: Visit) -> Query:
    fields = visit.fields
    pit = fields.text("pit")
    if pit and pit not in visit.ledger.pit_names():
        fields.problems["pit"] = visit.say("problem.no_such_pit", pit=pit)
    statuses: tuple[Status, ...] = get_args(Status)
    return Query(
        pit=pit,
        table=visit.ledger.searches.without_stray_spaces("table", fields.as_typed("table")),
        status=fields.choice("status", statuses),
        period=fields.period(),
    )


def _cursor(visit: Visit) -> Cursor | None:
    fields = visit.fields
    before, skip = fields.text("before"), fields.text("skip")
    if not all(
        re.fullmatch(_CURSOR[name], text) for name in _CURSOR if (text := fields.text(name))
    ):
        fields.problems |= dict.fromkeys(_CURSOR, visit.say("search.bad_cursor"))
        return None
    return Cursor(before, int(skip or 0)) if before else None


def _form(visit: Visit) -> dict[str, Any]:
    """Stray records are kept in ledgers with a colon in their names, which are no pits."""
    chosen = visit.fields.text("pit")
    pits = [each for each in visit.ledger.pit_names() if ":" not in each or each == chosen]
    return {"pits": pits, "statuses": get_args(Status)}


def _listing(visit: Visit, page: ResultPage) -> dict[str, Any]:
    older = page.next and visit.fields.query | {"before": page.next.at, "skip": page.next.skip}
    return {"rows": page.rows, "notes": [_notes(visit, row) for row in page.rows], "older": older}


def _notes(visit: Visit, row: Row) -> list[str]:
    decimals = {code: each.decimals for code, each in row.amounts.items()}
    notes = list(notes_on(row.summary, visit.fields.period(), visit.say, decimals))
    return [*notes, visit.say("search.early")] if row.is_early and row.summary.table else notes


ROUTES = {"/search": Route(search), "/player": Route(player)}
