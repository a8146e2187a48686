"""A game server's duties, in one round. With a worker running:

    python examples/game_server.py localhost:9092

It debits a stake and then publishes the bet. From there on Roundproof decides what flows back,
refunds included, with one exception: a malformed bet counts for nothing, so its debit is the game
server's to cancel. It keeps nothing on disk: `examples/table_server` is a whole server, which
survives a crash.

If the pit has controls and rules already, add `--key FILE --origin NAME` to sign the close.
"""

import argparse
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from roundproof import Publisher, SigningKey, VerdictReader, sign_close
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
        self.dealt: list[dict[str, Any]] = []
        self.sign: Callable[..., bytes] | None = None

    def send(self, type: str, **fields: Any) -> EventEntry:
        """Each call makes a new id, as a retry after a refusal needs."""
        stamp = {"v": 1, "id": str(uuid.uuid4()), "pit": "example", "at": datetime.now(UTC)}
        event = stamp | {"type": type, "round": self.round} | fields
        if type == "cards_dealt":  # The table signs what it saw, never what it reads back.
            self.dealt.append(event)
        if type == "round_closed" and self.sign:
            receipt = self.publisher.publish(self.sign(event, deals=self.dealt))
        else:
            receipt = self.publisher.publish(event)
        entry = self.verdicts.verdict_of(receipt)
        print(f"{type}: {entry.verdict}", f"({entry.reason or entry.code})" if entry.code else "")
        return entry

    def bet(self, bet: str, amount: float, **fields: Any) -> None:
        debit = str(uuid.uuid4())  # It must never come again, and nobody must be able to guess it.
        self.wallet.debit(debit, amount)
        who = {"operator": "acme", "player": "ann", "currency": "USD"}
        entry = self.send("bet_placed", bet=bet, amount=amount, debit=debit, **who, **fields)
        if entry.code == "malformed":
            self.wallet.cancel(debit)


def play(table: Table) -> None:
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Plays one round in the pit `example`.")
    parser.add_argument("kafka", metavar="HOST:PORT")
    parser.add_argument("prefix", nargs="?", help="the start of the topics' names")
    parser.add_argument("--key", metavar="FILE", help="the private key of table T1")
    parser.add_argument("--origin", metavar="NAME", help="that of the pit's controls")
    options = parser.parse_args()
    if bool(options.key) != bool(options.origin):
        parser.error("give both --key and --origin, or neither")
    kafka, prefix = options.kafka, options.prefix
    # The reader is opened first, so that it misses no verdict.
    with VerdictReader(kafka, prefix=prefix) as reader, Publisher(kafka, prefix=prefix) as writer:
        table = Table(writer, reader, Wallet())
        if options.key:
            table.sign = partial(sign_close, key=SigningKey(options.key), origin=options.origin)
        else:  # Under controls, only officers can do this.
            approval = {"reason": "opening", "requested_by": "floor", "approved_by": "manager"}
            table.send("rules_published", rules=Rules.default(), **approval)
        play(table)
    print(f"Now try: roundproof replay {table.round} --kafka {kafka}")
