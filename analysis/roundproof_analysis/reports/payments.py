"""What one event's instructions come to, for each operator and currency."""

from collections import defaultdict
from dataclasses import dataclass

from roundproof_analysis.reports.reported_pit import ReportedPit, Unit
from roundproof_analysis.reports.scope import Row
from roundproof_ledger.recorded import RecordedEvent
from roundproof_replay.holds import NOTHING, HeldMoney


@dataclass(slots=True)
class Payment:
    players: int = 0
    staked: int = 0
    paid: int = 0
    withheld: HeldMoney = NOTHING

    def figures(self, operator: str, unit: Unit) -> Row:
        row: Row = {"operator": operator, "players": self.players, "currency": unit.name}
        row |= {"staked": unit.of(self.staked), "paid": unit.of(self.paid)}
        return row | unit.withholding(self.withheld)


def payments_of(
    pit: ReportedPit, recorded: RecordedEvent
) -> defaultdict[tuple[str, Unit], Payment]:
    payments: defaultdict[tuple[str, Unit], Payment] = defaultdict(Payment)
    for paid in recorded.instructions:
        payment = payments[paid.operator, pit.unit_of(paid)]
        payment.players += 1
        payment.staked += paid.staked
        payment.paid += paid.amount
        if paid.hold:
            payment.withheld = payment.withheld.plus(pit.moved_by(paid))
    return payments
