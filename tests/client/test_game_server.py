"""A game server on the real broker, where the worker has a root."""

import json
import subprocess
import sys

from roundproof import Publisher, VerdictReader
from tests.support.cases import as_bytes
from tests.support.commands import run
from tests.support.controls import ORIGIN, Controlled, key, key_file
from tests.support.play import Game
from tests.support.real_parts import ROOT


def test_the_example_signs_its_closes(site, tmp_path):
    def play(who):
        example = sys.executable, ROOT / "examples" / "game_server.py", *site.source[1::2]
        signing = "--key", key_file(tmp_path, who), "--origin", ORIGIN
        out = subprocess.check_output([*example, *signing], text=True, timeout=90)
        return [line.strip() for line in out.splitlines() if line.startswith("round_closed")]

    pit = Controlled("example", publish=False, table_keys={"T1": [key("table-1")]})
    pit.publish()
    site.start("a", "--root", key(ORIGIN))
    site.publish(as_bytes(pit.events))

    assert play("table-2") == ["round_closed: refused (not_authorised)"]
    assert play("table-1") == ["round_closed: refused (cards_missing)", "round_closed: accepted"]
    assert [each["amount"] for each in run("export", "wallet", *site.source).lines] == [5000]


def test_a_bet_that_was_malformed_for_want_of_a_pit_is_played_if_it_comes_again(site):
    """Which is why the manual forbids republishing a bet whose debit was cancelled."""
    game = Game("new", publish=False)
    game.open()
    game.ante()
    pit = Controlled("new", publish=False)
    pit.publish()
    site.start("a", "--root", key(ORIGIN))
    where = {"kafka": site.cluster.kafka, "prefix": site.cluster.prefix}
    with VerdictReader(**where) as verdicts, Publisher(**where) as publisher:

        def last_verdict(events):
            return verdicts.verdict_of(publisher.publish_all(events)[-1])

        stray = last_verdict(game.events)
        assert (stray.code, stray.engine, stray.pit[:6]) == ("malformed", 2, "stray:")
        assert stray.reason.startswith("there is no pit new")
        assert json.loads(stray.text) == game.events[-1]
        again = last_verdict(pit.events + game.events)
        assert (again.verdict, again.pit, again.controls) == ("accepted", "new", 2)
