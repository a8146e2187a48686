"""The statistical tests, on dealt cards alone."""

from collections import Counter
from itertools import combinations, islice
from math import comb
from random import Random

import pytest

from benchmarks.alarms import (
    NEW_DECK,
    deals,
    fair,
    lacking_a_card,
    only_cut,
    rounds_until,
    with_a_card_twice,
)
from roundproof_analysis.anomalies.shuffles.neighbours import ORDERS, _ways
from roundproof_analysis.anomalies.statistics import Statistics
from roundproof_replay.wording import Words
from roundproof_schemas.fields import DECK
from tests.analysis.anomalies.nights import starting_with


def raised(rounds, kind=None):
    statistics = Statistics()
    anomalies = [anomaly for ended in rounds for anomaly in statistics.take(ended)]
    assert all(anomaly.text(Words("en")) != anomaly.text(Words("zh")) for anomaly in anomalies)
    return [anomaly for anomaly in anomalies if kind in (None, anomaly.kind)]


def play(rounds, seats, shuffle, **options):
    return islice(deals(Random(1), seats, shuffle, **options), rounds)


@pytest.mark.parametrize("seats", [1, 7])
def test_fair_play_raises_nothing(seats):
    assert raised(play(3_000, seats, fair, tables=2, decks=2)) == []


@pytest.mark.parametrize(("seats", "limit"), [(7, 40), (1, 100)])
def test_a_missing_card_is_found_in_time(seats, limit):
    for seed in range(5):
        assert rounds_until("card_missing", Random(seed), seats, lacking_a_card) <= limit


def test_a_short_deck_is_followed_from_table_to_table():
    moving = [
        ended._replace(table=f"T{number % 10}", deck="D9")
        for number, ended in enumerate(play(40, 7, lacking_a_card))
    ]
    (anomaly,) = raised(moving)
    assert (anomaly.details["deck"], anomaly.details["card"]) == ("D9", DECK[0])
    assert "table" not in anomaly.details
    assert len(anomaly.rounds) == 40


def test_a_card_that_is_there_twice():
    first = raised(play(500, 7, with_a_card_twice, decks=1))[0]
    assert (first.kind, first.details["card"]) == ("card_too_often", DECK[0])
    assert first.details["times"] > 1.3 * first.details["expected"]
    assert len(first.rounds) == first.details["rounds_seen"]


def round_the_table_with_burns(random, size):
    cards, hands = only_cut(random, size + 3), (size - 5) // 2
    holes = [[cards[at], cards[at + hands]] for at in range(hands)]
    rest = cards[2 * hands :]
    seats = [card for hole in holes[:-1] for card in hole]
    return [*seats, *rest[1:4], rest[5], rest[7], *holes[-1]]


@pytest.mark.parametrize(
    ("shuffle", "seats", "within"),
    [
        (only_cut, 1, 1),
        (lambda _, size: NEW_DECK[::-1][:size], 7, 1),
        (lambda _, size: list(DECK[:size]), 1, 1),
        (round_the_table_with_burns, 7, 2),
        (round_the_table_with_burns, 1, 15),
    ],
)
def test_factory_order(shuffle, seats, within):
    assert raised(play(within, seats, shuffle), "factory_order")


def test_the_count_of_ordered_hands_agrees_with_listing_them():
    follower = ORDERS[0]._next
    listed = Counter(sum(follower[card] in hand for card in hand) for hand in combinations(DECK, 3))
    assert listed == {pairs: _ways(4, 13)[3, pairs] for pairs in range(3)}
    for ways in _ways(4, 13), _ways(1, 52):
        assert sum(ways[21, pairs] for pairs in range(22)) == comb(52, 21)


def test_a_deal_repeated_with_fewer_seats():
    earlier = list(play(300, 7, fair))
    (again,) = play(1, 2, lambda _, size: earlier[5].in_order()[:size])
    (anomaly,) = raised([*earlier, again._replace(round="again")])
    assert (anomaly.kind, anomaly.rounds) == ("deal_repeated", ["again"])
    assert anomaly.details["earlier"] == "r5"


def test_one_great_board_is_one_piece_of_luck_however_many_seats_share_it():
    royal = ["As", "Ks", "Qs", "Js", "Ts"]

    def shuffle(random, size):
        rest = random.sample([card for card in DECK if card not in royal], size - 5)
        return [*rest[:-2], *royal, *rest[-2:]]

    assert raised(play(1, 9, shuffle)) == []
    assert raised(play(3, 9, shuffle), "side_bet_return")


def test_jackpots_that_come_too_often():
    royal = starting_with("As", "Ks", "Qs", "Js", "Ts")
    pairs = zip(play(100, 1, fair), deals(Random(2), 1, royal), strict=False)
    mixed = [pair[number % 25 == 0] for number, pair in enumerate(pairs)]
    assert raised(mixed[:50], "jackpot_wins") == []
    (anomaly,) = raised(mixed, "jackpot_wins")
    assert anomaly.rounds == ["r0", "r25", "r50"]
    assert anomaly.details["wins"] == 3


def test_a_bonus_that_never_wins():
    def without_a_bonus(random, size):
        while (cards := fair(random, size))[0][0] in ("A", cards[1][0]) or cards[1][0] == "A":
            pass
        return cards

    (anomaly,) = raised(play(450, 1, without_a_bonus), "side_bet_return")
    assert (anomaly.details["percent"], anomaly.details["expected_percent"]) == (0, 91.46)
