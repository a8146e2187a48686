"""The jackpot's reconciliation.

Clocks need not rise with `seq`, so a period is not a stretch of the ledger. Its opening figures
are the sum of every change that counts before it. Each change balances, so every such sum does.

Wherever two changes in a row lie on either side of the period's start, the second is read. So all
that are not read lie on the side of the last one that was, and the figures around them give their
sum.
"""

from collections.abc import Iterator

from roundproof_analysis.reports.reported_pit import ReportedPit, Unit
from roundproof_analysis.reports.scope import ReportScope, Row
from roundproof_engine.jackpot import Jackpot
from roundproof_ledger.codec import jackpot_in
from roundproof_schemas.entries import InstructionEntry, JackpotEntry
from roundproof_schemas.errors import Tampered

COLUMNS = (
    "pit currency opening_meter opening_reserve contributions house_funding house_adjustments "
    "awards closing_meter closing_reserve"
)
FINER_PLACES = 4
"""The figures are exact to a ten-thousandth of a minor unit."""


def reconciliation(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    opening = moved = Jackpot()
    adjusted = 0
    for at, kind, change in _changes(pit, scope):
        if at < scope.period.start:
            opening = opening.plus(change)
        elif kind and at in scope.period:
            moved = moved.plus(change)
            if kind == "jackpot_adjusted":
                adjusted += change.house
    if meter := pit.reader.store.meter(pit.reader.head):
        unit = Unit(meter["currency"], meter["decimals"] + FINER_PLACES)
        closing = opening.plus(moved)
        yield {
            "currency": unit.name,
            "opening_meter": unit.of(opening.meter),
            "opening_reserve": unit.of(opening.reserve),
            "contributions": unit.of(moved.contributed),
            "house_funding": unit.of(moved.house - adjusted),
            "house_adjustments": unit.of(adjusted),
            "awards": unit.of(moved.awarded),
            "closing_meter": unit.of(closing.meter),
            "closing_reserve": unit.of(closing.reserve),
        }


def _changes(pit: ReportedPit, scope: ReportScope) -> Iterator[tuple[str, str | None, Jackpot]]:
    """Each one's time and type of event. Those that were not read come as one sum, of no type.

    A change is not a revision's `movement`, which leaves out what an amendment took back.
    """
    figures, seq, at = Jackpot(), 1, ""
    for recorded in pit.events():
        for entry in recorded.results:
            if isinstance(entry, InstructionEntry):
                continue
            before, after = jackpot_in(entry.before), jackpot_in(entry.after)
            if not pit.reader.covers(seq, entry.seq):
                yield at, None, _balanced(pit, entry.seq, before).minus(figures)
            elif seq == 1 and not isinstance(entry, JackpotEntry):
                raise Tampered(pit.name, entry.seq, "comes before the jackpot was seeded")
            elif before != figures:
                raise Tampered(pit.name, entry.seq, "does not start from the last jackpot")
            figures, seq = _balanced(pit, entry.seq, after), entry.seq
            at = scope.counted_at(recorded)
            yield at, recorded.entry.type, after.minus(before)
    if (head := pit.reader.head).jackpot and head.figures:
        yield at, None, _balanced(pit, head.figures, jackpot_in(head.jackpot)).minus(figures)


def _balanced(pit: ReportedPit, seq: int, figures: Jackpot) -> Jackpot:
    if figures.contributed + figures.house != figures.awarded + figures.meter + figures.reserve:
        raise Tampered(pit.name, seq, "holds a jackpot that does not balance")
    return figures
