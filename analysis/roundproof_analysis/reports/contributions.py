"""Each operator's part of the jackpot: what its players paid in, and what they won from the meter.

An amendment takes back what the revision before it counted. Every event's parts must add up to its
change of the jackpot's own figures, so every period's do.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from roundproof_analysis.reports.jackpot import FINER_PLACES
from roundproof_analysis.reports.reported_pit import ReportedPit, Unit
from roundproof_analysis.reports.scope import ReportScope, Row
from roundproof_engine.jackpot import SCALE
from roundproof_ledger.codec import jackpot_in
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent
from roundproof_schemas.entries import InstructionEntry, RevisionEntry
from roundproof_schemas.instructions import Instruction

COLUMNS = "pit operator currency bets contributions wins awards net"
Parts = defaultdict[str, Counter[str]]
"""By operator. Money is in ten-thousandths of the base currency's minor unit."""


def by_operator(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    totals: Parts = defaultdict(Counter)
    unit = Unit("", 0)
    for recorded in pit.events():
        if (revision := recorded.revision) and scope.counts(recorded):
            base = pit.base_unit(recorded.entry)
            unit = Unit(base.name, base.decimals + FINER_PLACES)
            for operator, part in _parts(pit, recorded, revision).items():
                totals[operator].update(part)
    for operator, total in sorted(totals.items()):
        if scope.shows(operator) and any(total.values()):
            paid_in, won = total["contributions"], total["awards"]
            money = {"contributions": paid_in, "awards": won, "net": won - paid_in}
            row: Row = {"operator": operator, "currency": unit.name}
            row |= {"bets": total["bets"], "wins": total["wins"]}
            yield row | {name: unit.of(amount) for name, amount in money.items()}


def _parts(pit: ReportedPit, recorded: RecordedEvent, revision: RevisionEntry) -> Parts:
    parts: Parts = defaultdict(Counter)
    for entry in (each for each in recorded.results if isinstance(each, InstructionEntry)):
        part = parts[entry.instruction.operator]
        part.update(_part(pit, revision, entry.instruction))
        if earlier := pit.replaced_by(entry):
            replaced = pit.reader.entry_at(earlier.cause + 1)
            if not isinstance(replaced, RevisionEntry):
                raise MisshapenEntry(pit.name, earlier.seq, "it settles without a revision")
            part.subtract(_part(pit, replaced, earlier.instruction))
    change = jackpot_in(revision.after).minus(jackpot_in(revision.before))
    sums = [sum(part[name] for part in parts.values()) for name in ("contributions", "awards")]
    if sums != [change.contributed, change.awarded]:
        raise MisshapenEntry(
            pit.name, revision.seq, "its players' parts are not its jackpot's change"
        )
    return parts


def _part(pit: ReportedPit, revision: RevisionEntry, paid: Instruction) -> dict[str, int]:
    line = next((each for each in paid.lines if each.bet == "progressive"), None)
    if line is None or line.outcome == "void":
        return {}
    rules = pit.reader.rule_set_at(revision.round_rules).rules.progressive
    shares = [award.share for hand, award in revision.awards.items() if line.prize == f"p1:{hand}"]
    return {
        "bets": 1,
        "contributions": rules.stake * (rules.meter_bp + rules.reserve_bp),
        "wins": len(shares),
        "awards": sum(shares) * SCALE,
    }
