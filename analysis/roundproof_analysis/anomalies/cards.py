"""A card that has stopped appearing, or appears too often, at a table or in a deck.

A fair round of k cards lacks a given one with chance 1 - k/52. Each tally's clock adds up minus
the logarithm of that, so rounds of any size count for exactly what they show.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import exp, log

from roundproof_analysis.anomalies.anomaly import REMIND_AFTER_ROUNDS, Anomaly, Details, EndedRound
from roundproof_analysis.anomalies.lru_dict import LruDict
from roundproof_schemas.fields import DECK

MISSING_CHANCE = 3e-8
"""A round starts at most 25 absences, so a tally errs at most 25 times this often."""
TOO_OFTEN_RATIO = len(DECK) * 1_000_000
"""A CUSUM errs at most once in its threshold's number of rounds, and each card has one."""

_MISSING, _TOO_OFTEN = -log(MISSING_CHANCE), log(TOO_OFTEN_RATIO)
Scope = tuple[tuple[str, str], ...]


@dataclass(slots=True)
class Excess:
    """The log of the odds that the deck holds a card twice, over the run that best shows it."""

    score: float = 0
    after_round: int = 0
    cards_before: int = 0
    times: int = 0


class Tally:
    def __init__(self) -> None:
        self.clock = 0.0
        self.rounds = self.cards = 0
        self.recent: deque[str] = deque(maxlen=2_000)
        self.last_seen = dict.fromkeys(DECK, (0.0, 0))
        """The clock and the count of rounds. The longest unseen card is first."""
        self.excess: dict[str, Excess] = {}
        self.gaps: dict[str, Anomaly] = {}
        """The latest anomaly for each card that is still missing."""
        self.gathering: set[str] = set()
        """The cards whose latest anomaly is a reminder that has not been given yet."""

    def take(self, round_id: str, cards: list[str]) -> list[tuple[str, Excess]]:
        """Gives the cards that have now come too often."""
        share = len(cards) / len(DECK)
        before, gain, frequent = self.clock, log(2 - share), []
        self.clock -= log(1 - share)
        now = self.clock, self.rounds + 1
        for card in cards:
            absence = before - self.last_seen.pop(card)[0]
            self.last_seen[card] = now
            excess = self.excess.get(card)
            if excess is None or excess.score <= absence:
                self.excess[card] = Excess(gain, self.rounds, self.cards, 1)
                continue
            excess.score += gain - absence
            excess.times += 1
            if excess.score >= _TOO_OFTEN:
                frequent.append((card, self.excess.pop(card)))
        self.rounds += 1
        self.cards += len(cards)
        self.recent.append(round_id)
        return frequent

    def missing(self) -> Iterator[tuple[str, float, int]]:
        """Each with the chance of so long an absence, and the count of rounds when last seen."""
        for card, (clock, rounds) in self.last_seen.items():
            if self.clock - clock < _MISSING:
                return
            yield card, exp(clock - self.clock), rounds

    def rounds_after(self, count: int) -> list[str]:
        return list(islice(reversed(self.recent), self.rounds - count))[::-1]


class CardCounts:
    def __init__(self) -> None:
        self._tallies: LruDict[Scope, Tally] = LruDict(Tally)

    def take(self, ended: EndedRound, cards: list[str]) -> Iterator[Anomaly]:
        tallies = {scope: self._tallies[scope] for scope in _scopes(ended)}
        frequent = [(scope, tally.take(ended.round, cards)) for scope, tally in tallies.items()]
        reported = set()
        for scope, found in frequent:
            for card, excess in found:
                if card not in reported:
                    reported.add(card)
                    yield _too_often(ended, scope, tallies[scope], card, excess)
                for tally in tallies.values():
                    tally.excess.pop(card, None)  # The same evidence is not reported twice.
        for tally in tallies.values():
            if tally.gaps:
                yield from _gaps_going_on(ended, tally, cards)
        for scope, tally in tallies.items():
            for card, chance, since in tally.missing():
                if not any(card in each.gaps for each in tallies.values()):
                    details = dict(scope, card=card) | {"chance": float(f"{chance:.1e}")}
                    anomaly = ended.trigger.anomaly(
                        "card_missing", tally.rounds_after(since), details
                    )
                    tally.gaps[card] = anomaly
                    yield anomaly


def _scopes(ended: EndedRound) -> list[Scope]:
    """A deck may move between tables, or every table may have its own deck called "red"."""
    table = ("table", ended.table)
    if ended.deck is None:
        return [(table,)]
    deck = ("deck", ended.deck)
    return [(table, deck), (deck,), (table,)]


def _too_often(ended: EndedRound, scope: Scope, tally: Tally, card: str, excess: Excess) -> Anomaly:
    details: Details = {
        **dict(scope),
        "card": card,
        "times": excess.times,
        "expected": round((tally.cards - excess.cards_before) / len(DECK)),
        "rounds_seen": tally.rounds - excess.after_round,
    }
    return ended.trigger.anomaly("card_too_often", tally.rounds_after(excess.after_round), details)


def _gaps_going_on(ended: EndedRound, tally: Tally, cards: list[str]) -> Iterator[Anomaly]:
    """Rounds join the first anomaly until it is reported. After that they gather in reminders."""
    for card, anomaly in list(tally.gaps.items()):
        if card in cards:
            del tally.gaps[card]
            is_due = True
        elif anomaly.has_room:
            anomaly.rounds.append(ended.round)
            is_due = len(anomaly.rounds) == REMIND_AFTER_ROUNDS
        else:
            is_due = not anomaly.is_reported  # It is only full, so nobody is being reminded.
            anomaly = tally.gaps[card] = ended.trigger.anomaly(
                "card_missing", [ended.round], anomaly.details, "card_still_missing"
            )
            tally.gathering.add(card)
        if is_due and card in tally.gathering:
            tally.gathering.remove(card)
            yield _as_of(ended, anomaly)


def _as_of(ended: EndedRound, reminder: Anomaly) -> Anomaly:
    reminder.at, reminder.seq = ended.trigger.at, ended.trigger.seq
    return reminder
