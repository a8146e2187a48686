"""Every statistical test of one pit."""

from roundproof_analysis.anomalies.anomaly import Anomaly, EndedRound, Kind
from roundproof_analysis.anomalies.cards import CardCounts
from roundproof_analysis.anomalies.shuffles.carry_over import CarryOver
from roundproof_analysis.anomalies.shuffles.factory_order import FactoryOrder
from roundproof_analysis.anomalies.shuffles.repeats import RepeatedDeals
from roundproof_analysis.anomalies.side_bets import SideBets
from roundproof_schemas.fields import DECK

FALSE_POSITIVES: dict[Kind, float] = {
    "card_missing": 2.25e-6,
    "card_too_often": 3e-6,
    "factory_order": 0.9e-6,
    "deal_repeated": 0.54e-6,
    "cards_carried_over": 0.29e-6,
    "jackpot_wins": 2e-6,
    "side_bet_return": 2e-6,
}
"""At most, for each fair round. The last two share theirs, which makes nine in a million."""


class Statistics:
    def __init__(self) -> None:
        self._counts = CardCounts()
        self._factory_order = FactoryOrder()
        self._repeats = RepeatedDeals()
        self._carry_over = CarryOver()
        self._side_bets = SideBets()

    def take(self, ended: EndedRound) -> list[Anomaly]:
        cards = ended.in_order()
        if not 0 < len(cards) < len(DECK):
            return []
        in_order = list(self._factory_order.take(ended, cards))
        return [
            *self._counts.take(ended, cards),
            *in_order,
            *self._repeats.take(ended, cards),
            *self._carry_over.take(ended, cards, is_new_deck=bool(in_order)),
            *self._side_bets.take(ended),
        ]
