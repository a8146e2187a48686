"""Every statistical test of one pit. They share nine false positives in a million fair rounds:

a missing card 2.25, a card too often 3, factory order 0.9, a repeated deal 0.54, cards carried
over 0.29, side bets 2.
"""

from roundproof_analysis.anomalies.anomaly import Anomaly, EndedRound
from roundproof_analysis.anomalies.cards import CardCounts
from roundproof_analysis.anomalies.shuffles.carry_over import CarryOver
from roundproof_analysis.anomalies.shuffles.factory_order import FactoryOrder
from roundproof_analysis.anomalies.shuffles.repeats import RepeatedDeals
from roundproof_analysis.anomalies.side_bets import SideBets
from roundproof_schemas.fields import DECK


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
