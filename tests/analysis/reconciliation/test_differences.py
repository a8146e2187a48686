import csv
import io
import re
import sqlite3
from contextlib import closing

import pytest

from tests.analysis.reconciliation.nights import HEADER
from tests.support.commands import run
from tests.support.forgery import as_export, exported, resealed
from tests.support.play import Game


def totals(night, *options, status=0):
    report = night.reconcile("--json", *options, status=status).json
    return {total.pop("currency"): list(total.values()) for total in report["totals"]}


def test_a_faultless_book_agrees(night):
    assert night.found() == []
    assert totals(night) == {"JPY": ["0"] * 4, "USD": ["5.00", "5.00", "0.00", "0.00"]}
    assert "The books agree. Rows: 7." in night.reconcile().out


def test_a_zero_may_be_absent_and_a_shared_debit_split(night):
    night.rows[:2] = [["shared", "ann", "USD", "-10"], ["shared", "ann", "usd", "-5"]]
    night.rows[-1][0] = night.win.upper()
    assert night.found() == []


@pytest.mark.parametrize(
    ("rows", "finding", "difference"),
    [
        ([], "missing", "20.00"),
        ([["ann", "USD", "-20.00"]] * 2, "doubled", "-20.00"),
        ([["ann", "USD", "-20.01"]], "wrong_amount", "-0.01"),
        ([["ann", "USD", "-20.0001"]], "wrong_amount", "-0.0001"),
        ([["ann", "USD", "20.00"]], "wrong_amount", "40.00"),
        ([["ann", "USD", "-20.00"], ["ann", "USD", "20.00"]], "wrong_amount", "20.00"),
        ([["Ann", "USD", "-20.00"]], "wrong_player", "0.00"),
        ([["ann", "USD", "-20.00"], ["bob", "USD", "-20.00"]], "wrong_player", "-20.00"),
        ([["ann", "XYZ", "-20.00"]], "wrong_currency", "20.00"),
    ],
)
def test_each_difference_is_named_with_its_round(night, rows, finding, difference):
    night.rows[5:6] = [["flop", *row] for row in rows]
    assert night.found(status=1) == [(finding, "flop", "r2")]
    assert totals(night, status=1)["USD"][3] == difference


def test_unknown_rows_are_a_cancelled_debit_only_if_they_undo_each_other(night):
    night.rows += [["x", "cy", "USD", "-5.00"], ["x", "cy", "USD", "5.00"]]
    assert night.found() == [("cancelled", "x", None)]
    night.rows[-1][1] = "di"
    assert night.found(status=1) == [("unknown", "x", None)] * 2
    night.rows[-2:] = [["other", "zed", "USD", "-10.00"]]
    assert night.found(status=1) == [("unknown", "other", None)]


def test_amendments_add_credits_and_no_stakes(night):
    night.game.void()
    night.game.adjust(-250)
    void, adjustment = night.settle()[3:]
    assert night.found(status=1) == [("missing", void, "r2"), ("missing", adjustment, "r2")]
    night.rows += [[void, "ann", "USD", "-20.00"], [adjustment, "ann", "USD", "-2.50"]]
    assert night.found() == []


def test_open_rounds_are_listed_apart_and_still_checked(night):
    night.game.open("r3")
    night.game.ante(debit="waiting")
    night.settle()
    assert night.found() == [("open", "waiting", "r3")]
    assert totals(night)["USD"] == ["-5.00", "5.00", "10.00", "0.00"]
    night.rows.append(["waiting", "ann", "USD", "-10.00"])
    assert night.found() == [("open", "waiting", "r3")]
    night.rows[-1][3] = "-11.00"
    assert night.found(status=1) == [("wrong_amount", "waiting", "r3")]


