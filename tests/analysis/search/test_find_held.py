"""`find` in a pit with controls."""

import csv
import io

from roundproof_services.amendments.round_lists import rounds_in
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controls import reviewed
from tests.support.forgery import as_export, execute, exported
from tests.support.held import held_refund, held_win, on, two_held_wins


def test_held_finds_every_hold_with_what_became_of_it(tmp_path):
    ledger = settled(tmp_path, reviewed().events)
    for source in ledger, as_export(tmp_path, exported(ledger)):
        rows = run("find", "--ledger", source, "--status", "held", "--json").lines
        holds = [
            (row["round"], hold["of"], hold["status"]) for row in rows for hold in row["holds"]
        ]
        assert holds == [
            ("r1", "win", "released"),
            ("r2", "win", "forfeited"),
            ("r3", "win", "waiting"),
            ("r4", "refund", "waiting"),
        ]
        assert [row["withheld"] for row in rows] == [0, 103_002, 103_002, None]
    assert run("find", "--ledger", ledger, "--status", "amended", "--json").lines == []


def test_withheld_money_is_not_shown_as_paid(tmp_path):
    game, _ = held_win()
    game.ante(amount=200_000)
    options = "--ledger", settled(tmp_path, game.events), "--player", "ann"
    out = run("find", *options).out
    assert "closed, held acme ann USD 35.00 205.00 170.00 aa" in " ".join(out.split())
    assert "USD 170.00 of a win is withheld. It has not been paid" in out
    assert ("withheld its refund of USD 2,000.00" in out, "was refunded" in out) == (True, False)
    (row,) = csv.DictReader(io.StringIO(run("find", *options, "--csv").raw.decode("utf-8-sig")))
    assert (row["returned"], row["withheld"]) == ("205.00", "170.00")
    (tmp_path / "found.txt").write_text(out)
    assert rounds_in(tmp_path / "found.txt") == [("main", "r1")]


def test_a_refund_in_an_unopened_round_shows_a_release_that_came_days_later(tmp_path):
    game, refund = held_refund()
    game.resolve(refund, **on(5))
    out = run("find", "--ledger", settled(tmp_path, game.events), "--debit", "stray").out
    assert "USD 2,000.00 of a refund was withheld, and has been released and paid." in out


def test_held_goes_with_the_other_filters(tmp_path):
    options = "--ledger", settled(tmp_path, two_held_wins()[0].events), "--status", "held", "--json"
    assert [row["player"] for row in run("find", *options, "--operator", "acme").lines] == ["ann"]
    assert run("find", *options, "--table", "T2").lines == []


def test_an_index_that_calls_a_waiting_hold_released_is_not_believed(tmp_path):
    ledger = settled(tmp_path, held_win()[0].events)
    execute(ledger, "UPDATE holds SET status = 'released'")
    assert "holds" in run("find", "--ledger", ledger, "--player", "ann", status=1).err
