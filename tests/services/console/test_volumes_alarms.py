"""The alarms of a ledger that is in volumes."""

from datetime import UTC, datetime, timedelta

import pytest

from roundproof_services.console.alarms import gaps, reading, survey
from roundproof_services.console.opening import place
from tests.services.console.shelves import Signed, watching
from tests.services.console.test_alarm_watch import board_with, ids
from tests.services.console.troubles import SettledNight
from tests.support.commands import wait_for
from tests.support.ledger_play import LedgerGame

forms = pytest.mark.parametrize("form", ["thin", "location"])


class Year(SettledNight):
    def again(self, event):
        since = timedelta(seconds=len(self.events), minutes=self.skipped_minutes)
        at = (datetime(2025, 1, 1, tzinfo=UTC) + since).isoformat()
        return LedgerGame.again(self, event | {"at": at})

    def shelve(self):
        self.shelved = Signed(self._folder, self.events, entries=200)
        self.ledger, self._settled = self.shelved.ledger, len(self.events)
        return self.shelved

    def as_a(self, form):
        return self.shelve().location if form == "location" else self.shelve().thin(0)


@pytest.fixture
def year(tmp_path, monkeypatch):
    monkeypatch.setattr(place, "LOOK_SECONDS", 0.1)
    monkeypatch.setattr(reading, "STORE_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(gaps, "RETRY_SECONDS", 0.1)
    return Year(tmp_path)


def test_every_kind_of_alarm_is_the_same(year, monkeypatch):
    monkeypatch.setattr(survey, "RECENT_ENTRIES", 3_000)
    year.every_kind_of_trouble()
    shelved = year.shelve()

    def alarms_of(ledger):
        with watching(ledger) as watch:
            wait_for(lambda: watch.board.is_whole, "all to be read")
            return [(each.id, each.details, each.at, ids(each)) for each in watch.board.alarms]

    whole = alarms_of(shelved.ledger)
    assert len(whole) > 10
    assert alarms_of(shelved.thin(3)) == alarms_of(shelved.location) == whole


@forms
def test_only_the_days_that_an_alarm_can_last_are_read_and_only_once(year, store, form):
    year.leave_open("stuck")
    year.play_rounds(60, seats=1, table="old")
    year.skipped_minutes += 200 * 24 * 60
    rounds = year.short_deck()
    year.skipped_minutes += 29 * 24 * 60
    year.play_rounds(25, seats=1, table="new")
    year.play_rounds(1, seats=1, table="T8")
    year.skipped_minutes += 10**7  # One wrong date moves nothing.
    year.play_rounds(1, seats=1, table="odd")
    ledger = year.as_a(form)
    store.forget()
    with watching(ledger) as watch:
        board = board_with(watch, ("card_missing", 40), ("round_left_open", 1))
        assert ids(board.alarms[0]) == rounds
        assert board.is_whole
        assert watch.problems() == []
    read = {int(name[-18:-10]) for name in store.requests if name.endswith(".zst")}
    assert read.isdisjoint({2, 3})
    assert store.fetched_bytes < sum(file.stat().st_size for file in year.shelved.files())


def test_new_volumes_are_watched(year):
    year.play_rounds(2)
    with watching(year.as_a("location")) as watch:
        board_with(watch)
        year.short_deck(75)
        year.settle()
        year.shelved.write_out()
        wait_for(lambda: [each.kind for each in watch.board.alarms] == ["card_missing"], "it")


@pytest.mark.parametrize("trouble", ["away", "hung"])
def test_new_play_is_watched_without_the_store(year, store, trouble, monkeypatch):
    monkeypatch.setattr("roundproof_services.console.opening.patience.ANSWER_SECONDS", 1)
    year.short_deck()
    year.ledger = year.as_a("thin").replace(year.shelved.ledger)
    year.leave_open("stuck")
    year.settle()
    store.is_away = trouble == "away"
    store.answering.clear() if trouble == "hung" else None
    with watching(year.ledger) as watch:
        kinds = ["ledger_unreadable", "round_left_open"]
        wait_for(lambda: [each.kind for each in watch.board.alarms] == kinds, kinds)
        assert watch.board.alarms[0].phrase == "store_away"
        assert watch.problems() == ["its volumes cannot be reached"]
        store.is_away = False
        store.answering.set()
        assert board_with(watch, ("card_missing", 40), ("round_left_open", 1)).is_whole


@forms
@pytest.mark.parametrize("fault", ["missing", "edited"])
def test_the_watch_names_a_bad_volume_and_goes_on(year, form, fault):
    year.play_rounds(40, seats=1, table="other")
    year.short_deck()
    ledger = year.as_a(form)
    file = year.shelved.files(".zst")[1]
    sound = file.read_bytes()
    file.unlink() if fault == "missing" else file.write_bytes(sound[:-1])
    with watching(ledger) as watch:
        board = board_with(watch, ("ledger_unreadable", 0), ("card_missing", 40))
        assert board.alarms[0].details["file"] == str(file)
        assert not board.is_whole
        assert str(file) not in watch.problems()[0]
        file.write_bytes(sound)
        assert board_with(watch, ("card_missing", 40)).is_whole
