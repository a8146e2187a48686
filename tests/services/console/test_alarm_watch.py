"""What is on the board, as the ledger grows and as it is damaged."""

import shutil

import pytest

from roundproof_analysis.anomalies import anomaly
from roundproof_analysis.anomalies.anomaly import KINDS
from roundproof_replay.wording import Words, phrases
from roundproof_services.console.alarms import survey, watch, wording
from roundproof_services.console.alarms.kinds import POLICIES
from roundproof_services.console.opening.place import LedgerPlace
from tests.services.console.troubles import SettledNight
from tests.support.cases import settled
from tests.support.commands import run, wait_for
from tests.support.forgery import execute


@pytest.fixture
def night(tmp_path):
    return SettledNight(tmp_path)


@pytest.fixture
def watching():
    watches = []

    def start(ledger):
        watches.append(watch.AlarmWatch(LedgerPlace(ledger)))
        watches[-1].start()
        return watches[-1]

    yield start
    for each in watches:
        each.stop()


def board_with(watched, *expected):
    """Once it has just these kinds, each with this many rounds."""

    def when_it_has():
        board = watched.board
        found = [(alarm.kind, alarm.round_count) for alarm in board.alarms]
        return not (board.is_reading or board.skipped) and found == list(expected) and board

    return wait_for(when_it_has, expected)


def ids(alarm):
    return [each.id for each in alarm.listed(0, 10_000)]


def test_every_kind_of_anomaly_is_an_alarm_with_words():
    assert set(KINDS) <= set(POLICIES)
    assert {f"alarm_advice.{kind}" for kind in POLICIES} <= phrases("en").keys()


@pytest.mark.parametrize(
    ("chance", "english", "chinese"),
    [
        (2.4e-8, "41 million", "4,100 万"),
        (3e-6, "330,000", "33 万"),
        (1e-10, "10 billion", "100 亿"),
    ],
)
def test_odds_are_never_overstated(chance, english, chinese):
    assert [wording.one_in(chance, Words(each)) for each in ("en", "zh")] == [english, chinese]


def test_an_alarm_has_the_rounds_that_watch_lists_and_grows_with_each(night, watching):
    rounds = night.short_deck()
    watched = watching(night.settle())
    before = board_with(watched, ("card_missing", 40))
    rounds += night.short_deck(1)
    (alarm,) = board_with(watching(night.settle()), ("card_missing", 41)).alarms
    after = board_with(watched, ("card_missing", 41))
    (listed,) = run("watch", "--ledger", night.ledger, "--json", status=1).lines
    assert ids(after.alarms[0]) == ids(alarm) == listed["rounds"] == rounds
    assert (after.alarms[0].id, alarm.cards) == (alarm.id, ("2c",))
    assert after.version != before.version
    assert ids(before.alarms[0]) == rounds[:40]


def test_no_round_is_lost_where_one_anomaly_is_full(night, watching, monkeypatch):
    monkeypatch.setattr(anomaly, "MOST_ROUNDS", 36)
    rounds = night.short_deck(75)
    (alarm,) = board_with(watching(night.settle()), ("card_missing", 75)).alarms
    assert ids(alarm) == rounds


def test_trouble_before_the_recent_entries_is_found_too(night, watching, monkeypatch):
    monkeypatch.setattr(survey, "RECENT_ENTRIES", 30)
    monkeypatch.setattr(survey, "OLD_ENTRIES_PER_STEP", 101)
    night.short_deck()
    assert board_with(watching(night.settle()), ("card_missing", 40)).is_whole


def test_an_alarm_lasts_until_its_last_round_is_voided(night, watching):
    first, *others = night.short_deck()
    watched = watching(night.settle())
    night.void_listed(*others)
    board = board_with(watched, ("card_missing", 40), ("many_amendments", 39))
    assert (board.alarms[0].to_void, board.alarms[0].voided_count) == (1, 39)
    assert [each.kind for each in board.of_round("main", first)] == ["card_missing"]
    assert [each.kind for each in board.of_round("main", others[0])] == ["many_amendments"]
    assert board.of_round("other", first) == []
    night.void_listed(first)
    for each in watched, watching(night.ledger):
        board_with(each, ("many_amendments", 40))


