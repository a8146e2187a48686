"""Figures that take numpy to count, kept so that reports and `watch` have them at once."""

from fractions import Fraction
from typing import NamedTuple

from roundproof_engine.refusals import ANTES_PER_BET
from roundproof_schemas.rules import Hand, P1Hand

FLOP_ANTES = ANTES_PER_BET["flop"]


class MainGame(NamedTuple):
    """Averages in antes, under best play."""

    house_edge: Fraction
    staked: Fraction
    folds: tuple[str, ...]

    @property
    def returned(self) -> Fraction:
        """Per unit staked on the ante, flop, turn and river together."""
        return 1 - self.house_edge / self.staked


MAIN_GAMES: dict[tuple[Hand, str], MainGame] = {
    ("straight", "push"): MainGame(
        house_edge=Fraction(578107733, 28381438800),
        staked=Fraction(582981977, 152688900),
        folds=("3-2 offsuit", "4-2 offsuit", "5-2 offsuit", "6-2 offsuit", "7-2 offsuit"),
    ),
    ("flush", "push"): MainGame(
        house_edge=Fraction(19447087313, 347672625300),
        staked=Fraction(289640731, 76344450),
        folds=(
            "3-2 offsuit",
            "4-2 offsuit",
            "5-2 offsuit",
            "6-2 offsuit",
            "7-2 offsuit",
            "4-3 offsuit",
        ),
    ),
    ("straight", "player_wins"): MainGame(
        house_edge=Fraction(-329246434747, 3476726253000),
        staked=Fraction(303417449, 76344450),
        folds=("3-2 offsuit",),
    ),
    ("flush", "player_wins"): MainGame(
        house_edge=Fraction(-181483607737, 3476726253000),
        staked=Fraction(303417449, 76344450),
        folds=("3-2 offsuit",),
    ),
}
"""By `ante_pays_from` and `tie`, as `main_game.Enumeration` gives them."""

DEALS: dict[Hand, dict[P1Hand, int]] = {
    "high_card": {
        "high_card": 4_891_836_600,
        "pair": 6_449_058_000,
        "two_pair": 1_158_494_400,
        "three_of_a_kind": 193_848_600,
        "straight": 890_722_200,
        "flush": 492_118_200,
        "straight_flush": 3_921_840,
        "royal_flush": 433_332,
        "royal_flush_on_flop": 24_228,
    },
    "pair": {
        "pair": 5_862_780_000,
        "two_pair": 4_351_255_200,
        "three_of_a_kind": 775_394_400,
        "straight": 290_868_000,
        "flush": 281_546_400,
        "full_house": 296_524_800,
        "four_of_a_kind": 10_982_400,
        "straight_flush": 2_354_400,
        "royal_flush": 252_960,
        "royal_flush_on_flop": 15_840,
    },
    "two_pair": {
        "two_pair": 1_091_264_400,
        "straight": 6_804_000,
        "flush": 13_791_600,
        "full_house": 221_158_080,
        "four_of_a_kind": 2_471_040,
        "straight_flush": 97_200,
        "royal_flush": 9_720,
        "royal_flush_on_flop": 1_080,
    },
    "three_of_a_kind": {
        "three_of_a_kind": 387_697_200,
        "straight": 3_036_000,
        "flush": 4_597_200,
        "full_house": 172_972_800,
        "four_of_a_kind": 25_259_520,
        "straight_flush": 32_400,
        "royal_flush": 3_240,
        "royal_flush_on_flop": 360,
    },
    "straight": {
        "straight": 106_374_000,
        "flush": 3_445_200,
        "straight_flush": 403_560,
        "royal_flush": 38_628,
        "royal_flush_on_flop": 612,
    },
    "flush": {
        "flush": 54_506_640,
        "straight_flush": 627_920,
        "royal_flush": 81_804,
        "royal_flush_on_flop": 1_116,
    },
    "full_house": {
        "full_house": 38_712_960,
        "four_of_a_kind": 1_759_680,
    },
    "four_of_a_kind": {
        "four_of_a_kind": 6_745_440,
    },
    "straight_flush": {
        "straight_flush": 387_280,
        "royal_flush": 1_876,
        "royal_flush_on_flop": 4,
    },
    "royal_flush": {
        "royal_flush": 43_240,
    },
}
"""By the board's kind, then the hand's, as `hand_counts.count_deals` gives them under any rules."""
