"""The demo's pit under controls: two large wins, a forgery, and one release."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import count

from roundproof_engine.rule_set import RuleSet
from roundproof_ledger.codec import encode
from roundproof_sandbox.demo.evening import STARTS, deal
from roundproof_sandbox.simulator.insecure_keys import OFFICERS
from roundproof_sandbox.simulator.signing import SignedPit, first_controls, resolution
from roundproof_sandbox.simulator.table import Fields
from roundproof_schemas.rules import Rules

SALON = "pit-3"
JACKPOT_ROUND, BONUS_ROUND = "jackpot", "aces"
_TABLE = "T7"
_HELD_FROM = 100_000


def salon() -> list[bytes]:
    """The hold of the Bonus is left waiting, for the user to release."""
    pit, rules = SignedPit(SALON), Rules.default()
    clock = (STARTS + timedelta(seconds=2 * step) for step in count())
    ids = (f"e{number}" for number in count(1))

    def stamped(fields: Fields) -> Fields:
        return {"v": 1, "id": next(ids), "type": "", "pit": SALON, "at": next(clock)} | fields

    royal = _round(JACKPOT_ROUND, "p-di", "progressive", "As Ks", "Qs Js Ts 4d 9c", "7h 7d")
    aces = _round(BONUS_ROUND, "p-ed", "bonus", "Ah Ad", "Kc 8d 5s 2h Jc", "As Ac")
    opening = [
        first_controls(SALON, next(clock), [_TABLE], RuleSet(rules, 0), _HELD_FROM),
        stamped({"type": "rules_published", "rules": rules.model_dump(), "reason": "opening"}),
    ]
    played = [pit.publish(each) for each in (*opening, *map(stamped, royal))]
    (jackpot,) = played[-1].holds
    return [
        *(each.text for each in played),
        encode(stamped(_forgery())),
        resolution(jackpot, "release", next(clock)),
        *(pit.publish(stamped(each)).text for each in aces),
    ]


def _round(
    name: str, player: str, side_bet: str, hole: str, board: str, dealer: str
) -> Iterator[Fields]:
    def bet(bet: str, amount: int) -> Fields:
        stake = {"bet": bet, "amount": amount, "currency": "USD", "debit": f"{player}-{bet}"}
        return {"type": "bet_placed", "operator": "acme", "player": player, **stake}

    *flop, turn, river = board.split()
    events: list[Fields] = [
        {"type": "round_opened", "table": _TABLE, "dealer": "dealer-7-0", "deck": "T7-deck-0"},
        bet("ante", 1000) | {"seat": 1},
        bet(side_bet, 100),
        {"type": "betting_closed"},
        deal("seat", hole) | {"seat": 1},
        bet("flop", 2000),
        deal("flop", " ".join(flop)),
        deal("turn", turn),
        deal("river", river),
        deal("dealer", dealer),
        {"type": "round_closed"},
    ]
    return ({"round": name} | each for each in events)


def _forgery() -> Fields:
    """Whoever can write to the topic can type two officers' names, but cannot sign for them."""
    who = {"round": JACKPOT_ROUND, "operator": "acme", "player": "p-mal"}
    names = {"requested_by": OFFICERS[0], "approved_by": OFFICERS[1]}
    payment = {"amount": 50_000_000, "currency": "USD", "reason": "goodwill"}
    return {"type": "player_adjusted", **who, **payment, **names}
