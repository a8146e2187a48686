"""A debit that two rounds can pay."""

import json

import pytest

from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_analysis.anomalies.reach import Reach
from roundproof_replay.wording import Words
from roundproof_sandbox.demo.evening import evening
from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.table import Mishaps
from tests.analysis.anomalies.nights import Night
from tests.support.ledger_play import LedgerGame


def reuses(night, monitor=None):
    anomalies = (monitor or AnomalyMonitor()).poll(night.store)
    return [each for each in anomalies if each.kind == "debit_reused"]


def places(anomalies):
    return [
        f"{each.pit}/{each.rounds[0]} {each.details['other_pit']}/{each.details['other_round']}"
        for each in anomalies
    ]


def staked(night, debit="x", **fields):
    """A round with one bet, which it pays back."""
    night.next_round()
    assert night.ante(debit=debit, **fields).said == "accepted"
    night.void()


def in_pit(night, pit):
    night.pit = pit
    night.publish()


def test_each_further_round_is_reported_once_whoever_bets():
    night = Night()
    staked(night)
    night.next_round()
    night.ante("bo", debit="x")
    night.bet("bonus", 100, "bo", debit="x")
    staked(night)
    found = reuses(night)
    assert places(found) == ["main/r2 main/r1", "main/r3 main/r1"]
    assert "debit x of operator acme, which is also in round r1" in found[0].text(Words())
    assert "r1" in found[0].text(Words("zh"))


@pytest.mark.parametrize("is_first", [True, False])
def test_a_refund_pays_too_even_in_a_round_that_never_opened(is_first):
    night = Night()
    steps = [lambda: night.ante(debit="x", round="nowhere"), lambda: staked(night)]
    for step in steps if is_first else reversed(steps):
        step()
    assert places(reuses(night)) == ["main/r1 main/nowhere" if is_first else "main/nowhere main/r1"]


def test_what_is_no_reuse():
    night = Night()
    night.next_round()
    night.ante(debit="x")
    assert LedgerGame.again(night, night.events[-1]).said == "duplicate"
    assert night.ante(debit="x").said == "debit_reused"
    assert night.bet("bonus", 100, debit="x").said == "accepted"
    assert night.bet("progressive", 7, debit="x").said == "bad_amount"
    staked(night, operator="bolt")
    staked(night, debit="X")
    assert reuses(night) == []


@pytest.mark.parametrize("pits", [("annexe", "west"), ("west", "annexe")])
def test_of_two_pits_the_later_is_reported_though_the_rounds_have_one_id(pits):
    night = Night()
    for pit in pits:
        in_pit(night, pit)
        night.open("r1")
        night.ante(debit="x")
        night.bet("bonus", 100, debit="x")
    assert places(reuses(night)) == [f"{pits[1]}/r1 {pits[0]}/r1"]


def test_a_counter_that_starts_again_gives_one_anomaly_for_each_round():
    night = Night(shared_seats=True)
    for _ in range(2):
        night.next_round()
        for number in range(30):
            night.ante(f"p{number}", debit=str(number))
    (anomaly,) = reuses(night)
    assert "30 debits of operator acme" in anomaly.text(Words())
    assert "30" in anomaly.text(Words("zh"))


def test_a_follower_is_told_as_soon_as_the_bet_is_placed():
    night, monitor = Night(), AnomalyMonitor()
    staked(night)
    assert reuses(night, monitor) == []
    night.next_round()
    night.ante(debit="x")
    assert places(reuses(night, monitor)) == ["main/r2 main/r1"]
    night.void()
    assert reuses(night, monitor) == []


def test_the_search_index_stands_in_for_skipped_entries():
    night = Night()
    night.store.make_searchable()
    staked(night)
    staked(night, debit="y", operator="bolt")
    night.play_rounds(3)
    staked(night)
    staked(night, debit="y")
    assert places(reuses(night, AnomalyMonitor(Reach(20)))) == ["main/r6 main/r1"]


def test_starting_between_two_bets_of_one_round_is_no_reuse():
    night = Night()
    night.store.make_searchable()
    night.next_round()
    assert night.bet("bonus", 100, debit="x").said == "no_ante"
    night.ante(debit="x")
    night.void()
    assert not any(reuses(night, AnomalyMonitor(Reach(recent))) for recent in range(10))


@pytest.mark.parametrize(
    ("pit", "place"), [("main", "main/r1 west/r2"), ("west", "west/r2 main/r1")]
)
def test_the_search_index_stands_in_for_the_pits_that_are_not_watched(pit, place):
    night = Night()
    night.store.make_searchable()
    night.next_round()
    night.ante(debit="x")
    night.bet("bonus", 100, debit="x")
    night.void()
    in_pit(night, "west")
    staked(night)
    assert places(reuses(night, AnomalyMonitor(pit=pit))) == [place]


def test_the_debits_of_a_ledger_that_was_replaced_are_forgotten():
    old, new, monitor = Night(), Night(), AnomalyMonitor()
    staked(old)
    staked(new, debit="y")
    staked(new)
    assert reuses(old, monitor) == reuses(new, monitor) == []


def test_the_simulator_and_the_demo_reuse_none():
    rough = simulate(Plan(seed=2, rounds=60, mishaps=Mishaps(0.1, 0.1, 0.1)))
    rounds = {}
    for event in map(json.loads, [*evening(), *rough]):
        if "debit" in event:
            rounds.setdefault(event["debit"], set()).add((event["pit"], event["round"]))
    assert {len(each) for each in rounds.values()} == {1}


def test_pits_may_write_their_times_in_different_zones():
    game = LedgerGame()
    game.ante(debit="x", at="2026-03-01T20:00:00.5Z")
    in_pit(game, "west")
    game.ante(debit="x", at="2026-03-02T04:00:00+08:00")
    (anomaly,) = reuses(game)
    assert (anomaly.pit, anomaly.at) == ("main", "2026-03-01T20:00:00.500000Z")
