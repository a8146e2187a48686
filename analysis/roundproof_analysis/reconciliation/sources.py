"""The ledger's side of a reconciliation: a ledger itself, or an operator's statement of it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from roundproof_analysis.reconciliation.ledger_side import LedgerSide, PeriodSide
from roundproof_analysis.reconciliation.matching import Window
from roundproof_analysis.statements.files import Heading, is_statement, reading_statement, widened
from roundproof_analysis.statements.lines import Line, PitLine
from roundproof_ledger.sources import FileSource, Progress, Source, reading
from roundproof_replay.periods import Period
from roundproof_schemas.errors import BadInput


@dataclass(frozen=True, slots=True)
class ReconciliationScope:
    operator: str
    window: Window
    pit: str | None = None
    decimals: Mapping[str, int] = field(default_factory=dict)
    """For currencies that no rules know, in which a bet can only be refunded."""


@contextmanager
def side_in(
    source: Source, scope: ReconciliationScope, progress: Progress
) -> Iterator[tuple[Window, LedgerSide]]:
    if not (isinstance(source, FileSource) and is_statement(source.path)):
        period = widened(scope.window.period, scope.window.grace)
        with reading(source, scope.pit) as store:
            yield scope.window, PeriodSide(store, scope.operator, scope.pit, period, progress)
        return
    with reading_statement(source.path) as (heading, lines):
        yield _window_within(heading, scope), LedgerSide(enumerate(_of_pit(lines, scope.pit)))


def _window_within(heading: Heading, scope: ReconciliationScope) -> Window:
    """An edge that was not given is the statement's own."""
    if heading.operator != scope.operator:
        raise BadInput(f"That statement is of operator {heading.operator}, not {scope.operator}.")
    asked, covered = scope.window.period, heading.period
    end = covered.end if asked.end == Period().end else asked.end
    period = replace(asked, start=asked.start or covered.start, end=end)
    if not covered.start <= period.start < period.end <= covered.end:
        span = f"from {heading.start or 'the start'} until {heading.end or 'the end'}"
        raise BadInput(f"That statement covers only the time {span}.")
    return replace(scope.window, period=period)


def _of_pit(lines: Iterator[Line], wanted: str | None) -> Iterator[Line]:
    pit, is_found = None, wanted is None
    for line in lines:
        pit = line.pit if isinstance(line, PitLine) else pit
        if wanted in (None, pit):
            is_found = True
            yield line
    if not is_found:
        raise BadInput(f"The statement has no pit {wanted}.")
