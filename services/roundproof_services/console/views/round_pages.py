"""A round's page, replayed when it is opened, and its downloads."""

import re
from typing import NamedTuple

from roundproof_engine.round import Cards, PlayerKey
from roundproof_replay.story.html import page_of
from roundproof_replay.story.marks import Marker
from roundproof_replay.story.revisions import Hand
from roundproof_replay.story.story import Moment, Story
from roundproof_services.console.problems import StoreTrouble
from roundproof_services.console.visible.round import VisibleRound
from roundproof_services.console.visit import Download, Page, Route, Visit

PLAYERS_PER_PAGE = 20
NAME_PART_BYTES = 70


class Step(NamedTuple):
    """The table as it stood after one entry, or with no moments, at the end."""

    moments: list[Moment]
    cards: Cards
    hands: list[Hand]
    earlier: int | None
    later: int | None


def round_page(visit: Visit) -> Page | Download:
    round, mark = _round(visit), visit.text("mark")
    players = round.players(visit.text("operator"), visit.text("player"))
    if visit.text("download"):
        return _page_file(visit, round, players)
    bearers = round.bearers_of(mark) if mark else []
    page = _page_number(visit, players, {owner for _, owner in bearers})
    shown = players[page * PLAYERS_PER_PAGE : (page + 1) * PLAYERS_PER_PAGE]
    report = round.report(shown, visit.say, visit.fields.zone)
    if round.has_unproved_terms:
        visit.note(StoreTrouble("problem.terms_unproved"))
    is_marked = any(owner is None or owner in shown for _, owner in bearers)
    values = {
        "report": report,
        "coverage": round.coverage(),
        "board": visit.ledger.alarms(),
        "marked": Marker(*(text for text, _ in bearers)),
        "unfound": None if is_marked else mark,
        "players": shown,
        "page": page,
        "player_count": len(players),
        "has_more": bool(players[(page + 1) * PLAYERS_PER_PAGE :]),
        "step": report.story and _step(report.story, visit.number("step")),
    }
    return Page("rounds/round.html", values)


def evidence(visit: Visit) -> Download:
    return evidence_file(_round(visit), visit.text("operator"), visit.text("player"))


def evidence_file(round: VisibleRound, operator: str | None, player: str | None) -> Download:
    chunks = round.evidence(operator, player)
    name = _file_name("evidence", round.id, *round.whose(operator, player))
    return Download(f"{name}.json", "application/json", chunks)


def _page_file(visit: Visit, round: VisibleRound, players: list[PlayerKey]) -> Download:
    say, zone = visit.say, visit.fields.zone
    page = page_of(round.report(players, say, zone), say, zone)
    name = _file_name("round", round.id, *round.whose(visit.text("operator"), visit.text("player")))
    return Download(f"{name}.html", "text/html; charset=utf-8", [page.encode()])


def _file_name(*parts: str | None) -> str:
    """An id may hold anything, and a file's name may not."""
    plain = (re.sub(r"[^\w-]+", "_", part) for part in parts if part)
    return "-".join(part.encode()[:NAME_PART_BYTES].decode(errors="ignore") for part in plain)


def _round(visit: Visit) -> VisibleRound:
    return visit.ledger.round(visit.text("round") or "", visit.text("pit"))


def _page_number(visit: Visit, players: list[PlayerKey], marked: set[PlayerKey | None]) -> int:
    if (asked := visit.number("page")) is not None:
        return min(asked, max(len(players) - 1, 0) // PLAYERS_PER_PAGE)
    return next((at for at, key in enumerate(players) if key in marked), 0) // PLAYERS_PER_PAGE


def _step(story: Story, seq: int | None) -> Step:
    seqs = sorted({moment.seq for moment in story.moments})
    if seq is None or seq not in seqs:
        hands = story.revisions[-1].hands if story.revisions else []
        return Step([], story.cards, hands, None, min(seqs, default=None))
    so_far = [moment for moment in story.moments if moment.seq <= seq]
    revised = [revision for revision in story.revisions if revision.seq <= seq + 1]
    return Step(
        [moment for moment in so_far if moment.seq == seq],
        next((moment.cards for moment in reversed(so_far) if moment.cards), {}),
        revised[-1].hands if revised else [],
        max((each for each in seqs if each < seq), default=None),
        min((each for each in seqs if each > seq), default=None),
    )


ROUTES = {"/round": Route(round_page), "/evidence": Route(evidence)}
