"""All that a page says of a replay, in the console, behind a link or standing alone."""

from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo

from roundproof_engine.round import PlayerKey
from roundproof_replay.findings import CheckVerdict, Finding
from roundproof_replay.rounds.replay import (
    Replay,
    not_covered,
    notice_of,
    record_of,
    salvage_of,
    scope_of,
)
from roundproof_replay.rounds.salvage import Salvage
from roundproof_replay.story.differences import differences_in
from roundproof_replay.story.redaction import Audience
from roundproof_replay.story.revisions import name_of
from roundproof_replay.story.statements import Statement
from roundproof_replay.story.story import Story, tell
from roundproof_replay.wording import Words

PLAYERS_CHECKED_ALONE = 50


@dataclass(slots=True)
class RoundReport:
    pit: str | None
    round: str
    verdict: CheckVerdict
    findings: list[Finding]
    scope: list[str]
    ends_early: str | None
    """The notice, for evidence that does."""
    unsigned: str | None = None
    """Why some of the round is not yet signed."""
    story: Story | None = None
    statements: list[Statement] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    """What the statements' figures are not."""
    differences: list[str] = field(default_factory=list)
    reliance: str | None = None
    """After a failed check, what can still be relied on."""


def report_on(
    replay: Replay,
    say: Words,
    zone: tzinfo = UTC,
    only: list[PlayerKey] | None = None,
    audience: Audience | None = None,
) -> RoundReport:
    """`only` and `audience` are as for `tell`. An audience is not told what differs."""
    scope, notice = scope_of(replay, say), notice_of(replay, say)
    report = RoundReport(replay.pit, replay.round, replay.verdict, replay.findings, scope, notice)
    record, salvage = record_of(replay), salvage_of(replay)
    if salvage:
        _add_what_is_left(report, salvage, say, zone, only, audience)
    elif record:
        story = tell(record, [], say, None if only is None else set(only), zone, audience)
        report.story, report.statements = story, story.statements
        report.caveats = [story.caveat] if story.caveat else []
        if record.signed and not_covered(record):
            report.unsigned = say("signing.partly")
    if replay.findings:
        is_told = report.story and report.story.moments
        report.reliance = say("reliance.before" if is_told else "reliance.nothing")
    return report


def _add_what_is_left(
    report: RoundReport,
    salvage: Salvage,
    say: Words,
    zone: tzinfo,
    only: list[PlayerKey] | None,
    audience: Audience | None,
) -> None:
    doubts = [*report.findings, replace(report.findings[0], seq=min(salvage.in_doubt, default=0))]
    shown = None if only is None else set(only)
    report.story = tell(salvage.record, doubts, say, shown, zone, audience)
    if audience is None:
        report.differences = differences_in(salvage, say)
    players = salvage.players if only is None else only
    if len(players) > PLAYERS_CHECKED_ALONE:
        return
    unsound = []
    for player in players:
        if part := salvage.part_of(player):
            story = tell(part, [], say, {player}, zone, audience)
            report.statements += story.statements
            report.caveats = [*filter(None, [story.caveat]), say("reliance.sound")]
        else:
            unsound.append(name_of(player))
    if unsound:
        names = say("signed.separator").join(unsound)
        report.caveats.append(say("reliance.unsound", players=names))
