"""A game server's duties, in one round. With a worker running:

    python examples/game_server.py localhost:9092

It debits a stake and then publishes the bet. From there on Roundproof decides what flows back,
refunds included, with one exception: a malformed bet counts for nothing, so its debit is the game
server's to cancel. A real server saves each event before publishing it, and after a crash
publishes it again unchanged.
"""

import sys
import uuid
from datetime import UTC, datetime
from typing import Any

from roundproof import Publisher, VerdictReader
from roundproof.models import EventEntry, Rules


class Wallet:
    """Stands in for the operator's wallet."""

    def debit(self, debit: str, amount: float) -> None:
        print(f"wallet: took {amount} as debit {debit}")

    def cancel(self, debit: str) -> None:
        print(f"wallet: cancelled debit {debit}")


class Table:
    def __init__(self, publisher: Publisher, verdicts: VerdictReader, wallet: Wallet) -> None:
        self.publisher = publisher
        self.verdicts = verdicts
        self.wallet = wallet
        self.round: str | None = None

    def send(self, type: str, **fields: Any) -> EventEntry:
        """Each call makes a new id, as a retry after a refusal needs."""
        stamp = {"v": 1, "id": str(uuid.uuid4()), "pit": "example", "at": datetime.now(UTC)}
        receipt = self.publisher.publish(stamp | {"type": type, "round": self.round} | fields)
        entry = self.verdicts.verdict_of(receipt)
        print(f"{type}: {entry.verdict}", f"({entry.reason or entry.code})" if entry.code else "")
        return entry

    def bet(self, bet: str, amount: float, **fields: Any) -> None:
        debit = str(uuid.uuid4())  # A debit belongs to one round, so its id must never come again.
        self.wallet.debit(debit, amount)
        who = {"operator": "acme", "player": "ann", "currency": "USD"}
        entry = self.send("bet_placed", bet=bet, amount=amount, debit=debit, **who, **fields)
        if entry.code == "malformed":
            self.wallet.cancel(debit)


def play(table: Table) -> None:
    approval = {"reason": "opening night", "requested_by": "floor", "approved_by": "manager"}
    table.send("rules_published", rules=Rules.default(), **approval)
    table.round = f"round-{uuid.uuid4()}"
    table.send("round_opened", table="T1")
    table.bet("ante", 1000, seat=1)
    table.bet("bonus", 10.5)  # A bug: amounts are whole minor units.
    table.send("betting_closed")
    table.send("cards_dealt", to="seat", seat=1, cards=["Ah", "Ad"])
    table.bet("flop", 2000)
    for street, cards in (("flop", ["2c", "7d", "9h"]), ("turn", ["Js"]), ("river", ["4c"])):
        table.send("cards_dealt", to=street, cards=cards)
    if table.send("round_closed").code == "cards_missing":  # The scanner missed the dealer's.
        table.send("cards_dealt", to="dealer", cards=["Kc", "3d"])
        table.send("round_closed")
    print(f"Now try: roundproof replay {table.round} --kafka {sys.argv[1]}")


if __name__ == "__main__":
    kafka, prefix = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else None
    # The reader is opened first, so that it misses no verdict.
    with VerdictReader(kafka, prefix=prefix) as reader, Publisher(kafka, prefix=prefix) as writer:
        play(Table(writer, reader, Wallet()))
