"""Runs of deals in the order of a new deck.

Proving a run and listing its rounds are different questions. The proof must be rare among all the
rounds ever played. A round beside a proven run is one of only a few, so much less will list it.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from roundproof_analysis.anomalies.anomaly import MOST_ROUNDS, Anomaly, Details, EndedRound
from roundproof_analysis.anomalies.lru_dict import LruDict
from roundproof_analysis.anomalies.shuffles.neighbours import closeness
from roundproof_analysis.anomalies.shuffles.straight_deals import StraightDeal, straight_deal

ONE_ROUND_CHANCE = 8e-7
STREAK_RATIO = 10_000_000
CLEAR_CHANCE = 1e-4
"""A round like this belongs to the run that it is near."""
SUSPECT_CHANCE = 0.05
"""And so does one like this, if the deck is only close to a new one: its rounds show no more."""
RUN_ENDS_AFTER_ROUNDS = 20


class Suspect(NamedTuple):
    rounds: list[str]
    """The round, after those just before it that had too few cards to stand alone."""
    chance: float
    is_straight: bool


@dataclass(slots=True)
class ShortDeals:
    """A round in which everybody folds may show two cards. Its deck's other rounds decide on it."""

    listed: StraightDeal | None = None
    """The deck's latest full deal, if it and every deal since then was listed."""
    waiting: deque[tuple[str, StraightDeal]] = field(
        default_factory=lambda: deque(maxlen=RUN_ENDS_AFTER_ROUNDS)
    )

    def like(self, deal: StraightDeal) -> list[str]:
        """The unbroken row of waiting rounds that were dealt in the same way as this next one."""
        rounds: list[str] = []
        while self.waiting and self.waiting[-1][1].is_dealt_like(deal):
            rounds.insert(0, self.waiting.pop()[0])
        return rounds


class TableRun:
    """A CUSUM over a table's rounds, for those too small to prove anything alone."""

    def __init__(self) -> None:
        self._ratio = 1.0
        self._suspects: deque[Suspect] = deque(maxlen=MOST_ROUNDS)
        self._rounds_left = 0
        self._listing_chance = CLEAR_CHANCE

    def take(self, deal: Suspect) -> list[str]:
        """Gives the rounds that are now known to be in a run."""
        goes_on = self._rounds_left > 0 and deal.chance <= self._listing_chance
        self._rounds_left -= 1
        self._listing_chance = CLEAR_CHANCE
        self._ratio *= 0.2 * deal.chance**-0.8  # In fair play, this averages at most 1.
        if deal.chance <= SUSPECT_CHANCE:
            self._suspects.append(deal)
        is_listed = goes_on or deal.chance <= ONE_ROUND_CHANCE or self._ratio >= STREAK_RATIO
        rounds = self._list() if is_listed else []
        if is_listed or self._ratio <= 1:
            self._ratio = 1.0
            self._suspects.clear()
        return rounds

    def _list(self) -> list[str]:
        clear = [each for each in self._suspects if each.chance <= CLEAR_CHANCE]
        is_straight = any(each.is_straight for each in clear)
        self._rounds_left = RUN_ENDS_AFTER_ROUNDS
        self._listing_chance = CLEAR_CHANCE if is_straight else SUSPECT_CHANCE
        listed = clear if is_straight else self._suspects
        return list(dict.fromkeys(round_id for each in listed for round_id in each.rounds))


class FactoryOrder:
    def __init__(self) -> None:
        self._runs: LruDict[str, TableRun] = LruDict(TableRun)
        self._short: LruDict[tuple[str, str | None], ShortDeals] = LruDict(ShortDeals)

    def take(self, ended: EndedRound, cards: list[str]) -> Iterator[Anomaly]:
        (close, pairs), deal = closeness(cards), straight_deal(ended.cards)
        chance = min(1, 2 * close, 2 * deal.chance if deal else 1)  # Two tests share the risk.
        if rounds := self._listed(ended, chance, deal):
            details: Details = {**ended.place(), "cards": " ".join(cards), "pairs": pairs}
            phrase = "factory_streak" if len(rounds) > 1 else "factory_deal" if deal else ""
            yield ended.trigger.anomaly("factory_order", rounds, details, phrase)

    def _listed(self, ended: EndedRound, chance: float, deal: StraightDeal | None) -> list[str]:
        run, short = self._runs[ended.table], self._short[ended.table, ended.deck]
        if deal and chance > CLEAR_CHANCE:
            if short.listed and deal.is_dealt_like(short.listed):
                return [ended.round]
            rounds = run.take(Suspect([ended.round], chance, is_straight=False))
            short.listed = None
            if ended.round not in rounds:
                short.waiting.append((ended.round, deal))
            return rounds
        before = short.like(deal) if deal else []
        rounds = run.take(Suspect([*before, ended.round], chance, is_straight=bool(deal)))
        short.listed = deal if rounds else None
        short.waiting.clear()
        return rounds
