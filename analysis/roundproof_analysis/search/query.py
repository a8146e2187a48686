"""What is asked for, and whether a row answers it."""

from dataclasses import dataclass, field
from typing import Literal

from roundproof_analysis.search.summaries import Summary
from roundproof_replay.periods import Period
from roundproof_schemas.rules import HANDS

Status = Literal["open", "closed", "voided", "amended", "refused", "held"]

OF_A_PLAYER = ("refused", "held")
"""The statuses that go with an instruction, so the index has them for open rounds too."""


@dataclass(frozen=True, slots=True)
class Query:
    pit: str | None = None
    operator: str | None = None
    player: str | None = None
    debit: str | None = None
    table: str | None = None
    dealer: str | None = None
    deck: str | None = None
    prize: str | None = None
    """A line such as `p2:full_house` or `aa`, or a whole table such as `p1`."""
    status: Status | None = None
    period: Period = field(default_factory=Period)
    round: str | None = None
    entry: int | None = None
    """The `seq` in `pit` of the instruction whose row is wanted."""

    @property
    def is_about_players(self) -> bool:
        """Then there is a row for each player of a round, and otherwise one for the round."""
        words = self.operator, self.player, self.debit, self.prize
        return any(words) or self.status in OF_A_PLAYER

    @property
    def prize_lines(self) -> list[str]:
        if self.prize in ("p1", "p2", "p3"):
            return [f"{self.prize}:{hand}" for hand in HANDS]
        return [self.prize] if self.prize else []

    def matches(self, summary: Summary) -> bool:
        if self.pit and self.pit != summary.pit:
            return False
        for name in ("round", "operator", "player", "table", "dealer", "deck"):
            if getattr(self, name) not in (None, getattr(summary, name)):
                return False
        statuses = {summary.status, "amended" * summary.is_amended}
        statuses |= {"refused" * bool(summary.refused), "held" * bool(summary.holds)}
        return (
            self.debit in (None, *summary.debits)
            and self.status in (None, *statuses)
            and (not self.prize or not set(self.prize_lines).isdisjoint(summary.prizes))
        )
