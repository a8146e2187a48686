"""A round's story, laid out for the terminal."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from roundproof_cli.render import what_ifs
from roundproof_cli.render.terminal import columns, show, show_json, write_file
from roundproof_cli.render.verdicts import conclude, of_verdict
from roundproof_replay.rounds.replay import Replay, notice_of, record_of, scope_of
from roundproof_replay.rounds.replay import as_json as replay_as_json
from roundproof_replay.rounds.what_if import what_if
from roundproof_replay.story.holds import HoldStory
from roundproof_replay.story.revisions import RevisionStory, name_of
from roundproof_replay.story.story import Story, tell
from roundproof_replay.wording import Language, Words
from roundproof_schemas.rules import Rules

_MARKS = {"refused": "!", "warning": "!", "amendment": "*", "review": "*", "timeout": "~"}


def report(
    replay: Replay, as_json: bool, html: Path | None, lang: Language, other: Rules | None = None
) -> NoReturn:
    record, rows = record_of(replay), None
    if other and record and not replay.findings:
        rows = list(what_if(record, other))
    if html:
        from roundproof_replay.story.html import round_page  # Jinja is slow to load.

        say = Words(lang)
        table = None if rows is None else what_ifs.side_by_side(rows, say)
        write_file(html, [round_page(replay, say, what_if=table).encode()])
    if as_json:
        show_json(replay_as_json(replay) | what_ifs.as_json(rows))
    else:
        show(*of_replay(replay, lang))
        if rows is not None:
            table = what_ifs.side_by_side(rows, Words())
            show("", Words()("page.what_if"), *columns(table, right=(2, 3, 4), indent=2))
    conclude(replay.findings)


def of_replay(replay: Replay, lang: Language = "en") -> Iterator[str]:
    """In English. A notice that the evidence ends early is given in `lang` as well."""
    say = Words()
    if notice := notice_of(replay, say):
        yield from dict.fromkeys([notice, notice_of(replay, Words(lang)) or notice])
        yield ""
    if record := record_of(replay):
        yield from _story(tell(record, replay.findings, say), say)
        yield ""
    yield from of_verdict(replay.findings, scope_of(replay, say))


def _story(story: Story, say: Words) -> Iterator[str]:
    yield f"Round {story.round} of pit {story.pit}: {story.status}"
    if opening := story.opening:
        facts = {name: getattr(opening, name) for name in ("table", "dealer", "deck", "video")}
        facts |= {
            "opened": _time(opening.at, "%Y-%m-%d %H:%M:%S UTC"),
            "rules": f"entry {story.rules}",
        }
        yield from columns((fact for fact in facts.items() if fact[1]), indent=2)
    has_arrivals = any(moment.arrived for moment in story.moments)
    yield ""
    heading = ["entry", "at (UTC)", *["arrived"] * has_arrivals, ""]
    rows = [
        [
            each.seq,
            _time(each.at),
            *[each.arrival_in(UTC)] * has_arrivals,
            _MARKS.get(each.tone, ""),
        ]
        for each in story.moments
    ]
    head, *starts = columns([heading, *rows], right=[0], indent=2)
    width = max(map(len, [head, *starts]))
    yield head
    yield from (f"{at:{width}} {each.text}" for at, each in zip(starts, story.moments, strict=True))
    for revision in story.revisions:
        yield ""
        yield from _revision(revision, say)
    if story.holds:
        yield ""
        yield ". ".join(filter(None, [say("page.holds"), story.holds_as_of]))
    for hold in story.holds.values():
        yield from _hold(hold)


def _hold(hold: HoldStory) -> Iterator[str]:
    yield f"  {name_of(hold.player)}, hold {hold.id}: {hold.standing}"
    yield from (f"    entry {step.seq}: {step.text}" for step in hold.steps)


def _revision(revision: RevisionStory, say: Words) -> Iterator[str]:
    yield f"{revision.title} (entry {revision.seq}, {_time(revision.at, '%Y-%m-%d %H:%M:%S UTC')})"
    yield f"  {revision.signed}"
    if revision.board:
        yield f"  {say('revision.board')}: {' '.join(revision.board)}"
    yield from columns(
        (
            [
                hand.name,
                " ".join(hand.cards),
                f"best five {' '.join(hand.best)}" * bool(hand.best),
                hand.kind,
            ]
            for hand in revision.hands
        ),
        indent=2,
    )
    for payout in revision.payouts:
        yield ""
        yield f"  {name_of(payout.player)}, seat {payout.seat}"
        starts = columns(([bet.bet, bet.stake, bet.outcome] for bet in payout.bets), [1], indent=4)
        width = max(map(len, starts))
        for start, bet in zip(starts, payout.bets, strict=True):
            yield f"{start:{width}}  {bet.why}"
            if bet.outcome == "win":
                yield f"{'':{width}}  {bet.arithmetic}"
        yield f"    {payout.totals} {payout.instruction}"
    yield ""
    heading = [say(f"revision.{word}") for word in ("jackpot", "before", "after")]
    yield from columns([heading, *revision.jackpot], right=(1, 2), indent=2)
    yield from (f"  {note}" for note in revision.jackpot_notes)


def _time(instant: datetime, layout: str = "%H:%M:%S.%f") -> str:
    text = instant.astimezone(UTC).strftime(layout)
    return text[:-3] if layout.endswith("%f") else text
