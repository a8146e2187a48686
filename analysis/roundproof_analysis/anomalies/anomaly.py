"""What an anomaly says, and the ended round that the statistical tests look at."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

from roundproof_engine.round import Cards
from roundproof_engine.rule_set import RuleSet
from roundproof_replay.wording import Words

Kind = Literal[
    "card_missing",
    "card_too_often",
    "factory_order",
    "deal_repeated",
    "round_left_open",
    "mis_scans",
    "late_bets",
    "many_amendments",
    "jackpot_wins",
    "side_bet_return",
    "cards_carried_over",
    "debit_reused",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
Details = Mapping[str, str | int | float]

MOST_ROUNDS = 5_000
"""In one anomaly. Trouble that lasts longer gives another."""
REMIND_AFTER_ROUNDS = 25
"""Trouble that goes on after it was reported is reported again in lists of this many."""


@dataclass
class Anomaly:
    """`at` and `seq` are of the event that revealed it. It names no player."""

    kind: Kind
    pit: str
    at: str
    seq: int
    rounds: list[str]
    details: Details
    phrase: str = ""
    """For a kind that has more than one sentence."""
    is_reported: bool = field(default=False, compare=False)

    @property
    def has_room(self) -> bool:
        """Until it is reported, trouble that goes on adds its rounds to the same anomaly."""
        return not self.is_reported and len(self.rounds) < MOST_ROUNDS

    def title(self, say: Words) -> str:
        return say(f"anomaly_title.{self.kind}")

    def text(self, say: Words) -> str:
        where = place_in_words(self.details, say)
        key = f"anomaly_text.{self.phrase or self.kind}"
        return say(key, where=where, count=len(self.rounds), **self.details)

    def as_json(self, say: Words) -> dict[str, Any]:
        return {
            "alarm": self.kind,
            "pit": self.pit,
            "at": self.at,
            "seq": self.seq,
            "text": self.text(say),
            "evidence": dict(self.details),
            "rounds": self.rounds,
        }


def in_order(anomalies: Iterable[Anomaly]) -> list[Anomaly]:
    return sorted(anomalies, key=lambda anomaly: (anomaly.at, anomaly.pit, anomaly.seq))


def place_in_words(details: Details, say: Words) -> str:
    scope = "_".join(name for name in ("table", "deck") if name in details) or "pit"
    return say(f"anomaly_place.{scope}", **details)


class Trigger(NamedTuple):
    """The event at which an anomaly comes to light."""

    pit: str
    at: str
    seq: int

    def anomaly(self, kind: Kind, rounds: list[str], details: Details, phrase: str = "") -> Anomaly:
        return Anomaly(kind, self.pit, self.at, self.seq, rounds, details, phrase)


class EndedRound(NamedTuple):
    """A round as it first ended. `cards` are in the order of their events."""

    trigger: Trigger
    round: str
    table: str
    deck: str | None
    cards: Cards
    rule_set: RuleSet
    bonus_seats: frozenset[int] = frozenset()
    progressive_seats: frozenset[int] = frozenset()

    def place(self) -> Details:
        """As an anomaly's details name it."""
        return {"table": self.table} | ({} if self.deck is None else {"deck": self.deck})

    def in_order(self) -> list[str]:
        """Each card once: a mis-scan may stand in a voided round, or on an empty seat."""
        return list(dict.fromkeys([card for held in self.cards.values() for card in held]))
