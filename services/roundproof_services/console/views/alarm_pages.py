"""What needs a look: every alarm, one alarm with all its rounds, and those rounds as a file."""

import json

from roundproof_services.console.alarms import wording
from roundproof_services.console.alarms.board import AlarmBoard
from roundproof_services.console.problems import Forbidden, NotFound
from roundproof_services.console.visit import Download, Page, Route, Visit

ROUNDS_ON_THE_BOARD = 100
ROUNDS_PER_PAGE = 500


def alarms(visit: Visit) -> Page:
    return Page("alarms/alarms.html", {"board": _board(visit), "size": ROUNDS_ON_THE_BOARD})


def alarm(visit: Visit) -> Page:
    """It may be open when the alarm ends, so that is news and no error."""
    board = _board(visit)
    found = board.find(visit.text("id"))
    pages = max(1, -(-found.round_count // ROUNDS_PER_PAGE)) if found else 1
    page = min(visit.number("page") or 1, pages)
    values = {"board": board, "alarm": found, "page": page, "pages": pages}
    return Page("alarms/alarm.html", values | {"size": ROUNDS_PER_PAGE})


def rounds(visit: Visit) -> Download:
    """JSON keeps any id exactly. Where a void is the answer, it has the rounds still to void."""
    found = _board(visit).find(visit.text("id"))
    if found is None or found.rounds is None:
        raise NotFound("alarm.gone")
    ids = found.rounds.ids(with_ended=not found.policy.is_ended_by_voids)
    lines = (json.dumps({"pit": found.pit, "round": each}).encode() + b"\n" for each in ids)
    return Download(wording.file_name_of(found), "application/jsonl", lines)


def _board(visit: Visit) -> AlarmBoard:
    if (board := visit.ledger.alarms()) is None:
        raise Forbidden
    return board


ROUTES = {
    "/alarms": Route(alarms, is_live=True),
    "/alarms/alarm": Route(alarm, is_live=True),
    "/alarms/rounds": Route(rounds),
}
