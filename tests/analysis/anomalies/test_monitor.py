"""Anomalies in a real ledger, all at once and as it grows."""

import json
from unittest import mock

import pytest

from benchmarks.alarms import lacking_a_card, only_cut
from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_analysis.anomalies.reach import Reach
from roundproof_client.follower import Follower
from roundproof_client.reader import Record
from roundproof_ledger.errors import StoreAway
from roundproof_ledger.store.store import Store
from roundproof_replay.wording import Words
from roundproof_schemas.errors import Tampered
from tests.analysis.anomalies.nights import Night, starting_with
from tests.support.forgery import sealed


def only(anomalies, kind):
    (anomaly,) = anomalies
    assert anomaly.kind == kind
    for language in ("en", "zh"):
        say = Words(language)
        assert anomaly.title(say) not in ("", anomaly.text(say))
    assert "ann" not in anomaly.details.values()
    return anomaly


def test_only_the_short_one_of_two_decks_is_named():
    night, short = Night(), []
    for _ in range(40):
        night.play_rounds(1, deck="red")
        short += night.play_rounds(1, lacking_a_card, deck="blue")
    anomaly = only(night.anomalies(), "card_missing")
    assert anomaly.rounds == short
    assert "2c did not appear at table T1 with deck blue for 40 rounds" in anomaly.text(Words())


def test_a_follower_is_told_each_round_of_a_missing_card_once():
    night, monitor, reported, short = Night(), AnomalyMonitor(), [], []
    for _ in range(70):
        short += night.play_rounds(1, lacking_a_card)
        reported += [list(anomaly.rounds) for anomaly in monitor.poll(night.store)]
    night.play_rounds(1, starting_with("2c"))
    reported += [anomaly.rounds for anomaly in monitor.poll(night.store)]
    assert reported == [short[:34], short[34:59], short[59:]]
    assert monitor.poll(night.store) == []


def test_a_bonus_that_wins_too_often_counts_only_where_it_was_bet():
    night = Night()
    night.play_rounds(12, starting_with("Ah", "Ad"), seats=1)
    assert night.anomalies("side_bet_return") == []
    won = night.play_rounds(12, starting_with("Ah", "Ad"), seats=1, sides=("bonus", "progressive"))
    anomaly = night.anomalies("side_bet_return")[0]
    assert anomaly.details["bet"] == "bonus"
    assert anomaly.rounds == won[: len(anomaly.rounds)]


def test_a_round_that_its_table_left_behind():
    night, monitor = Night(), AnomalyMonitor()
    night.next_round()
    night.play_rounds(1)
    assert monitor.poll(night.store) == []
    night.play_rounds(1)
    assert only(monitor.poll(night.store), "round_left_open").rounds == ["r1"]
    assert monitor.poll(night.store) == []
    night.void(round="r1")
    assert night.anomalies() == []


def test_a_round_ages_while_its_pit_is_silent():
    night, seconds = Night(), [0]
    monitor = AnomalyMonitor(seconds=lambda: seconds[0])
    night.next_round()
    assert monitor.poll(night.store) == []
    seconds[0] = 599
    assert monitor.poll(night.store) == []
    seconds[0] = 601
    assert only(monitor.poll(night.store), "round_left_open").details["minutes"] == 10


def test_starting_anywhere_skips_old_trouble_but_not_an_open_round():
    night = Night()
    night.next_round(table="T2")
    night.play_rounds(35, lacking_a_card)
    night.skipped_minutes = 11
    night.play_rounds(3, sides=("bonus",))
    for recent in range(5, 45):
        anomaly = only(AnomalyMonitor(Reach(recent)).poll(night.store), "round_left_open")
        assert anomaly.rounds == ["r1"]


