import pytest

import roundproof
from roundproof import models
from tests.support.cases import events_of
from tests.support.play import Game


def test_settle_takes_a_file_and_replay_gives_typed_instructions(tmp_path):
    settled = roundproof.settle(events_of("mis-scan"), tmp_path / "l")
    assert settled.refused == {"duplicate_card": 1}
    replay = roundproof.replay("r1", tmp_path / "l")
    assert (replay.verdict, replay.pit, replay.findings) == ("verified", "main", [])
    assert isinstance(replay.instructions[0], models.Instruction)


def test_settle_takes_models_and_mappings_and_keeps_what_came_before_a_bad_one(tmp_path):
    game = Game()
    game.play()
    events = [models.RulesPublished(**game.events[0]), *game.events[1:], {"v": 1}]
    with pytest.raises(roundproof.BadInput, match=r"Event 12: type: is missing.* 11 events were"):
        roundproof.settle(events, tmp_path / "l")
    assert roundproof.replay("r1", tmp_path / "l").instructions[0].amount == 5000
