"""A row of results: a summary with what it did to a wallet, or the mark of an unreadable round."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from roundproof_analysis.search.summaries import Summary
from roundproof_ledger.store.search.index import NO_TIME
from roundproof_schemas.entries import InstructionEntry, LinkedEntry
from roundproof_schemas.errors import RoundproofError


class Amounts(NamedTuple):
    """A player's money in one currency, counted as a round's view counts it."""

    decimals: int | None
    staked: int = 0
    """Every debit, refused ones too."""
    in_play: int = 0
    """The part of `staked` that is on the table, and so is neither won nor lost."""
    paid: int = 0
    """The sum of the instructions' amounts."""
    withheld: int = 0
    forfeited: int = 0

    @property
    def net(self) -> int:
        return self.paid - (self.staked - self.in_play)

    def plus(self, other: "Amounts") -> "Amounts":
        decimals = other.decimals if self.decimals is None else self.decimals
        return Amounts(decimals, *map(sum, zip(self[1:], other[1:], strict=True)))


@dataclass(slots=True)
class Row:
    summary: Summary
    amounts: dict[str, Amounts] = field(default_factory=dict)
    """By currency, in a player's row."""
    is_early: bool = False
    """It has only what came before the round opened. A row at the opening has that as well."""
    damage: RoundproofError | None = None
    """Why the round cannot be read. Then its summary says only where it is."""

    @property
    def has_time(self) -> bool:
        return self.summary.opened != NO_TIME

    @property
    def key(self) -> tuple[object, ...]:
        """Two rows with the same one are the same row."""
        each = self.summary
        record = each.refused[0].entry if each.status == "malformed" else None
        return (
            each.pit,
            each.round,
            each.opened,
            each.operator,
            each.player,
            record,
            not self.damage,
        )


def amounts_of(
    row: Summary, entries: list[LinkedEntry], decimals_of: Callable[[str], int | None]
) -> dict[str, Amounts]:
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    if row.currency and row.staked:
        sums[row.currency].update(staked=row.staked, in_play=row.staked * (row.status == "open"))
    paid = [each.instruction for each in entries if isinstance(each, InstructionEntry)]
    for each in paid:
        sums[each.currency].update(paid=each.amount, staked=each.staked * (each.kind == "refund"))
    begun = {each.id for each in paid}
    for hold in row.holds:
        if hold.hold in begun and hold.status != "released":
            name = "forfeited" if hold.status == "forfeited" else "withheld"
            sums[hold.currency][name] += hold.amount
    return {code: Amounts(decimals_of(code), **its) for code, its in sums.items()}
