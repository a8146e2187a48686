"""Adjustments in `large-wins`."""

from pathlib import Path

import pytest

from tests.support.cases import settled
from tests.support.commands import run
from tests.support.play import Game

ORDINARY = Path(__file__).parents[2] / "ordinary-files"


def paid(game, folder, *options):
    ran = run("report", "large-wins", "--ledger", settled(folder, game.events), "--json", *options)
    return [f"{row['player']} {row['paid']}" for row in ran.lines if row["kind"] == "adjustment"]


@pytest.mark.parametrize("form", [("--json",), ("--csv",), ()])
def test_a_court_order_is_listed_in_every_form(form, tmp_path):
    source = "--ledger", tmp_path / "ledger"
    run("settle", ORDINARY / "large-adjustment.jsonl", *source)
    last = run("report", "large-wins", *source, *form).out.splitlines()[-1]
    assert "adjustment" in last
    assert "1076867.57" in last.replace("1,076,867", "1076867")


def test_an_adjustment_that_is_itself_large_with_either_sign_for_anybody(tmp_path):
    game = Game()
    game.play()
    for amount in (99_999, -99_999, 100_000, -100_000):
        game.adjust(amount)
    game.open("r2")
    game.adjust(100_000, "bo")
    assert game.adjust(100_000, approved_by="kim").said == "needs_second_person"
    assert paid(game, tmp_path) == ["ann 1000.00", "ann -1000.00", "bo 1000.00"]


def test_it_is_large_at_the_multiplier_of_its_round(tmp_path):
    game = Game(currencies__JPY={"decimals": 0, "multiplier": "150"})
    game.play()
    game.publish(currencies__JPY={"decimals": 0, "multiplier": "100"})
    game.adjust(149_999, currency="JPY")
    game.adjust(150_000, currency="JPY")
    assert paid(game, tmp_path) == ["ann 150000"]


def test_any_adjustment_of_a_large_win_and_of_no_other(tmp_path):
    game = Game()
    game.play(round="small")
    game.play(round="large", bonus=500)
    game.adjust(1, round="small")
    game.adjust(2, "bo")
    game.adjust(3, operator="bolt")
    game.adjust(-4)
    game.void()
    game.adjust(5)
    assert paid(game, tmp_path, "--large-win", "170") == ["ann -0.04", "ann 0.05"]


def test_the_win_may_lie_before_the_period(tmp_path):
    game = Game(progressive__p1_bp={"pair": 1})
    game.play(progressive=100)
    game.adjust(1)
    game.adjust(2, at="2026-03-02T09:00:00Z")
    assert paid(game, tmp_path, "--from", "2026-03-02") == ["ann 0.02"]
