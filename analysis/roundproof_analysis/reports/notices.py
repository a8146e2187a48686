"""What every report says of its period's cut-off, in a few lines however much crossed it.

Crossings are grouped so that a crowd of one sort cannot hide another: amendments, then play whose
two times are far apart, then play that merely straddles an edge.
"""

from bisect import insort
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from roundproof_analysis.reports.cut_off import COLUMNS, Crossing, CutOff
from roundproof_analysis.reports.reported_pit import ReportedPit, currency_in_words
from roundproof_analysis.reports.scope import Cell, ReportScope
from roundproof_ledger.recorded import RecordedEvent
from roundproof_replay.wording import Words

FAR_APART = timedelta(minutes=5)
ROWS_NAMED = {"approved": 10, "far": 10, "near": 3}
CURRENCIES_NAMED = 8
_COLUMNS = [column for column in COLUMNS.split() if column != "inside"]


class Listing(NamedTuple):
    heading: str
    summary: str
    columns: list[str]
    rows: list[list[Cell]]


@dataclass(slots=True)
class _Group:
    events: int = 0
    rows: int = 0
    paid: defaultdict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    largest: list[Crossing] = field(default_factory=list)

    def add(self, parts: list[Crossing], kept: int) -> None:
        self.events += 1
        self.rows += len(parts)
        for part in parts:
            if isinstance(paid := part.row.get("paid"), Decimal) and paid:
                self.paid[str(part.row["currency"])] += paid
            insort(self.largest, part, key=lambda each: (-each.size, -each.gap))
            del self.largest[kept:]

    def in_words(self, sort: str, say: Words) -> str:
        parts = [say(f"cut_off.{sort}", count=self.events)]
        if paid := sorted(self.paid.items(), key=lambda total: -abs(total[1])):
            totals = [
                f"{currency_in_words(currency, say)} {amount:,f}"
                for currency, amount in paid[:CURRENCIES_NAMED]
            ]
            totals += ["…"] * (len(paid) > CURRENCIES_NAMED)
            parts.append(say("cut_off.paid", totals="; ".join(totals)))
        if self.rows > len(self.largest):
            parts.append(say("cut_off.more", count=len(self.largest)))
        return " ".join(parts)


class Notice:
    """Takes every event that a report reads."""

    def __init__(self, scope: ReportScope) -> None:
        self._clock = scope.clock
        self._cut_off = CutOff(scope)
        self._groups: defaultdict[tuple[Cell, str], _Group] = defaultdict(_Group)

    def take(self, pit: ReportedPit, recorded: RecordedEvent) -> None:
        if parts := self._cut_off.take(pit, recorded):
            first = parts[0]
            sort = "approved" if first.is_approved else "far" if first.gap > FAR_APART else "near"
            self._groups[first.row["inside"], sort].add(parts, ROWS_NAMED[sort])

    def listings(self, say: Words) -> list[Listing]:
        listings = []
        for sort, inside in product(ROWS_NAMED, ("arrival", "at")):
            if group := self._groups.get((inside, sort)):
                counted = say("cut_off.counted" if inside == self._clock else "cut_off.not_counted")
                heading = say(f"cut_off.{inside}", counted=counted)
                rows = [[each.row.get(column) for column in _COLUMNS] for each in group.largest]
                listings.append(Listing(heading, group.in_words(sort, say), _COLUMNS, rows))
        return listings

    def about_unknown_arrivals(self, say: Words) -> str | None:
        count = self._cut_off.without_arrival
        return say("cut_off.no_arrival", count=count) if count else None
