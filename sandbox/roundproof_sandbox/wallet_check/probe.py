"""What cases are written with: made-up instructions, and what must follow from sending them."""

import json
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from threading import Barrier
from typing import Any, Literal

from roundproof_sandbox.wallet_check.endpoint import Account, Answer, Endpoint, Failed
from roundproof_schemas.fields import utc_text
from roundproof_services.http_client import signed

Fields = dict[str, Any]
STAKE = 100


class Probe:
    def __init__(self, endpoint: Endpoint, account: Account) -> None:
        self.endpoint = endpoint
        self.account = account

    def win(self, amount: int) -> Fields:
        """Each is the first of a new pit, so a wallet that checks `seq` never sees a gap."""
        return self._first("settlement", amount, [_line(amount, "win" if amount else "lose")])

    def held_win(self) -> Fields:
        """The stake is paid, and the winnings wait."""
        return self.held(self.win(STAKE + 400), 400)

    def refund(self) -> Fields:
        refund = self._first("refund", STAKE, [_line(STAKE, "refund")])
        return refund | {"table": None, "revision": 0, "reason": "unknown_round"}

    def adjustment(self, amount: int) -> Fields:
        return self._first("adjustment", amount, []) | {"revision": 0, "reason": "wallet-check"}

    def correction(self, previous: Fields, amount: int) -> Fields:
        returned = previous["returned"] + amount
        return previous | {
            "id": str(uuid.uuid4()),
            "seq": previous["seq"] + 1,
            "kind": "resettlement",
            "revision": previous["revision"] + 1,
            "amount": amount,
            "returned": returned,
            "lines": [previous["lines"][0] | {"returned": returned}],
            "reason": "wallet-check",
        }

    def held(self, instruction: Fields, withheld: int) -> Fields:
        """The same instruction under controls, where it begins a hold."""
        amount = instruction["amount"] - withheld
        return instruction | {"amount": amount, "withheld": withheld, "hold": instruction["id"]}

    def held_correction(self, previous: Fields, more: int) -> Fields:
        """The round returns more than it did, and the hold keeps that too."""
        return self.correction(previous, more) | {
            "amount": 0,
            "withheld": previous["withheld"] + more,
        }

    def resolution(self, held: Fields, kind: Literal["release", "forfeit"]) -> Fields:
        amount = held["withheld"] if kind == "release" else 0
        return held | {
            "id": str(uuid.uuid4()),
            "seq": held["seq"] + 1,
            "kind": kind,
            "revision": 0,
            "amount": amount,
            "staked": 0,
            "returned": 0,
            "lines": [],
            "reason": "wallet-check",
            "withheld": held["withheld"] - amount,
        }

    def settled_again(self, first: Fields, amount: int) -> Fields:
        """The same id and `seq` with another amount, as after a restore that lost the first."""
        lines = [first["lines"][0] | {"returned": amount}]
        return first | {"amount": amount, "returned": amount, "lines": lines}

    def send(self, sent: Fields | list[Fields], *keys: bytes) -> None:
        """As `deliver` would. Anything but a 2xx fails the case."""
        answer = self._post(sent, *keys)
        if not answer.is_success:
            raise Failed(f"The wallet answered {answer}.")

    def send_at_once(self, instructions: list[Fields]) -> None:
        """A wallet may turn some away while it is busy; those are sent again, one by one."""
        start = Barrier(len(instructions))

        def post(instruction: Fields) -> Answer:
            start.wait()
            return self._post(instruction)

        with ThreadPoolExecutor(len(instructions)) as threads:
            answers = list(threads.map(post, instructions))
        for instruction, answer in zip(instructions, answers, strict=True):
            if answer.status not in (409, 429) and 300 <= answer.status < 500:
                raise Failed(f"The wallet answered {answer}.")
            if not answer.is_success:
                self.send(instruction)

    def observe(self, instruction: Fields) -> tuple[Answer, int]:
        """The answer, whatever it is, and how far the balance moved."""
        before = self.endpoint.net_balance()
        answer = self._post(instruction)
        return answer, self.endpoint.net_balance() - before

    def expect_refusal(self, what: str, body: bytes, headers: dict[str, str]) -> None:
        with self.moving(0):
            answer = self.endpoint.post(body, headers)
            if not 400 <= answer.status < 500:
                raise Failed(f"The wallet answered {answer} to {what}.")

    @contextmanager
    def moving(self, amount: int) -> Iterator[None]:
        """What is sent inside must move the balance by exactly this much."""
        before = self.endpoint.net_balance()
        yield
        moved = self.endpoint.net_balance() - before
        if moved != amount:
            raise Failed(f"The balance moved by {moved:,}, not by {amount:,}.")

    def expect_applied(self, instruction: Fields, *keys: bytes) -> None:
        with self.moving(instruction["amount"]):
            self.send(instruction, *keys)

    def _post(self, sent: Fields | list[Fields], *keys: bytes) -> Answer:
        id = f"batch_{sent[0]['id']}_{len(sent)}" if isinstance(sent, list) else sent["id"]
        body = body_of(sent)
        return self.endpoint.post(body, signed(id, body, *(keys or [self.endpoint.key])))

    def _first(self, kind: str, amount: int, lines: list[Fields]) -> Fields:
        name = f"wallet-check-{uuid.uuid4().hex[:16]}"
        return {
            "v": 1,
            "id": str(uuid.uuid4()),
            "seq": 1,
            "kind": kind,
            "pit": name,
            "table": "wallet-check",
            "round": name,
            **self.account._asdict(),
            "revision": 1,
            "amount": amount,
            "staked": STAKE * len(lines),
            "returned": amount,
            "lines": lines,
            "reason": None,
            "at": utc_text(datetime.now(UTC)),
        }


def body_of(sent: Fields | list[Fields]) -> bytes:
    return json.dumps(sent, separators=(",", ":"), ensure_ascii=False).encode()


def _line(returned: int, outcome: str) -> Fields:
    bet = {"bet": "ante", "debit": f"wallet-check-{uuid.uuid4()}", "stake": STAKE}
    return bet | {"returned": returned, "outcome": outcome}