def test_an_open_round_is_found_once_the_store_answers():
    night = Night()
    night.next_round(table="T2")
    night.skipped_minutes = 11
    night.play_rounds(3)
    monitor = AnomalyMonitor(Reach(5))
    with mock.patch.object(Store, "opening", side_effect=StoreAway("")), pytest.raises(StoreAway):
        monitor.poll(night.store)
    assert only(monitor.poll(night.store), "round_left_open").rounds == ["r1"]


def test_a_burst_of_mis_scans():
    night = Night()
    for _ in range(4):
        assert night.anomalies() == []
        night.next_round()
        night.close_betting()
        night.deal("dealer", "Ah Ah")
        night.correct({"dealer": "Ah 7d"})
        night.close()
    assert only(night.anomalies(), "mis_scans").rounds == ["r1", "r2", "r3", "r4"]


@pytest.mark.parametrize(("players", "late", "anomalies"), [(1, 9, 0), (1, 30, 1), (200, 15, 0)])
def test_late_bets_are_weighed_against_the_crowd(players, late, anomalies):
    night = Night(shared_seats=True)
    night.next_round()
    for number in range(players):
        night.ante(f"p{number}")
    night.close_betting()
    for number in range(late):
        assert night.ante(f"late{number}").said == "too_late"
    assert len(night.anomalies()) == anomalies
    if anomalies:
        assert only(night.anomalies(), "late_bets").rounds == ["r1"]


@pytest.mark.parametrize(
    ("approvers", "minutes_apart", "is_anomaly"),
    [(("lee", "LEE"), 1, True), (("lee", "max"), 1, False), (("lee",), 180, False)],
)
def test_amendments_by_one_approver(approvers, minutes_apart, is_anomaly):
    night = Night()
    rounds = night.play_rounds(12)
    for number, round in enumerate(rounds):
        night.skipped_minutes += minutes_apart
        night.adjust(100, round=round, approved_by=approvers[number % len(approvers)])
    if is_anomaly:
        anomaly = only(night.anomalies(), "many_amendments")
        assert (anomaly.rounds, anomaly.details["amendments"]) == (rounds, 12)
    else:
        assert night.anomalies() == []


def test_an_edited_entry_is_not_believed():
    night = Night()
    night.play_rounds(1)
    night.store.save()
    night.store.sql.execute("UPDATE entries SET entry = replace(entry, 'T1', 'T2') WHERE seq = 4")
    with pytest.raises(Tampered, match="not what was hashed"):
        night.anomalies()


def test_a_copy_that_grows_an_entry_at_a_time_gives_the_same_anomalies():
    night = Night()
    rounds = night.play_rounds(3, only_cut, sides=("bonus",))
    monitor, found = AnomalyMonitor(), []
    with Store.scratch() as copy:
        follower = Follower(copy, 0)
        for seq, data in night.store.entries("main"):
            follower.copy([Record(0, seq - 1, None, data)])
            found += monitor.poll(copy)
    assert found == night.anomalies()
    assert [each.rounds[0] for each in found if each.kind == "factory_order"] == rounds


@pytest.mark.parametrize(
    ("words", "change", "problem"),
    [
        ('"ante"', {"verdict": "refused"}, "a player with no ante"),
        ('"to": "seat"', {"verdict": "refused"}, "cannot end on these cards"),
        ('"to": "turn"', {"verdict": "refused"}, "cannot end on these cards"),
        ("round_opened", {"rules": None}, "without rules"),
        ("round_opened", {"rules": 3}, "named as a rule set"),
    ],
)
def test_a_forged_round_is_tampered_with_though_its_hashes_hold(words, change, problem):
    night = Night()
    night.play_rounds(1, seats=1, sides=("bonus", "progressive"))
    entries = [json.loads(data) for _, data in night.store.entries("main")]
    entry = next(each for each in entries if words in each.get("text", ""))
    forged = sealed(entry | change, night.store.head("main").secret)
    night.store.sql.execute("UPDATE entries SET entry = ? WHERE seq = ?", (forged, entry["seq"]))
    with pytest.raises(Tampered, match=problem):
        night.anomalies()
