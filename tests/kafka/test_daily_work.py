"""Rates, misspelt pits and an operator's own data, through Kafka."""

import json

from roundproof_cli import approval
from tests.support.cases import as_bytes, settled
from tests.support.commands import run, wait_for
from tests.support.play import Game, rules
from tests.support.signed import APPROVED


def started(site):
    game = Game()
    game.play(progressive=100)
    site.publish(as_bytes(game.events + Game("salon").events))
    site.start()
    site.wait_until_settled()
    return game


def test_rates_do_not_undo_rules_that_came_while_the_question_waited(site, monkeypatch):
    game = started(site)

    def answer_late():
        game.publish(tie="player_wins")
        site.publish(as_bytes(game.events[-1:]))
        site.wait_until_settled()

    monkeypatch.setattr(approval, "_ask", answer_late)
    publish = "rules", "publish", "--rates", "-", *site.source, *APPROVED
    assert "nothing was sent" in run(*publish, stdin=b"EUR,0.92", status=3).err
    assert run(*publish, "--yes", stdin=b"EUR,0.92").out.count("accepted, as entry") == 2
    current = run("rules", "show", *site.source, "--pit", "main", "--json").json
    assert current == rules(tie="player_wins", currencies__EUR__multiplier="0.92")
    assert "Did you mean salon?" in run(*publish, "--pit=Saloon", stdin=b"EUR,1", status=2).err


def test_an_operators_data_is_what_a_file_gives_whatever_a_stranger_wrote(site, tmp_path):
    file = "--ledger", settled(tmp_path, started(site).events)
    for value in None, b"\xff", b"[]", json.dumps({"operator": 7}).encode():
        site.send(value, 0, topic=site.cluster.wallet)
    own = "--operator", "acme"
    wait_for(lambda: run("export", "wallet", *own, *site.source).raw, "the instruction")
    for command in ("export", "wallet"), ("export", "statement"), ("report", "contributions"):
        asked = *command, *own, *["--pit", "main"] * (command[1] != "wallet")
        assert run(*asked, *site.source).raw == run(*asked, *file).raw
