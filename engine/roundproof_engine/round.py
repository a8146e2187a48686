"""What a round has seen so far. Only `apply.py` changes it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

from roundproof_engine.jackpot import Bounds, Jackpot
from roundproof_engine.rule_set import RuleSet, Stakes
from roundproof_schemas.errors import BrokenInvariant
from roundproof_schemas.events import Bet, Deal, Place
from roundproof_schemas.rules import P1Hand
from roundproof_schemas.verdicts import Code

Status = Literal["unopened", "open", "closed", "voided"]
PlayerKey = tuple[str, str]
"""The operator, and its name for the player."""
Cards = Mapping[Place, tuple[str, ...]]
Known = dict[str, tuple[bytes, Code | None]]
"""By event id: the first text that had it, and the code that it was given."""


class Player:
    __slots__ = ("bets", "chosen", "currency", "folded", "hold", "returned", "seat")

    def __init__(self, seat: int, currency: str) -> None:
        self.seat = seat
        self.currency = currency
        self.bets: dict[Bet, tuple[int, str]] = {}
        """The stake and its debit."""
        self.chosen: set[Bet] = set()
        """The bets made or turned down."""
        self.folded = False
        self.returned = 0
        """What the latest revision returned. All of it was paid, but for what `hold` withholds."""
        self.hold: str | None = None
        """The id of the hold on their win, unless it was released."""


class Hold(NamedTuple):
    player: PlayerKey
    currency: str
    floor: int
    """Whatever is returned above this is withheld."""
    withheld: int
    resolution: str | None = None

    @property
    def is_waiting(self) -> bool:
        return self.resolution is None and self.withheld > 0


class FirstClose(NamedTuple):
    """The jackpot as the round found it. Every correction is worked out from here."""

    jackpot: Jackpot
    bounds: Bounds


class RoundCounts(NamedTuple):
    """All that one player's settlement needs to know of the others."""

    players: int = 0
    progressive_bets: int = 0
    winners: Mapping[P1Hand, int] = {}


_NO_COUNTS, _NO_MOVEMENT = RoundCounts(), Jackpot()


class Round:
    """A round id exists from its first event on, opened or not: a stray bet is refunded once."""

    __slots__ = (
        "betting_closed",
        "cards",
        "counts",
        "debits",
        "first_close",
        "holds",
        "id",
        "known",
        "movement",
        "players",
        "revision",
        "rule_set",
        "scanned",
        "seats",
        "stakes",
        "status",
        "table",
    )

    rule_set: RuleSet
    stakes: dict[str, Stakes]

    def __init__(self, id: str) -> None:
        self.id = id
        self.status: Status = "unopened"
        self.table: str | None = None
        self.known: Known = {}
        self.debits: dict[tuple[str, str, Bet, str], bool] = {}
        """Of every bet so far, accepted or refunded: operator, player, bet and debit."""
        self.holds: dict[str, Hold] = {}
        """By id, the resolved ones too."""
        self.betting_closed = False
        self.players: dict[PlayerKey, Player] = {}
        """In the order of their antes."""
        self.seats: set[int] = set()
        """Those that have a player."""
        self.cards: dict[Place, tuple[str, ...]] = {}
        self.scanned: set[str] = set()
        """Every card ever read, so that most deals need no search for a mis-scan."""
        self.counts = _NO_COUNTS
        """Stated only where `players` is not everyone, as in one player's evidence."""
        self.first_close: FirstClose | None = None
        self.revision = 0
        self.movement = _NO_MOVEMENT

    @classmethod
    def from_parts(cls, fixed: dict[str, Any], rule_set: RuleSet | None, *growing: Any) -> Self:
        """The round that gave these `fixed_parts`. `growing` is the rest, in its order."""
        round = cls(fixed["id"])
        for name, value in fixed.items():
            setattr(round, name, value)
        round.known, round.debits, round.holds, round.players = growing
        if rule_set and round.table:
            round.rule_set, round.stakes = rule_set, rule_set.stakes_at(round.table)
        return round

    def fixed_parts(self) -> dict[str, Any]:
        """For keeping it out of memory: all that neither grows nor follows from its rules."""
        apart = "known", "debits", "holds", "players", "rule_set", "stakes"
        return {name: getattr(self, name) for name in self.__slots__ if name not in apart}

    def player(self, key: PlayerKey) -> Player:
        try:
            return self.players[key]
        except KeyError:
            raise BrokenInvariant(f"Round {self.id} goes on for a player with no ante.") from None

    def cards_with(self, deals: Iterable[Deal]) -> dict[Place, tuple[str, ...]]:
        return self.cards | {deal.place: deal.cards for deal in deals}

    def seen_twice(self, cards: Cards) -> list[str]:
        """The mis-scans among `cards`. A seat without players does not count."""
        seen = [
            card
            for place, held in cards.items()
            if type(place) is str or place in self.seats
            for card in held
        ]
        if len(set(seen)) == len(seen):
            return []
        return sorted({card for card in seen if seen.count(card) > 1})
