"""A round's page, replayed when it is opened, and its evidence."""

from roundproof_replay.story.story import Story
from roundproof_services.console.visible.round import VisibleRound
from roundproof_services.console.visit import Download, Page, Route, Visit

PLAYERS_PER_PAGE = 20


def round_page(visit: Visit) -> Page:
    round, page = _round(visit), visit.number("page") or 0
    players = round.players(visit.text("operator"), visit.text("player"))
    shown = players[page * PLAYERS_PER_PAGE : (page + 1) * PLAYERS_PER_PAGE]
    story = round.story(shown, visit.say, visit.fields.zone)
    values = {
        "replay": round.checked(),
        "story": story,
        "scope": round.scope(visit.say),
        "players": shown,
        "page": page,
        "player_count": len(players),
        "has_more": bool(players[(page + 1) * PLAYERS_PER_PAGE :]),
        "is_signed": round.has_checkpoint,
    }
    step = _step(story, visit.number("step")) if story else {}
    return Page("rounds/round.html", values | step)


def evidence(visit: Visit) -> Download:
    return evidence_file(_round(visit), visit.text("operator"), visit.text("player"))


def evidence_file(round: VisibleRound, operator: str | None, player: str | None) -> Download:
    chunks = round.evidence(operator, player)
    return Download(f"evidence-{round.id}.json", "application/json", chunks)


def _round(visit: Visit) -> VisibleRound:
    return visit.ledger.round(visit.text("round") or "", visit.text("pit"))


def _step(story: Story, seq: int | None) -> dict[str, object]:
    """The table as it stood after one entry, or at the end."""
    seqs = sorted({moment.seq for moment in story.moments})
    if seq is None or seq not in seqs:
        hands = story.revisions[-1].hands if story.revisions else []
        return {
            "step": None,
            "cards": story.cards,
            "hands": hands,
            "earlier": None,
            "later": seqs[:1],
        }
    so_far = [moment for moment in story.moments if moment.seq <= seq]
    revised = [revision for revision in story.revisions if revision.seq <= seq + 1]
    at = seqs.index(seq)
    return {
        "step": [moment for moment in so_far if moment.seq == seq],
        "cards": next((moment.cards for moment in reversed(so_far) if moment.cards), {}),
        "hands": revised[-1].hands if revised else [],
        "earlier": seqs[at - 1 : at],
        "later": seqs[at + 1 : at + 2],
    }


ROUTES = {"/round": Route(round_page), "/evidence": Route(evidence)}
