"""The only way to the wallet and to Kafka. Each step is written down before it is taken.

    debiting ──── the wallet took the stake ────> publishable
        │ no funds, or a crash                         │ malformed
        └───────────────> cancelling <─────────────────┘
                              └── rolled back ──> cancelled

So wherever the server dies, each debit ends up played, refunded or cancelled, and only one of them.
"""

import json
import uuid
from datetime import UTC, datetime
from typing import Any

from book import Account, Book, Refused
from journal import Item, Journal, Round

from roundproof import Publisher, VerdictReader
from roundproof.models import EventEntry


def draft(round: Round, type: str, **fields: object) -> bytes:
    """Ids are random, since whoever could guess one could use it first."""
    stamp = {"v": 1, "id": str(uuid.uuid4()), "at": datetime.now(UTC).isoformat()}
    return json.dumps(stamp | {"type": type, "pit": round.pit, "round": round.id} | fields).encode()


class Outbox:
    def __init__(
        self, journal: Journal, wallet: Book, publisher: Publisher, verdicts: VerdictReader
    ) -> None:
        self._journal, self._wallet = journal, wallet
        self._publisher, self._verdicts = publisher, verdicts

    def send(self, round: Round, event: bytes) -> EventEntry:
        """Anything but a bet."""
        return self._publish(round, self._journal.add(round, event, "publishable"))

    def bet(
        self, round: Round, account: Account, bet: str, stake: int, seat: int | None
    ) -> EventEntry | None:
        """None if the wallet would not give the stake. Roundproof refunds a bet that it refuses."""
        debit = str(uuid.uuid4())
        fields = account._asdict() | {"bet": bet, "amount": stake, "debit": debit, "seat": seat}
        item = self._journal.add(round, draft(round, "bet_placed", **fields), "debiting")
        try:
            self._wallet.debit_bets(debit, account, round.pit, round.id, {bet: stake})
        except Refused:
            self._journal.move(item, "cancelled")  # Nothing was taken.
            return None
        return self._publish(round, self._journal.move(item, "publishable"))

    def recover(self, round: Round) -> None:
        """What had already arrived is a duplicate, and has no effect."""
        for item in self._journal.items(round):
            if item.state == "publishable":
                self._publish(round, item)
            elif item.state != "cancelled":
                self._cancel(item)

    def debits(self, round: Round) -> set[tuple[Account, str, str]]:
        """The account, bet and debit of each stake that this table took and published."""
        items = (each for each in self._journal.items(round) if each.state == "publishable")
        events = (json.loads(each.event) for each in items)
        return {(_account(each), each["bet"], each["debit"]) for each in events if "debit" in each}

    def _publish(self, round: Round, item: Item) -> EventEntry:
        entry = self._verdicts.verdict_of(self._publisher.publish(item.event, pit=round.pit))
        if entry.code == "malformed" and "debit" in json.loads(item.event):
            self._cancel(item)
        return entry

    def _cancel(self, item: Item) -> None:
        """The wallet also takes the rollback of a debit that it never saw, and then bars it."""
        bet = json.loads(item.event)
        self._journal.move(item, "cancelling")
        self._wallet.roll_back(bet["debit"], _account(bet))
        self._journal.move(item, "cancelled")


def _account(bet: dict[str, Any]) -> Account:
    return Account(bet["operator"], bet["player"], bet["currency"])
