"""One table's rounds, from a shuffled deck and players who roughly know the game."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from roundproof_engine.poker.hands import KINDS, kind_of, strength
from roundproof_engine.rule_set import Stakes
from roundproof_schemas.fields import DECK

Fields = dict[str, Any]
"""An event, or the part of one that a table makes: all but `v`, `id`, `pit`, `round` and `at`."""

OPERATORS = ("acme", "bolt", "cedar")
APPROVAL = {"requested_by": "floor-supervisor", "approved_by": "shift-manager"}


@dataclass(frozen=True, slots=True)
class Punter:
    operator: str
    name: str
    currency: str
    ante: int
    likes_bonus: bool
    likes_progressive: bool


@dataclass(frozen=True, slots=True)
class Mishaps:
    """Each is a probability."""

    retries: float = 0
    """Per event: it is published twice."""
    late_bets: float = 0
    """Per player and round: a bet arrives after its window has closed."""
    mis_scans: float = 0
    """Per round: a card is read wrongly, and corrected before the close."""
    voids: float = 0
    """Per round: it is voided after its close."""
    adjustments: float = 0
    """Per round: a player's complaint is upheld, and they are paid an ante."""


class Dealing:
    """One round."""

    def __init__(
        self,
        random: Random,
        name: str,
        seated: list[tuple[int, Punter]],
        stakes: dict[str, Stakes],
        mishaps: Mishaps,
    ) -> None:
        self._random = random
        self._name = name
        self._seated = seated
        self._stakes = stakes
        self._mishaps = mishaps
        self._debits = 0
        seats = sorted({seat for seat, _ in seated})
        deck = random.sample(DECK, 7 + 2 * len(seats))
        self._dealer, self._board = deck[:2], deck[2:7]
        self._holes = {seat: deck[7 + 2 * at : 9 + 2 * at] for at, seat in enumerate(seats)}

    def events(self) -> Iterator[Fields]:
        late: list[Fields] = []
        for seat, punter in self._seated:
            yield self._bet(punter, "ante", punter.ante) | {"seat": seat}
            stakes = self._stakes[punter.currency]
            if punter.likes_progressive:
                yield self._bet(punter, "progressive", stakes.progressive)
            if self._happens(self._mishaps.late_bets):
                late.append(self._bet(punter, "bonus", stakes.bonus.start))
            elif punter.likes_bonus:
                yield self._bet(punter, "bonus", stakes.bonus.start)
        yield {"type": "betting_closed"}
        yield from late
        for seat, cards in self._holes.items():
            yield {"type": "cards_dealt", "to": "seat", "seat": seat, "cards": cards}
        yield from self._streets()
        yield from self._dealer_cards()
        yield {"type": "round_closed"}
        yield from self._amendments()

    def _streets(self) -> Iterator[Fields]:
        playing = []
        for seat, punter in self._seated:
            hole = self._holes[seat]
            if self._happens(0.02):
                continue  # Away from the screen: a time-out.
            if self._happens(0.01):
                yield self._decision(punter, "flop", "no_funds") | {"balance": punter.ante // 2}
            elif _is_worth_folding(hole):
                yield self._decision(punter, "flop", "fold")
            else:
                playing.append((hole, punter))
                yield self._bet(punter, "flop", 2 * punter.ante)
        yield {"type": "cards_dealt", "to": "flop", "cards": self._board[:3]}
        for street, seen in (("turn", 3), ("river", 4)):
            for hole, punter in playing:
                if KINDS.index(kind_of(strength(hole + self._board[:seen]))):
                    yield self._bet(punter, street, punter.ante)
                elif not self._happens(0.1):
                    yield self._decision(punter, street, "check")
            yield {"type": "cards_dealt", "to": street, "cards": [self._board[seen]]}

    def _dealer_cards(self) -> Iterator[Fields]:
        if not self._happens(self._mishaps.mis_scans):
            yield {"type": "cards_dealt", "to": "dealer", "cards": self._dealer}
            return
        yield {"type": "cards_dealt", "to": "dealer", "cards": [self._dealer[0], self._board[0]]}
        changes = [{"to": "dealer", "cards": self._dealer}]
        yield {"type": "cards_corrected", "changes": changes, "reason": "mis-scan", **APPROVAL}

    def _amendments(self) -> Iterator[Fields]:
        if self._happens(self._mishaps.voids):
            yield {"type": "round_voided", "reason": "faulty deck", **APPROVAL}
        if self._happens(self._mishaps.adjustments):
            _, punter = self._random.choice(self._seated)
            who = {"operator": punter.operator, "player": punter.name}
            goodwill = {"amount": punter.ante, "currency": punter.currency, "reason": "goodwill"}
            yield {"type": "player_adjusted", **who, **goodwill, **APPROVAL}

    def _bet(self, punter: Punter, bet: str, amount: int) -> Fields:
        self._debits += 1
        return {
            "type": "bet_placed",
            "operator": punter.operator,
            "player": punter.name,
            "bet": bet,
            "amount": amount,
            "currency": punter.currency,
            "debit": f"{self._name}-d{self._debits}",
        }

    def _decision(self, punter: Punter, bet: str, action: str) -> Fields:
        who = {"operator": punter.operator, "player": punter.name}
        return {"type": "decision_made", **who, "bet": bet, "action": action}

    def _happens(self, probability: float) -> bool:
        return probability > 0 and self._random.random() < probability


def _is_worth_folding(hole: list[str]) -> bool:
    low, high = sorted(card[0] for card in hole)
    return low == "2" and high in "34567" and hole[0][1] != hole[1][1]
