"""A wallet's book on PostgreSQL. Each call is one transaction, and is safe to repeat."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import psycopg
from debit_check import mismatch

from roundproof import WalletPosition
from roundproof.models import Instruction


class Account(NamedTuple):
    operator: str
    player: str
    currency: str


class Refused(Exception):
    """Nothing was changed."""


class Conflict(Refused):
    """Two things claim one id or one `seq`, so a person must look."""


class NotDebited(Refused):
    """An instruction pays for a bet that this wallet did not debit."""


class Book:
    """One connection, for one thread. Any number of books may share a database."""

    def __init__(self, database: str) -> None:
        self.db = psycopg.connect(database, autocommit=True)

    def close(self) -> None:
        self.db.close()

    def create_tables(self) -> None:
        with self.db.transaction():
            self.db.execute("SELECT pg_advisory_xact_lock(1)")  # Two wallets may start at once.
            self.db.execute(Path(__file__).with_name("schema.sql").read_bytes())

    def apply(
        self,
        instruction: Instruction,
        position: WalletPosition | None = None,
        *,
        check_debits: bool = False,
    ) -> None:
        """Whatever its kind, and whatever the balance: what is not there becomes debt."""
        account = Account(instruction.operator, instruction.player, instruction.currency)
        with self.db.transaction():
            self._lock(account)
            is_checked = check_debits and self._find("instruction", instruction.id, account) is None
            why_not = mismatch(self.db, instruction) if is_checked else None
            if not why_not:
                self._pay(instruction, account)
            self._check_awaited(instruction)  # Even a rejected one has come, so others may follow.
            if position and not why_not:
                self._advance(position)
        if why_not:
            raise NotDebited(why_not)

    def deposit(self, id: str, account: Account, amount: int) -> None:
        with self.db.transaction():
            self._lock(account)
            self._move("deposit", id, account, _positive(amount))

    def debit(self, id: str, account: Account, stake: int) -> None:
        """The game server calls this before it publishes the bet."""
        with self.db.transaction():
            net = self._lock(account)
            if self._find("rollback", id, account) is not None:
                raise Refused(f"Debit {id!r} was rolled back.")
            if self._move("debit", id, account, -_positive(stake)) and stake > net:
                raise Refused(f"The balance does not cover debit {id!r}.")

    def debit_bets(
        self, id: str, account: Account, pit: str, round: str, stakes: Mapping[str, int]
    ) -> None:
        """A `debit` that says what it is for, such as `{"ante": 1000, "bonus": 100}`."""
        rows = {(pit, round, bet, _positive(stake)) for bet, stake in stakes.items()}
        key = id, account.operator
        with self.db.transaction():
            self.debit(id, account, sum(stakes.values()))
            query = "SELECT pit, round, bet, stake FROM stakes WHERE (debit, operator) = (%s, %s)"
            known = set(self.db.execute(query, key))
            if known and known != rows:
                raise Conflict(f"The debit {id!r} is known, for other bets.")
            self.db.cursor().executemany(
                """INSERT INTO stakes (debit, operator, pit, round, bet, stake)
                   VALUES (%s, %s, %s, %s, %s, %s)""",
                [(*key, *row) for row in rows - known],
            )

    def roll_back(self, id: str, account: Account) -> None:
        """For a debit that is not published. If this overtakes its debit, the debit is refused."""
        with self.db.transaction():
            self._lock(account)
            self._move("rollback", id, account, -(self._find("debit", id, account) or 0))

    def balance_and_debt(self, account: Account) -> tuple[int, int]:
        query = "SELECT balance, debt FROM accounts WHERE (operator, player, currency) = (%s,%s,%s)"
        return self.db.execute(query, account).fetchone() or (0, 0)

    def positions(self) -> list[WalletPosition]:
        return [WalletPosition(*row) for row in self.db.execute("SELECT * FROM positions")]

    def add(self, account: Account, amount: int) -> None:
        """Only inside the transaction that records why."""
        query = "UPDATE accounts SET net = net + %s WHERE (operator, player, currency) = (%s,%s,%s)"
        self.db.execute(query, (amount, *account))

    def _pay(self, instruction: Instruction, account: Account) -> None:
        if self._move("instruction", instruction.id, account, instruction.amount):
            self._store(instruction)
        else:
            self._check_repeat(instruction)

    def _lock(self, account: Account) -> int:
        """Opens the account if it is new, holds it until the commit, and gives its net figure."""
        [(net,)] = self.db.execute(
            """INSERT INTO accounts (operator, player, currency) VALUES (%s, %s, %s)
               ON CONFLICT (operator, player, currency) DO UPDATE SET net = accounts.net
               RETURNING net""",
            account,
        )
        return int(net)

    def _move(self, kind: str, id: str, account: Account, amount: int) -> bool:
        """False for a repeat."""
        is_new = self.db.execute(
            "INSERT INTO movements VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING",
            (kind, id, *account, amount),
        ).rowcount
        if is_new:
            self.add(account, amount)
        elif self._find(kind, id, account) != amount:
            raise Conflict(f"The {kind} {id!r} is known, with another amount.")
        return bool(is_new)

    def _find(self, kind: str, id: str, account: Account) -> int | None:
        row = self.db.execute(
            """SELECT player, currency, amount FROM movements
               WHERE (kind, id, operator) = (%s, %s, %s)""",
            (kind, id, account.operator),
        ).fetchone()
        if row and row[:2] != (account.player, account.currency):
            raise Conflict(f"The {kind} {id!r} is known, for another account.")
        return row[2] if row else None

    def _store(self, new: Instruction) -> None:
        if not self.db.execute(
            "INSERT INTO instructions VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING",
            (new.id, new.operator, new.pit, new.seq, new.model_dump_json()),
        ).rowcount:
            raise Conflict(
                f"The instruction {new.id!r} has seq {new.seq} of pit {new.pit!r}, "
                "which is known with another id."
            )

    def _check_repeat(self, again: Instruction) -> None:
        """Where no content was stored, the account and the amount are all there is to compare."""
        query = "SELECT content FROM instructions WHERE (id, operator) = (%s, %s)"
        for (content,) in self.db.execute(query, (again.id, again.operator)):
            if Instruction.model_validate_json(content).model_dump() != again.model_dump():
                raise Conflict(f"The instruction {again.id!r} is known, with other content.")

    def _check_awaited(self, instruction: Instruction) -> None:
        """What was taken back must come again, though its sender may think it delivered."""
        stream = instruction.pit, instruction.operator
        query = "SELECT seq FROM awaited WHERE (pit, operator) = (%s, %s)"
        for (seq,) in self.db.execute(query, stream):
            if instruction.seq > seq:
                raise Refused(f"Pit {instruction.pit!r} must be sent again from seq {seq}.")
            if instruction.seq == seq:
                self.db.execute("DELETE FROM awaited WHERE (pit, operator) = (%s, %s)", stream)

    def _advance(self, position: WalletPosition) -> None:
        """Never backwards: a second wallet may be ahead of this one."""
        self.db.execute(
            """INSERT INTO positions VALUES (%s, %s, %s, %s, %s, %s)
               ON CONFLICT (pit, operator) DO UPDATE
               SET (seq, partition, "offset", all_operators) =
                   (excluded.seq, excluded.partition, excluded."offset", excluded.all_operators)
               WHERE positions.seq < excluded.seq""",
            position,
        )


def _positive(amount: int) -> int:
    if type(amount) is not int or amount <= 0:
        raise Refused(f"{amount!r} is not a positive number of minor units.")
    return amount
