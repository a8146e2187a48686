from unittest import mock

from roundproof_ledger import book, recent
from tests.support.play import Game


def test_a_burst_of_late_bets_loads_a_closed_round_once():
    game = Game()
    game.play()
    game.book = book.Book(game.store)
    with mock.patch.object(game.store, "trail", wraps=game.store.trail) as loads:
        assert [game.ante(f"late{number}").said for number in range(50)] == ["round_closed"] * 50
    assert [call.args[1] for call in loads.call_args_list] == [None, "r1"]


def test_rounds_and_pits_that_were_dropped_from_memory_carry_on_where_they_were(monkeypatch):
    monkeypatch.setattr(recent, "MAX_OPEN_ROUNDS", 1)
    monkeypatch.setattr(recent, "MAX_FINISHED_ROUNDS", 1)
    monkeypatch.setattr(book, "MAX_PITS_IN_MEMORY", 1)
    game = Game()
    for round in ("r1", "r2", "r3"):
        game.open(round)
        game.ante()
    game.send("round_opened", pit="other", table="T")
    for game.round in ("r1", "r2", "r3"):
        assert game.void().paid[0]["amount"] == 1000
    game.round = "r1"
    assert game.void().said == "round_voided"
