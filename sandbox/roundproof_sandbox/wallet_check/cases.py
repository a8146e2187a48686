"""The cases, in the order that they run. Each tries one thing, so that a failure names it."""

import secrets
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from roundproof_sandbox.wallet_check.probe import STAKE, Probe, body_of
from roundproof_services.http_client import signed

RACES, RACERS = 5, 4
"""A race is lost only sometimes, so it is run several times."""
BEYOND_A_DOUBLE = 2**53 + 1

Attempt = Callable[[Probe], None]


class Case(NamedTuple):
    name: str
    fix: str
    attempt: Attempt


CASES: list[Case] = []


def case(fix: str) -> Callable[[Attempt], Attempt]:
    def register(attempt: Attempt) -> Attempt:
        CASES.append(Case(attempt.__name__, fix, attempt))
        return attempt

    return register


@case("Verify with the same secret, add `amount` in minor units, commit, then answer 2xx.")
def credit(probe: Probe) -> None:
    probe.expect_applied(probe.win(200))


@case("Store each `id` with its credit. For a known `id`, change nothing and answer 2xx.")
def repeat(probe: Probe) -> None:
    instruction = probe.win(200)
    probe.expect_applied(instruction)
    probe.send(probe.win(200))  # Remembering only the last id is not enough.
    with probe.moving(0):
        probe.send(instruction)


@case("Insert the `id` under a unique key in the credit's transaction; a look-up first races.")
def same_at_once(probe: Probe) -> None:
    for _ in range(RACES):
        with probe.moving(200):
            probe.send_at_once([probe.win(200)] * RACERS)


@case("Add to the balance in one statement, or lock it: pits pay one player at the same time.")
def different_at_once(probe: Probe) -> None:
    for _ in range(RACES):
        with probe.moving(200 * RACERS):
            probe.send_at_once([probe.win(200) for _ in range(RACERS)])


@case("Accept an `amount` of 0: it is how a lost round ends.")
def zero_amount(probe: Probe) -> None:
    probe.expect_applied(probe.win(0))


@case("Add `amount` with its sign: an amendment can take money back.")
def negative_amount(probe: Probe) -> None:
    probe.send(probe.win(200))
    probe.expect_applied(probe.adjustment(-150))


@case("Let the balance go below 0, or book the rest as debt and report it as `debt`.")
def debt(probe: Probe) -> None:
    amount = max(probe.endpoint.net_balance(), 0) + 700
    probe.expect_applied(probe.adjustment(-amount))
    probe.expect_applied(probe.adjustment(amount))


@case("Credit a `refund` like any instruction. Its `table` may be null, and its `revision` is 0.")
def refund(probe: Probe) -> None:
    probe.expect_applied(probe.refund())


@case("Tell repeats by `id`, not by round, and add `amount`, not `returned`.")
def resettlement(probe: Probe) -> None:
    first = probe.win(200)
    probe.send(first)
    probe.expect_applied(probe.correction(first, 300))


@case("Apply `amount` whatever the `kind`: later versions may add kinds.")
def unknown_kind(probe: Probe) -> None:
    probe.expect_applied(probe.win(200) | {"kind": "a_later_kind"})


@case("Ignore fields that you do not know, also in `lines`, and verify the body's raw bytes.")
def unknown_field(probe: Probe) -> None:
    instruction, later = probe.win(200), {"a_later_field": {"note": "皇家同花顺"}}
    probe.expect_applied(instruction | later | {"lines": [instruction["lines"][0] | later]})


@case("Add `amount`, not `returned` or the lines: under a hold, they include what is `withheld`.")
def held_win(probe: Probe) -> None:
    held = probe.held_win()
    probe.expect_applied(held)
    probe.expect_applied(probe.held_correction(held, 300))


@case("Add a `refund`'s `amount`, which is 0 under a hold. Never roll back its debit instead.")
def held_refund(probe: Probe) -> None:
    refund = probe.refund() | {"table": "wallet-check", "reason": "bad_amount"}
    probe.expect_applied(probe.held(refund, STAKE))


@case("Add the `amount` of a `release`, though its round is over and its `returned` is 0.")
def release(probe: Probe) -> None:
    probe.send(held := probe.held_win())
    probe.expect_applied(probe.resolution(held, "release"))


@case("Accept a `forfeit` and move no money: what it gives as `withheld` was never paid.")
def forfeit(probe: Probe) -> None:
    probe.send(held := probe.held_win())
    probe.expect_applied(probe.resolution(held, "forfeit"))


@case("Verify `webhook-signature` over the id, timestamp and body first; else answer 401.")
def bad_signature(probe: Probe) -> None:
    instruction = probe.win(200)
    id, body = instruction["id"], body_of(instruction)
    rightly = signed(id, body, probe.endpoint.key)
    unsigned = {name: value for name, value in rightly.items() if name != "webhook-signature"}
    probe.expect_refusal("another secret's signature", body, signed(id, body, _another_key()))
    probe.expect_refusal("a changed body", body_of(instruction | {"amount": 201}), rightly)
    probe.expect_refusal("a request with no signature", body, unsigned)


@case("Answer 401 where `webhook-timestamp` is more than five minutes from your clock.")
def old_timestamp(probe: Probe) -> None:
    instruction = probe.win(200)
    body = body_of(instruction)
    headers = signed(instruction["id"], body, probe.endpoint.key, age=timedelta(hours=1))
    probe.expect_refusal("a request signed an hour ago", body, headers)


@case("Split `webhook-signature` at spaces, and accept the request if any part is right.")
def rotated_secret(probe: Probe) -> None:
    probe.expect_applied(probe.win(200), _another_key(), probe.endpoint.key)
    probe.expect_applied(probe.win(200), probe.endpoint.key, _another_key())


@case("Apply an array in order, each instruction once by its own `id`, not by `webhook-id`.")
def batch(probe: Probe) -> None:
    first = probe.win(200)
    second = probe.correction(first, 30)
    with probe.moving(230):
        probe.send([first, second])
    with probe.moving(4):  # After a crash, a batch may overlap the last one.
        probe.send([second, probe.correction(second, 4)])


# Last, because a balance that has been rounded would fail every later case too.
@case("Parse, store and report amounts as 64-bit integers, never as 32 bits or a float.")
def amount_of_64_bits(probe: Probe) -> None:
    probe.expect_applied(probe.win(BEYOND_A_DOUBLE))


def _another_key() -> bytes:
    return secrets.token_bytes(32)
