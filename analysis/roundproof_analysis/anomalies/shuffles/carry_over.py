"""A shuffler that never runs, so that runs of cards carry over from one deal to the next.

Two decks may take turns without being named. So each round is compared twice: with the rounds just
before it, and with every second one. Each comparison feeds a CUSUM.
"""

from bisect import bisect
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from math import log

from roundproof_analysis.anomalies.anomaly import (
    MOST_ROUNDS,
    REMIND_AFTER_ROUNDS,
    Anomaly,
    EndedRound,
)
from roundproof_analysis.anomalies.lru_dict import LruDict
from roundproof_analysis.anomalies.shuffles.overlaps import (
    REMEMBERED_DEALS,
    CardSet,
    card_set,
    carry_over_ratio,
)

PROOF_RATIO = 7_000_000
"""A round feeds two CUSUMs, which together err at most twice in this many rounds."""
MOST_FROM_ONE_ROUND = 10_000
"""One deal that comes again is `deal_repeated`, and proves nothing about the shuffler."""
GOES_ON_RATIO = 100
"""After the proof, further rounds are listed whenever they show this much between them."""
ENDED_RATIO = 1 / 10_000
LEAD_KEPT = 0.9


@dataclass(slots=True)
class Deal:
    round: str
    seq: int
    cards: CardSet
    is_listed: bool = False


class Succession:
    """Deals that may have followed each other from one deck."""

    def __init__(self) -> None:
        self.is_proven = False
        self._earlier: list[CardSet] = []
        self._ratio = 1.0
        self._suspects: deque[Deal] = deque(maxlen=MOST_ROUNDS)

    def weigh(self, deal: Deal) -> float:
        ratio = carry_over_ratio(deal.cards, self._earlier)
        self._earlier = [deal.cards, *self._earlier[: REMEMBERED_DEALS - 1]]
        return ratio

    def take(self, deal: Deal, ratio: float) -> list[Deal]:
        """Gives the deals that are now known to have carried cards over."""
        self._ratio *= ratio
        self._suspects.append(deal)
        low, high = (ENDED_RATIO, GOES_ON_RATIO) if self.is_proven else (1, PROOF_RATIO)
        if low < self._ratio < high:
            return []
        self.is_proven = self._ratio >= high
        proven = list(self._suspects) if self.is_proven else []
        self._ratio = 1.0
        self._suspects.clear()
        return proven


class Listing:
    """A run's rounds, in the order of play. Once reported, further ones gather in reminders."""

    def __init__(self) -> None:
        self._anomaly: Anomaly | None = None
        self._rounds: list[str] = []
        self._seqs: list[int] = []

    def add(self, ended: EndedRound, deals: list[Deal], *, goes_on: bool) -> Iterator[Anomaly]:
        last = self._anomaly
        if last and last.rounds is self._rounds and not last.has_room:
            self._rounds, self._seqs = [], []
        for deal in deals:
            self._seqs.insert(at := bisect(self._seqs, deal.seq), deal.seq)
            self._rounds.insert(at, deal.round)
        least = REMIND_AFTER_ROUNDS if last and last.is_reported and goes_on else 1
        if len(self._rounds) >= least and not (last and last.rounds is self._rounds):
            phrase = "cards_still_carried_over" if last else ""
            self._anomaly = ended.trigger.anomaly(
                "cards_carried_over", self._rounds, ended.place(), phrase
            )
            yield self._anomaly


class DeckHistory:
    """Of one named deck at a table, or of all the rounds there that name none."""

    def __init__(self) -> None:
        self._every = Succession()
        self._this_turn, self._next_turn = Succession(), Succession()
        self._lead = 0.0
        """How much better one deck explains the latest rounds than two decks do."""
        self._listing = Listing()

    def take(self, ended: EndedRound, cards: CardSet, most: float) -> Iterator[Anomaly]:
        deals = self._proven(Deal(ended.round, ended.trigger.seq, cards), most)
        goes_on = self._every.is_proven or self._this_turn.is_proven or self._next_turn.is_proven
        yield from self._listing.add(ended, deals, goes_on=goes_on)
        if not goes_on:
            self._listing = Listing()

    def _proven(self, deal: Deal, most: float) -> list[Deal]:
        self._this_turn, self._next_turn = self._next_turn, self._this_turn
        as_one_deck, as_two_decks = self._every.weigh(deal), self._this_turn.weigh(deal)
        self._lead = LEAD_KEPT * self._lead + log(as_one_deck / as_two_decks)
        of_one = self._every.take(deal, min(as_one_deck, most))
        of_two = self._this_turn.take(deal, min(as_two_decks, most))
        # If only one of two decks is at fault, the other's rounds must not be listed with it.
        new = []
        for each in [*of_one, *of_two] if self._lead > 0 else of_two:
            if not each.is_listed:
                each.is_listed = True
                new.append(each)
        return new


class CarryOver:
    def __init__(self) -> None:
        self._decks: LruDict[tuple[str, str | None], DeckHistory] = LruDict(DeckHistory)

    def take(self, ended: EndedRound, cards: list[str], *, is_new_deck: bool) -> Iterator[Anomaly]:
        """New decks all have the same runs of cards, but that is `factory_order`."""
        most = 1 if is_new_deck else MOST_FROM_ONE_ROUND
        return self._decks[ended.table, ended.deck].take(ended, card_set(cards), most)