def test_a_round_left_open_leaves_when_it_is_voided(night, watching):
    night.leave_open("a", "b")
    watched = watching(night.settle())
    board_with(watched, ("round_left_open", 2))
    night.void_listed("a")
    assert ids(board_with(watched, ("round_left_open", 1)).alarms[0]) == ["b"]
    night.void_listed("b")
    assert board_with(watched).is_whole


def test_an_alarm_for_review_lapses_after_days_of_play(night, watching):
    for _ in range(10):
        night.adjust_jackpot(meter=1)
    night.skipped_minutes += 6 * 24 * 60
    night.play_rounds(20, seats=1)
    watched = watching(night.settle())
    board_with(watched, ("many_amendments", 0))
    night.skipped_minutes += 2 * 24 * 60
    night.play_rounds(20, seats=1)
    night.settle()
    board_with(watched)


@pytest.mark.parametrize("is_damaged_first", [True, False])
def test_a_damaged_entry_is_an_alarm_and_hides_no_other(is_damaged_first, night, watching):
    night.play_rounds(1, table="T2")
    night.short_deck()
    night.settle()
    if not is_damaged_first:
        board_with(watched := watching(night.ledger), ("card_missing", 40))
    night.edit_bet("r1", 1000, 7777)
    if is_damaged_first:
        watched = watching(night.ledger)
    board = board_with(watched, ("entry_damaged", 1), ("card_missing", 40))
    (entry,) = board.alarms[0].entries
    assert (entry.fault, entry.round, entry.player) == ("changed", "r1", "acme/ann")
    assert not board.is_whole
    assert watched.problems() == [f"entry {entry.seq} of pit main is damaged"]
    assert watched.stuck() == []

    night.edit_bet("r1", 7777, 1000)
    assert board_with(watched, ("card_missing", 40)).is_whole
    assert watched.problems() == []


@pytest.mark.parametrize("seq", ["1", "2", "9", "(SELECT max(seq) FROM entries)"])
@pytest.mark.parametrize("harm", ["DELETE FROM entries", "UPDATE entries SET entry = '{'"])
def test_no_entry_can_be_spoilt_unnoticed(harm, seq, night, watching):
    night.play_rounds(2)
    execute(night.settle(), f"{harm} WHERE seq = {seq}")
    watched = watching(night.ledger)
    board = wait_for(lambda: watched.board.is_blind and watched.board, "an alarm")
    assert board.alarms[0].kind in ("entry_damaged", "ledger_unreadable")
    assert "watch_failed" not in [each.kind for each in board.alarms]


def test_known_alarms_stay_while_the_file_is_gone(night, watching, tmp_path):
    night.leave_open("a")
    watched = watching(night.settle())
    board_with(watched, ("round_left_open", 1))
    night.ledger.rename(tmp_path / "away")
    board = board_with(watched, ("ledger_unreadable", 0), ("round_left_open", 1))
    assert wording.text_of(board.alarms[0], Words()) == "The file is not there."
    (tmp_path / "away").rename(night.ledger)
    board_with(watched, ("round_left_open", 1))


def test_a_ledger_that_has_lost_its_end_is_an_alarm(night, watching, tmp_path):
    night.play_rounds(1)
    shorter = settled(tmp_path, night.events, "shorter")
    night.leave_open("a")
    watched = watching(night.settle())
    board_with(watched, ("round_left_open", 1))
    shutil.move(shorter, night.ledger)
    board_with(watched, ("ledger_replaced", 0))


def test_a_failure_of_the_watch_is_an_alarm_until_it_works_again(night, watching, monkeypatch):
    monkeypatch.setattr(watch, "RETRY_SECONDS", 0.5)
    night.leave_open("a")
    watched = watching(night.settle())
    board_with(watched, ("round_left_open", 1))
    with monkeypatch.context() as broken:
        broken.setattr(survey.Survey, "step", lambda *_: 1 / 0)
        assert not board_with(watched, ("watch_failed", 0), ("round_left_open", 1)).is_whole
        assert watched.problems() == ["its watch for alarms has failed"]
    assert board_with(watched, ("round_left_open", 1)).is_whole
