"""Stakes, returns and gross revenue, added up from the wallet instructions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from roundproof_analysis.mathematics import odds
from roundproof_analysis.reports.reported_pit import ReportedPit, Unit, round_rules_of
from roundproof_analysis.reports.scope import ReportScope, Row
from roundproof_replay.holds import NOTHING, HeldMoney
from roundproof_schemas.display import decimal_of
from roundproof_schemas.events import BETS
from roundproof_schemas.instructions import Line
from roundproof_schemas.rules import Rules, convert

_FIGURES = "bets staked returned adjusted gross_revenue refunded paid"
_RETURNS = "actual_return theoretical_return"
_WITHHELD = "held forfeited"
DAILY_COLUMNS = f"day pit operator table currency bet {_FIGURES} game {_RETURNS} {_WITHHELD}"
TOTAL_COLUMNS = f"pit operator currency game {_FIGURES} {_RETURNS} {_WITHHELD}"

ADJUSTMENT, HOLD = "adjustment", "hold"
"""They belong to no one bet, so each has a row of its own."""
_ORDER = (*BETS, ADJUSTMENT, HOLD)
_GAMES = dict.fromkeys(BETS, "main") | {"bonus": "bonus", "progressive": "progressive"}


class Place(NamedTuple):
    day: str
    operator: str
    table: str
    unit: Unit


@dataclass(slots=True)
class BetTotals:
    """In minor units. A bet that was voided or refused counts only in `refunded`."""

    bets: int = 0
    returned: int = 0
    adjusted: int = 0
    refunded: int = 0
    withheld: HeldMoney = NOTHING
    stakes: Counter[int] = field(default_factory=Counter)
    """By the `seq` of the rules that they were played under."""

    @classmethod
    def of(cls, parts: Iterable["BetTotals"]) -> "BetTotals":
        total = cls()
        for part in parts:
            total.bets += part.bets
            total.returned += part.returned
            total.adjusted += part.adjusted
            total.refunded += part.refunded
            total.withheld = total.withheld.plus(part.withheld)
            total.stakes.update(part.stakes)
        return total

    def count(self, line: Line, rules: int, sign: int) -> None:
        if line.outcome in ("void", "refund"):
            self.refunded += sign * line.returned
        else:
            self.bets += sign
            self.stakes[rules] += sign * line.stake
            self.returned += sign * line.returned

    def figures(self, unit: Unit) -> Row:
        staked, due = self.stakes.total(), self.returned + self.adjusted + self.refunded
        return {
            "currency": unit.name,
            "bets": self.bets,
            "staked": unit.of(staked),
            "returned": unit.of(self.returned),
            "adjusted": unit.of(self.adjusted),
            "gross_revenue": unit.of(staked - self.returned - self.adjusted),
            "refunded": unit.of(self.refunded),
            "paid": unit.of(due - self.withheld.held - self.withheld.forfeited),
            **unit.withholding(self.withheld),
        }


def daily(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    for place, bets in sorted(_by_place(pit, scope).items()):
        where: Row = {"day": place.day, "operator": place.operator, "table": place.table or None}
        for bet in sorted(bets, key=_ORDER.index):
            # The main game's bets have a theoretical return only together.
            game = _GAMES.get(bet)
            together = BetTotals.of(bets[each] for each in bets if _GAMES.get(each) == game)
            returns = _returns(pit, game, together) if game else {}
            yield where | {"bet": bet} | bets[bet].figures(place.unit) | returns


def totals(pit: ReportedPit, scope: ReportScope) -> Iterator[Row]:
    parts = defaultdict(list)
    for place, bets in _by_place(pit, scope).items():
        for bet, part in bets.items():
            parts[place.operator, place.unit, _GAMES.get(bet, bet)].append(part)
    for operator, unit, game in sorted(parts):
        total = BetTotals.of(parts[operator, unit, game])
        yield {"operator": operator, **total.figures(unit), **_returns(pit, game, total)}


def _by_place(pit: ReportedPit, scope: ReportScope) -> dict[Place, dict[str, BetTotals]]:
    """A later revision takes out the lines that it replaces, on its own day."""
    places: dict[Place, dict[str, BetTotals]] = defaultdict(lambda: defaultdict(BetTotals))
    for recorded in pit.events():
        if not (payments := scope.payments(recorded)):
            continue
        day = scope.period.local(scope.counted_at(recorded)).date().isoformat()
        for entry in payments:
            paid = entry.instruction
            bets = places[Place(day, paid.operator, paid.table or "", pit.unit_of(paid))]
            rules = round_rules_of(recorded) if paid.revision else 0
            if paid.kind == ADJUSTMENT:
                bets[ADJUSTMENT].adjusted += paid.amount
            if paid.hold:
                bets[HOLD].withheld = bets[HOLD].withheld.plus(pit.moved_by(paid))
            for line in paid.lines:
                bets[line.bet].count(line, rules, +1)
            if replaced := pit.replaced_by(entry):
                for line in replaced.instruction.lines:
                    bets[line.bet].count(line, rules, -1)
    return places


def _returns(pit: ReportedPit, game: str, total: BetTotals) -> Row:
    """Each rule set's theoretical return weighs as much as was staked under it."""
    row: Row = {"game": game}
    if (staked := total.stakes.total()) <= 0:
        return row
    row["actual_return"] = _percent(Fraction(total.returned, staked))
    expected = Fraction(0)
    for seq, stake in total.stakes.items():
        if stake:
            share = _theoretical(game, pit.reader.rule_set_at(seq).rules.model_dump_json())
            if share is None:
                return row
            expected += stake * share
    return row | {"theoretical_return": _percent(expected / staked)}


@lru_cache(maxsize=256)
def _theoretical(game: str, rules_json: str) -> Fraction | None:
    rules = Rules.model_validate_json(rules_json)
    if game == "main":
        return odds.main_game_return(rules)
    return odds.bonus_return(rules) if game == "bonus" else odds.progressive_return(rules)


def _percent(share: Fraction) -> Decimal:
    return decimal_of(convert(10_000, share), 2)
