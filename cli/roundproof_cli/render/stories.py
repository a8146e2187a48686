"""A round's story, laid out for the terminal."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NoReturn

from roundproof_cli.render import what_ifs
from roundproof_cli.render.terminal import columns, show, show_json, write_file
from roundproof_cli.render.verdicts import conclude, of_verdict
from roundproof_replay.rounds.replay import Replay, notice_of, record_of, salvage_of, scope_of
from roundproof_replay.rounds.replay import as_json as replay_as_json
from roundproof_replay.rounds.what_if import what_if
from roundproof_replay.story.differences import differences_in
from roundproof_replay.story.holds import HoldStory
from roundproof_replay.story.revisions import RevisionStory, name_of
from roundproof_replay.story.statements import Statement
from roundproof_replay.story.story import Moment, Story, tell
from roundproof_replay.wording import Language, Words
from roundproof_schemas.rules import Rules

_MARKS = {"refused": "!", "warning": "!", "amendment": "*", "review": "*", "timeout": "~"}


def report(
    replay: Replay,
    as_json: bool,
    html: Path | None,
    lang: Language,
    zone: tzinfo,
    other: Rules | None = None,
) -> NoReturn:
    record, rows = record_of(replay), None
    if other and record and not replay.findings:
        rows = list(what_if(record, other))
    if html:
        from roundproof_replay.story.html import round_page  # Jinja is slow to load.

        say = Words(lang)
        table = None if rows is None else what_ifs.side_by_side(rows, say)
        write_file(html, [round_page(replay, say, zone, what_if=table).encode()])
    if as_json:
        show_json(replay_as_json(replay) | what_ifs.as_json(rows))
    else:
        show(*of_replay(replay, lang, zone))
        if rows is not None:
            table = what_ifs.side_by_side(rows, Words())
            show("", Words()("page.what_if"), *columns(table, right=(2, 3, 4), indent=2))
    conclude(replay.findings)


def of_replay(replay: Replay, lang: Language = "en", zone: tzinfo = UTC) -> Iterator[str]:
    """In English. A notice that the evidence ends early is given in `lang` as well."""
    say = Words()
    if notice := notice_of(replay, say):
        yield from dict.fromkeys([notice, notice_of(replay, Words(lang)) or notice])
        yield ""
    if record := record_of(replay):
        yield from _story(tell(record, replay.findings, say, zone=zone), say, zone)
        yield ""
    yield from of_verdict(replay.findings, scope_of(replay, say))
    if salvage := salvage_of(replay):
        yield from (f"  {line}" for line in differences_in(salvage, say))


def _story(story: Story, say: Words, zone: tzinfo) -> Iterator[str]:
    yield f"Round {story.round} of pit {story.pit}: {story.status}"
    if opening := story.opening:
        facts = {name: getattr(opening, name) for name in ("table", "dealer", "deck", "video")}
        facts |= {
            "opened": _time(opening.at, zone),
            "rules": f"entry {story.rules}",
        }
        yield from columns((fact for fact in facts.items() if fact[1]), indent=2)
    if story.statements:
        yield ""
        yield from (line for each in story.statements for line in _totals(each, say))
        yield from [f"  {story.caveat}"] if story.caveat else []
    has_arrivals = any(moment.arrived for moment in story.moments)
    yield ""
    heading = ["entry", f"at ({zone})", *["arrived"] * has_arrivals, ""]
    rows = [
        [
            each.seq,
            each.time_in(zone, story.moments[0].at),
            *[each.arrival_in(zone)] * has_arrivals,
            _MARKS.get(each.tone, ""),
        ]
        for each in story.moments
    ]
    head, *starts = columns([heading, *rows], right=[0], indent=2)
    width = max(map(len, [head, *starts]))
    yield head
    yield from (
        f"{at:{width}} {_told(each)}" for at, each in zip(starts, story.moments, strict=True)
    )
    for revision in story.revisions:
        yield ""
        yield from _revision(revision, say, zone)
    if story.holds:
        yield ""
        yield ". ".join(filter(None, [say("page.holds"), story.holds_as_of]))
    for hold in story.holds.values():
        yield from _hold(hold, zone)


def _totals(statement: Statement, say: Words) -> Iterator[str]:
    for figures in statement.totals:
        parts = (f"{say(f'statement.{name}').lower()} {each}" for name, each in figures.items())
        yield f"  {name_of(statement.player)}: {'; '.join(parts)}"


def _told(moment: Moment) -> str:
    ids = {"debit": moment.debit, "case": moment.case}
    return moment.text + "".join(f" ({name} {text})" for name, text in ids.items() if text)


def _hold(hold: HoldStory, zone: tzinfo) -> Iterator[str]:
    yield f"  {name_of(hold.player)}, hold {hold.id}: {hold.standing}"
    yield from (f"    {_time(step.at, zone)}, entry {step.seq}: {step.text}" for step in hold.steps)


def _revision(revision: RevisionStory, say: Words, zone: tzinfo) -> Iterator[str]:
    yield f"{revision.title} (entry {revision.seq}, {_time(revision.at, zone)})"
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


def _time(instant: datetime, zone: tzinfo) -> str:
    return f"{instant.astimezone(zone):%Y-%m-%d %H:%M:%S} {zone}"
