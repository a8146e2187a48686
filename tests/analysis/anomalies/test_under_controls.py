"""Watching a pit with controls."""

import pytest

from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from tests.support.controlled_chaos import under_changing_controls
from tests.support.controls import Controlled
from tests.support.held import SETTINGS, held_win, on
from tests.support.ledger_play import LedgerGame


def kinds_in(game):
    monitor = AnomalyMonitor(seconds=lambda: 0)
    return [each.kind for each in monitor.poll(LedgerGame.of(game.events).store)]


def test_a_refund_may_be_released_while_its_round_is_open():
    game = Controlled(**SETTINGS)
    game.open()
    assert game.resolve(game.ante(amount=200_000).paid[0]).said == "accepted"
    game.close_betting()
    game.close()
    assert kinds_in(game) == []


@pytest.mark.parametrize(("by", "kinds"), [(["kim", "lee"], ["many_amendments"]), ([], [])])
def test_a_typed_name_brings_no_officer_under_suspicion(by, kinds):
    game, _ = held_win()
    for _ in range(10):
        game.adjust(100, by=by)
    assert kinds_in(game) == kinds


def test_reviewing_many_holds_is_no_anomaly():
    game = Controlled(**SETTINGS)
    for _ in range(10):
        game.resolve(game.ante(amount=200_000).paid[0])
    assert kinds_in(game) == []


def test_an_unauthorised_close_leaves_its_round_open():
    game = Controlled(**SETTINGS)
    game.open()
    game.send("round_closed", by=[])
    game.void(by=[])
    game.send("betting_closed", **on(2))
    assert kinds_in(game) == ["round_left_open"]


def test_the_date_on_a_request_does_not_age_open_rounds():
    game = Controlled(**SETTINGS)
    game.open()
    settings = game.events[1]["controls"]
    approval = {"reason": "again", "requested_by": "kim", "approved_by": "lee"}
    assert (
        game.send("controls_published", controls=settings, **approval, **on(2)).said == "accepted"
    )
    assert kinds_in(game) == []


@pytest.mark.parametrize("seed", range(6))
def test_disorderly_play_under_changing_controls_is_read_to_its_end(seed):
    of_cards = {"card_missing", "card_too_often", "factory_order", "cards_carried_over"}
    assert of_cards.isdisjoint(kinds_in(under_changing_controls(seed)[0]))
