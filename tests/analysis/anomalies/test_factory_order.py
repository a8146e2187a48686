"""Every round of an unshuffled run is listed, and no fair one: rounds are voided from the list."""

from itertools import islice, permutations, product
from math import perm
from random import Random

import pytest

from benchmarks.alarms import FAIR_BEFORE, FAULTY, NEW_DECK, deals, fair, listed, only_cut
from benchmarks.dealers import Dealing, NewDecks, in_turn
from roundproof_analysis.anomalies.shuffles import straight_deals
from roundproof_analysis.anomalies.shuffles.factory_order import FactoryOrder
from roundproof_analysis.anomalies.shuffles.new_decks import NEW_DECKS
from roundproof_analysis.anomalies.shuffles.straight_deals import straight_deal
from roundproof_schemas.fields import DECK

LOW_ACE = "A23456789TJQK"
TURNING_ROUND = [rank + suit for suit in "hc" for rank in LOW_ACE] + [
    rank + suit for suit in "ds" for rank in LOW_ACE[::-1]
]
ORDERS = NEW_DECK, NEW_DECK[::-1], DECK, TURNING_ROUND


def rounds_listed(rounds):
    finder = FactoryOrder()
    found = [each for ended in rounds for each in finder.take(ended, ended.in_order())]
    return [int(round_id[1:]) for anomaly in found for round_id in anomaly.rounds]


def play(seats, *shuffles, seed=1, **options):
    return list(islice(deals(Random(seed), seats, in_turn(*shuffles), **options), len(shuffles)))


def only_hole_cards(ended):
    return ended._replace(cards={at: held for at, held in ended.cards.items() if type(at) is int})


@pytest.mark.parametrize("seats", range(1, 10))
def test_two_rounds_are_enough_however_they_are_dealt(seats):
    ways = product(ORDERS, (True, False), (True, False), range(10 - seats))
    for seed, (order, *dealing) in enumerate(ways):
        new = NewDecks(Dealing(*dealing), order)
        assert rounds_listed(play(seats, fair, new, new, fair, seed=seed)) == [1, 2], dealing


@pytest.mark.parametrize(("seats", "unscanned"), [(1, 0), (2, 7)])
@pytest.mark.parametrize("in_pairs", [True, False])
def test_one_round_is_enough_wherever_the_deck_is_cut(seats, unscanned, in_pairs):
    dealing, size = Dealing(in_pairs, unscanned_seats=unscanned), 2 * seats + 7
    for cut in range(52):
        cards = dealing.deal(TURNING_ROUND[cut:] + TURNING_ROUND[:cut], size).shown(size)
        assert rounds_listed(play(seats, lambda *_, cards=cards: cards)) == [0], cut


@pytest.mark.parametrize(
    "procedure",
    [
        "d d s ........ s ........ . f f f . t . r",
        "f f f t r s ........ s ........ d d",
        "s ........ d . s ........ d . f f f . t . r",
        "s ........ d s ........ d . f f f . t r",
        "s ........ s ........ . f f f . t . r . d d",
        "d .... s d .... s . f f f t r",
    ],
)
def test_other_procedures_at_a_table_with_one_player(procedure):
    """A letter is the card of a place, and a dot is one that no event reports."""
    letters = procedure.replace(" ", "")

    def new_deck(random, _):
        top = only_cut(random, len(letters))
        return [card for place in "sftrd" for at, card in enumerate(top) if letters[at] == place]

    assert rounds_listed(play(1, fair, *[new_deck] * 3, fair)) == [1, 2, 3]


def test_events_may_give_a_hand_or_the_flop_in_any_order():
    rounds = [
        ended._replace(cards={place: tuple(sorted(held)) for place, held in ended.cards.items()})
        for ended in play(1, *[NewDecks()] * 30)
    ]
    assert rounds_listed(rounds) == list(range(30))


@pytest.mark.parametrize("seats", [1, 3, 9])
def test_the_fair_rounds_around_a_run_are_not_listed(seats):
    for seed in range(5):
        found = listed("factory_order", Random(seed), seats, NewDecks())
        assert found == list(range(FAIR_BEFORE, FAIR_BEFORE + FAULTY))


def test_a_long_run_with_a_fair_deck_in_between():
    weakest = NewDecks(Dealing(unscanned_seats=8))
    assert rounds_listed(play(1, *[weakest, fair] * 1_200)) == list(range(0, 2_400, 2))


def test_each_table_has_its_own_run():
    weakest = NewDecks(Dealing(unscanned_seats=8))
    assert rounds_listed(play(1, *[weakest, *[fair] * 9] * 3, tables=10)) == [0, 10, 20]


@pytest.mark.parametrize("folded", [{0}, {0, 1}, {2}, {1, 2, 3}, {4, 5}])
def test_a_round_that_ends_before_the_flop_is_listed_with_its_run(folded):
    rounds = play(1, *[NewDecks()] * 6)
    rounds = [only_hole_cards(each) if at in folded else each for at, each in enumerate(rounds)]
    assert rounds_listed(rounds) == list(range(6))


def test_but_not_if_it_was_dealt_in_another_way_or_from_another_deck():
    first, pair, second = play(1, NewDecks(), fair, NewDecks())
    pair = pair._replace(cards={1: ("7h", "8h")})
    assert rounds_listed([first, pair, second]) == [0, 2]
    assert rounds_listed([first, only_hole_cards(second)._replace(deck="other")]) == [0]


def test_a_deck_that_is_only_close_to_a_new_one():
    def roughly_new(random, size):
        cards = NewDecks(Dealing(in_pairs=True, burns=False))(random, size)
        cards[1], cards[3] = cards[3], cards[1]
        return cards

    rounds = play(1, fair, *[roughly_new] * 20, fair)
    assert not any(straight_deal(ended.cards) for ended in rounds)
    assert rounds_listed(rounds) == list(range(1, 21))


def test_the_new_decks_are_whole_and_come_both_ways_round():
    def from_the_two_of_clubs(deck):
        return tuple((deck * 2)[deck.index("2c") :][:52])

    rings = {from_the_two_of_clubs(deck) for deck in NEW_DECKS}
    assert len(rings) == len(NEW_DECKS) == 120
    assert all(sorted(deck) == sorted(DECK) for deck in NEW_DECKS)
    assert rings == {from_the_two_of_clubs(deck[::-1]) for deck in NEW_DECKS}


def test_the_chance_is_at_least_what_listing_the_deals_gives(monkeypatch):
    """The bound adds up every deck and cut alike, so the top of one deck stands for them all."""
    flop = tuple(NEW_DECK[:3])
    only_there = {frozenset(flop): {NEW_DECKS.index(NEW_DECK): 0}}
    monkeypatch.setattr(straight_deals, "flops", lambda: only_there)
    straight = [straight_deal({1: hole, "flop": flop}) for hole in permutations(NEW_DECK[3:], 2)]
    chances = sorted(each.chance for each in straight if each)
    one_deal = len(NEW_DECKS) * 52 * 6 / perm(52, 5)
    assert len(chances) > 300
    assert all(count * one_deal <= chance * 1.0001 for count, chance in enumerate(chances, 1))
