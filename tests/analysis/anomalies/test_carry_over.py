"""A shuffler that never runs."""

from itertools import combinations, islice, product
from math import comb
from random import Random
from typing import get_args

import pytest

from benchmarks.alarms import FAIR_BEFORE, FAULTY, deals, fair, listed
from benchmarks.dealers import Dealing, Gathering, NeverShuffled, NewDecks, in_turn
from roundproof_analysis.anomalies.anomaly import MOST_ROUNDS
from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_analysis.anomalies.shuffles.carry_over import CarryOver
from roundproof_analysis.anomalies.shuffles.overlaps import card_set, carry_over_ratio
from roundproof_replay.wording import Words
from roundproof_schemas.fields import DECK
from tests.analysis.anomalies.nights import Night


def raised(rounds, seats, shuffle, seed=1, **options):
    finder = CarryOver()
    return [
        anomaly
        for ended in islice(deals(Random(seed), seats, shuffle, **options), rounds)
        for anomaly in finder.take(ended, ended.in_order(), is_new_deck=False)
    ]


def numbers(anomalies):
    return [int(round_id[1:]) for anomaly in anomalies for round_id in anomaly.rounds]


@pytest.mark.parametrize("seats", range(1, 10))
def test_it_is_found_however_the_cards_are_dealt_and_gathered(seats):
    either = True, False
    ways = product(either, either, get_args(Gathering), either, either)
    for seed, (in_pairs, burns, *gathering) in enumerate(ways):
        deck = NeverShuffled(Dealing(in_pairs, burns), *gathering)
        assert raised(20, seats, deck, seed), (in_pairs, burns, gathering)


@pytest.mark.parametrize("seats", [1, 3, 7])
@pytest.mark.parametrize("named", [0, 2])
def test_two_decks_that_take_turns(seats, named):
    both = raised(60, seats, in_turn(NeverShuffled(), NeverShuffled()), decks=named)
    assert len(set(numbers(both))) == len(numbers(both)) > 50
    (one,) = raised(60, seats, in_turn(NeverShuffled(), fair), decks=named)
    assert one.details.get("deck") == ("D0" if named else None)
    assert {number % 2 for number in numbers([one])} == {0}


def test_only_the_table_at_fault_is_named():
    (anomaly,) = raised(60, 3, in_turn(fair, NeverShuffled(), fair), tables=3)
    assert anomaly.details == {"table": "T1"}


def test_the_list_starts_and_ends_within_a_few_rounds_of_the_fault():
    faulty = set(range(FAIR_BEFORE, FAIR_BEFORE + FAULTY))
    for seed in range(5):
        found = listed("cards_carried_over", Random(seed), 3, NeverShuffled())
        assert len(faulty ^ set(found)) <= 4


def test_a_run_too_long_for_one_anomaly():
    found = raised(MOST_ROUNDS + 15, 5, NeverShuffled(is_cut=False))
    assert len(found) == 2
    assert sorted(numbers(found)) == list(range(1, MOST_ROUNDS + 15))


def test_new_decks_and_one_repeated_deal_are_other_anomalies():
    assert listed("cards_carried_over", Random(1), 7, NewDecks()) == []
    assert raised(2, 7, lambda _, size: DECK[:size]) == []


def test_a_follower_is_told_each_round_once_and_not_after_every_round():
    night, monitor, deck, told = Night(), AnomalyMonitor(), NeverShuffled(), []
    for shuffle in [deck] * 45 + [fair] * 25:
        night.play_rounds(1, shuffle, seats=3)
        told += [each for each in monitor.poll(night.store) if each.kind == "cards_carried_over"]
    (whole,) = night.anomalies("cards_carried_over")
    assert sorted(numbers(told)) == numbers([whole])
    assert len(told) == 3
    assert f"at table T1 in {len(whole.rounds)} rounds" in whole.text(Words())
    assert all("T1" in each.text(Words("zh")) for each in told)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_over_every_fair_deal_the_ratio_averages_at_most_one(size):
    random = Random(size)
    earlier = [card_set(random.sample(DECK, count)) for count in (21, 2, 13, 25, 9)]
    total = sum(carry_over_ratio(card_set(each), earlier) for each in combinations(DECK, size))
    assert 0.99 < total / comb(52, size) < 1 + 1e-9


def test_so_it_does_when_players_decide_by_their_cards_whether_more_are_dealt():
    earlier = [card_set(DECK[:21]), card_set(DECK[15:24])]

    def ratio_after(hole):
        if not set(hole) <= set(DECK[:21]):
            return carry_over_ratio(card_set(hole), earlier)
        rest = [card for card in DECK if card not in hole]
        return sum(carry_over_ratio(card_set([*hole, card]), earlier) for card in rest) / 50

    assert sum(map(ratio_after, combinations(DECK, 2))) / comb(52, 2) < 1 + 1e-9
