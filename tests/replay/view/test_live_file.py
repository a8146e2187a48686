"""`LivePit` on a file that changes under it, and over a long run."""

import gc
import threading

import pytest

import roundproof
from roundproof import LivePit
from roundproof_replay.view import followed
from roundproof_replay.view.round import RoundViewer
from tests.support.play import Game
from tests.support.signed import Signed


def ledger_of(game, path):
    roundproof.settle(game.events, path)
    return path


@pytest.mark.parametrize("later_rounds", [0, 2])
def test_a_file_that_is_replaced_is_followed_afresh(later_rounds, tmp_path):
    first, second = Game(), Game(tie="player_wins")
    first.play("Ah Ad")
    second.play("3h 5d")
    for number in range(later_rounds):
        second.play(round=f"later{number}")
    pit = LivePit("main", path := ledger_of(first, tmp_path / "ledger"))
    assert (pit.view().rules.tie, pit.round("r1").players[0].totals["USD"].net) == ("push", 2000)
    ledger_of(second, tmp_path / "other").replace(path)
    assert pit.view().rules.tie == "player_wins"
    assert pit.round("r1").players[0].totals["USD"].net == -3000


def test_a_file_that_is_being_written_never_shows_half_a_close(tmp_path):
    game = Game()
    pit = LivePit("main", path := ledger_of(game, tmp_path / "ledger"))

    def write():
        for number in range(30):
            start = len(game.events)
            game.play(round=f"r{number}")
            roundproof.settle(game.events[start:-1], path)
            roundproof.settle(game.events[-1:], path)

    (writer := threading.Thread(target=write)).start()
    for number in range(30):
        while (view := pit.round(f"r{number}")) is None or view.status == "open":
            assert writer.is_alive() or pit.round(f"r{number}").status == "closed"
        assert view.players[0].totals["USD"].paid == 5000
    writer.join()


def test_it_refuses_to_answer_once_it_is_closed(tmp_path):
    with LivePit("main", ledger_of(Game(), tmp_path / "ledger")) as pit:
        pass
    pit.close()
    with pytest.raises(roundproof.BadInput, match="closed"):
        pit.view()


def test_every_open_round_is_followed_and_few_that_have_ended(tmp_path, monkeypatch):
    def followed_rounds():
        gc.collect()
        viewers = (each for each in gc.get_objects() if type(each) is RoundViewer)
        return sum(each.state.pit.id == "long" for each in viewers)

    monkeypatch.setattr(followed, "ENDED_PLAYERS", 10)
    game = Game("long")
    for number in range(300):
        game.open(f"r{number}")
        game.ante()
    pit = LivePit("long", path := ledger_of(game, tmp_path / "ledger"))
    assert len(pit.open_rounds()) == followed_rounds() == 300
    for number in range(300):
        game.void(round=f"r{number}")
    ledger_of(game, path)
    assert (pit.open_rounds(), followed_rounds()) == ([], 10)


def test_one_player_s_evidence_does_not_say_that_the_round_can_close(tmp_path):
    game = Game()
    game.open()
    game.ante()
    game.ante("bo", 2)
    game.close_betting()
    game.deal(1, "7h 2d")
    game.decide("flop", "fold")
    signed = Signed(tmp_path, game.events)
    evidence = signed.evidence("--operator=acme", "--player=ann")
    view = signed.verify(evidence, "--json", status=None).json["view"]
    assert (view["players"][0]["out"], view["can_close"]) == ("fold", False)