def test_a_debit_in_two_rounds_is_the_game_server_s_fault(night):
    night.game.open("r3")
    night.game.ante(debit="ante")
    night.game.void()
    night.rows.append([night.settle()[-1], "ann", "USD", "10.00"])
    assert night.found(status=1) == [("debit_reused", "ante", "r3")]
    assert "also in round r2 of pit main" in night.reconcile(status=1).out
    assert totals(night, status=1)["USD"][3] == "10.00"
    night.rows.append(night.rows[2])
    assert night.found(status=1) == [("debit_reused", "ante", "r3")]
    assert totals(night, status=1)["USD"][3] == "0.00"
    night.rows = [row for row in night.rows if row[0] != "ante"]
    assert night.found(status=1) == [("missing", "ante", "r2"), ("debit_reused", "ante", "r3")]
    assert night.found("--from", "2027-01-01", book=",".join(HEADER)) == []


def test_a_debit_in_two_pits_for_another_player_and_amount(night):
    night.game = Game(pit="annexe")
    night.game.open("r2")
    night.game.ante("cy", amount=500, debit="flop")
    night.settle()
    (found,) = night.reconcile("--json", status=1).json["findings"]
    assert (found["finding"], found["pit"], found["player"]) == ("debit_reused", "annexe", "cy")


def test_rows_across_a_period_s_edge_are_not_missing(night):
    period = "--from", "2026-03-01 20:00:13", "--to", "2026-03-01 20:00:26", "--grace", "2"
    assert night.found(*period) == [
        ("outside", "shared", "r1"),
        ("outside", night.loss, "r1"),
        ("outside", "ante", "r2"),
    ]
    assert totals(night, *period)["USD"] == ["30.00", "5.00", "-25.00", "0.00"]
    night.rows = night.rows[3:-1]
    assert night.found(*period) == [("at_edge", night.win, "r2")]
    assert night.found(*period[:-1], "0", status=1) == [("missing", night.win, "r2")]
    night.rows.pop()
    assert night.found(*period, status=1)[0] == ("missing", "flop", "r2")


def test_a_refund_in_a_currency_outside_the_rules_needs_its_decimals(night):
    night.game.ante("cy", currency="GBP", debit="pounds")
    night.rows += [["pounds", "cy", "GBP", "-10.00"], [night.settle()[-1], "cy", "GBP", "10.00"]]
    assert "--decimals GBP=2" in night.refusal()
    assert night.found("--decimals", "gbp=2") == []


def test_the_book_s_text_stays_text(night):
    night.rows.append(["=cmd()", "\x1b[2J", "USD", "-1.00"])
    assert "\x1b" not in night.reconcile(status=1).out
    text = night.reconcile("--csv", status=1).raw.decode("utf-8-sig")
    found, _, total = csv.DictReader(io.StringIO(text))
    assert (found["id"], found["book_amount"], found["rows"]) == ("'=cmd()", "-1.00", "9")
    assert (total["finding"], total["amount"], total["book_amount"]) == ("total", "5.00", "4.00")


def test_a_long_table_says_what_it_leaves_out(night):
    night.rows += [[f"x{number}", "cy", "USD", "-1"] for number in range(60)]
    assert "and 10 more" in night.reconcile(status=1).out
    assert len(night.found(status=1)) == 60


def test_an_export_and_a_piped_book(night, tmp_path):
    export = tmp_path / "entries.jsonl"
    export.write_bytes(run("export", "entries", "--ledger", night.ledger).raw)
    run("reconcile", "-", "--ledger", export, "--operator", "acme", stdin=night.text().encode())


def test_a_ledger_edited_to_fit_the_book_is_caught(night):
    with closing(sqlite3.connect(night.ledger)) as sql, sql:
        sql.execute("""UPDATE entries SET entry = replace(entry, '"amount":5000', '"amount":1')""")
    night.rows[-1][3] = "0.01"
    assert "is not what was hashed" in night.reconcile(status=1).err


def test_a_refund_hashed_again_without_its_line_is_a_finding(night):
    lines = exported(night.ledger)
    (refund,) = (line for line in lines if b'"kind":"refund"' in line)
    its_lines = re.search(rb'"lines":\[.*\]', refund)[0]
    night.ledger = as_export(night.folder, resealed(lines, its_lines, b'"lines":[]'))
    assert "its refund names no debit" in night.reconcile(status=1).err
