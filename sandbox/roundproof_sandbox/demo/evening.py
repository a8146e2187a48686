"""The demo's events. Nothing in them says what anyone wins."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from roundproof_ledger.codec import encode
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.table import Fields, Mishaps

PIT = "pit-1"
SHOWCASE = "showcase"
STARTS = datetime(2026, 3, 1, 20, 22, tzinfo=UTC)
_PLAYERS = {
    "p-ann": ("acme", "USD"),
    "p-bo": ("bolt", "CNY"),
    "p-cy": ("acme", "EUR"),
}


def evening() -> list[bytes]:
    play = simulate(Plan(seed=7, rounds=120, mishaps=Mishaps(0.01, 0.01, 0.02)))
    stamp = {"v": 1, "id": "", "type": "", "pit": PIT, "at": "", "round": SHOWCASE}
    showcase = (
        encode(stamp | {"id": f"e{step}", "at": STARTS + timedelta(seconds=2 * step)} | fields)
        for step, fields in enumerate(_showcase(), 1)
    )
    return [*play, *showcase]


def _showcase() -> Iterator[Fields]:
    """The board is a straight flush, which pays even a player who folded, and one ace tops it."""
    yield {"type": "round_opened", "table": "T1", "dealer": "dealer-1-0", "deck": "T1-deck-0"}
    yield _bet("p-ann", "ante", 1000) | {"seat": 1}
    yield _bet("p-ann", "bonus", 500)
    yield _bet("p-ann", "progressive", 100)
    yield _bet("p-bo", "ante", 5000) | {"seat": 2}
    yield _bet("p-bo", "progressive", 713)
    yield _bet("p-cy", "ante", 2000) | {"seat": 3}
    yield {"type": "betting_closed"}
    yield _bet("p-cy", "progressive", 90)
    for seat, cards in enumerate(("Ah Ac", "7c 2d", "8s 8d"), 1):
        yield deal("seat", cards) | {"seat": seat}
    yield _bet("p-ann", "flop", 2000)
    folds = {"operator": "bolt", "player": "p-bo", "bet": "flop", "action": "fold"}
    yield {"type": "decision_made", **folds}
    yield _bet("p-cy", "flop", 4000)
    yield deal("flop", "Kh 9h Jh")
    yield _bet("p-ann", "turn", 1000)
    yield deal("turn", "Qh")
    yield _bet("p-ann", "river", 1000)
    yield deal("river", "Th")
    yield deal("dealer", "Ks 4c")
    yield {"type": "round_closed"}


def _bet(player: str, bet: str, amount: int) -> Fields:
    operator, currency = _PLAYERS[player]
    stake = {"bet": bet, "amount": amount, "currency": currency, "debit": f"{player}-{bet}"}
    return {"type": "bet_placed", "operator": operator, "player": player, **stake}


def deal(to: str, cards: str) -> Fields:
    return {"type": "cards_dealt", "to": to, "cards": cards.split()}
