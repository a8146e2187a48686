"""The account of each hold, kept from the instructions that name it.

Always: what was withheld = what is held + what was released + what was forfeited.
"""

from dataclasses import dataclass
from operator import add, sub
from typing import Literal, NamedTuple

from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import RecordedEvent
from roundproof_ledger.store.hold_index import HoldStatus
from roundproof_schemas.entries import InstructionEntry


class HeldMoney(NamedTuple):
    """Where withheld money stands, or how far an instruction moved it. In minor units."""

    held: int = 0
    """Waiting for review."""
    released: int = 0
    forfeited: int = 0

    @property
    def withheld(self) -> int:
        return self.held + self.released + self.forfeited

    def plus(self, other: "HeldMoney") -> "HeldMoney":
        return HeldMoney(*map(add, self, other))

    def minus(self, other: "HeldMoney") -> "HeldMoney":
        return HeldMoney(*map(sub, self, other))


NOTHING = HeldMoney()


@dataclass(slots=True)
class HoldAccount:
    id: str
    of: Literal["win", "refund"]
    operator: str
    player: str
    currency: str
    status: HoldStatus = "waiting"
    balance: HeldMoney = NOTHING


class Posting(NamedTuple):
    """What one instruction did to its hold."""

    entry: InstructionEntry
    account: HoldAccount
    moved: HeldMoney


class HoldAccounts:
    """Takes the events of a round, or of a whole pit, in the ledger's order."""

    def __init__(self) -> None:
        self.by_id: dict[str, HoldAccount] = {}

    def take(self, recorded: RecordedEvent) -> list[Posting]:
        return [
            self.post(entry)
            for entry in recorded.results
            if isinstance(entry, InstructionEntry) and entry.instruction.hold
        ]

    def post(self, entry: InstructionEntry) -> Posting:
        """Of an instruction that names a hold."""
        account, paid = self._account(entry, entry.instruction.hold or ""), entry.instruction
        before, withheld = account.balance, paid.withheld or 0
        if paid.kind == "release":
            account.status, account.balance = "released", HeldMoney(released=paid.amount)
        elif paid.kind == "forfeit" or account.status == "forfeited":
            # A forfeit is final, so whatever a later revision withholds is forfeited at once.
            account.status, account.balance = "forfeited", HeldMoney(forfeited=withheld)
        else:
            account.status, account.balance = (
                "waiting" if withheld else "empty",
                HeldMoney(withheld),
            )
        return Posting(entry, account, account.balance.minus(before))

    def _account(self, entry: InstructionEntry, hold_id: str) -> HoldAccount:
        paid = entry.instruction
        if hold_id == paid.id:
            owner = paid.operator, paid.player, paid.currency
            self.by_id[hold_id] = HoldAccount(hold_id, "win" if paid.revision else "refund", *owner)
        account = self.by_id.get(hold_id)
        if account is None or account.status == "released":
            raise MisshapenEntry(entry.pit, entry.seq, "it names a hold that is not in force")
        return account
