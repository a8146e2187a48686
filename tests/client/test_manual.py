"""What the manual tells the author of a game server is so."""

import json
import re
from types import SimpleNamespace
from typing import get_args

from roundproof.models import parse_event
from roundproof_schemas.verdicts import Code
from tests.support.controls import Controlled, key, key_file, message
from tests.support.real_parts import ROOT

PAGE = (ROOT / "docs" / "game-servers" / "events.md").read_text()


def block(heading, language):
    return re.search(rf"```{language}\n(.*?)\n```", PAGE.partition(f"# {heading}\n")[2], re.S)[1]


def folded_round():
    game = Controlled(table_keys={"T1": [key("table-1")]})
    game.open()
    game.ante()
    game.close_betting()
    game.deal(1, "7h 2c")
    game.decide("flop", "fold")
    return game


def test_the_worked_close_has_that_message_and_closes_its_round():
    close = json.loads(block("The signed message", "json"))
    assert message(close).decode() == block("The signed message", "text")
    assert folded_round().again(close).said == "accepted"


def test_the_python_that_signs_a_close(tmp_path, monkeypatch):
    monkeypatch.chdir(key_file(tmp_path, "table-1").parent)
    game = folded_round()
    names = {
        "close": game.draft("round_closed", by=[]),
        "dealt": [each for each in game.events if each["type"] == "cards_dealt"],
        "publisher": SimpleNamespace(publish=parse_event),
    }
    exec(block("Signing a close", "python"), names)
    assert game.again(json.loads(names["signed"])).said == "accepted"


def test_the_codes_are_listed_in_their_order():
    cells = re.findall(r"^\| (`.*?) \|", PAGE.partition("| Code | Because |")[2], re.M)
    assert re.findall(r"`(\w+)`", " ".join(cells)) == list(get_args(Code))
