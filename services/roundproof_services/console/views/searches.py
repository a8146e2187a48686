"""The search page and a player's history: rounds, newest first, a page at a time."""

from dataclasses import replace
from typing import Any, cast, get_args

from roundproof_analysis.search.find import Query, Status
from roundproof_analysis.search.paging import Cursor
from roundproof_analysis.search.summaries import notes_on
from roundproof_schemas.errors import BadInput
from roundproof_services.console.visit import Page, Route, Visit

PAGE = 25


def search(visit: Visit) -> Page:
    """One word may be a round, a player or a debit, so it is tried as each."""
    word, query = (visit.text("q") or "").strip(), _filters(visit)
    queries = [replace(query, player=word), replace(query, debit=word)] if word else [query]
    rounds = [] if visit.text("before") else visit.ledger.rounds_named(word)
    values = {"named": [each.summary() for each in rounds], "statuses": get_args(Status)}
    return Page("searches/search.html", values | _page(visit, queries))


def player(visit: Visit) -> Page:
    operator = visit.ledger.limit.operator_for(visit.text("operator"))
    if not operator or not visit.text("player"):
        raise BadInput("A player is named by both an operator and a player.")
    query = replace(_filters(visit), player=visit.text("player"))
    return Page(
        "searches/player.html", {"name": f"{operator}/{query.player}"} | _page(visit, [query])
    )


def _filters(visit: Visit) -> Query:
    status = visit.text("status")
    if status not in (None, *get_args(Status)):
        raise BadInput(f"status should be one of {', '.join(get_args(Status))}.")
    return Query(
        pit=visit.text("pit"),
        operator=visit.text("operator"),
        table=visit.text("table"),
        status=cast(Status | None, status),
        period=visit.fields.period(),
    )


def _page(visit: Visit, queries: list[Query]) -> dict[str, Any]:
    before, skip = visit.text("before"), visit.number("skip") or 0
    rows, following = visit.ledger.searches.page(
        queries, Cursor(before, skip) if before else None, PAGE
    )
    older = following and {**visit.request.query, "before": following.at, "skip": following.skip}
    notes = [list(notes_on(row, visit.fields.period(), visit.say)) for row in rows]
    return {"rows": rows, "notes": notes, "older": older}


ROUTES = {"/search": Route(search), "/player": Route(player)}
