"""The books in `tests/ordinary-files`, each of which stands for a way that people save one."""

import pytest

from tests.support.commands import run
from tests.support.real_parts import ROOT

FILES = ROOT / "tests" / "ordinary-files"
WIN = "08ea0e88-1078-5ac0-8981-51ed9c43f678"
EVENTS = {
    "ids-with-thousands.csv": "numeric-ids",
    "btc-exponent.csv": "btc",
    "big5-header.csv": "big5-night",
    "vnd-in-thousands.csv": "vnd",
}


@pytest.fixture
def reconcile(tmp_path):
    def reconcile(book, *options, status=0):
        ledger = tmp_path / "night.ledger"
        run("settle", FILES / f"{EVENTS.get(book, 'night')}.jsonl", "--ledger", ledger)
        source = "--ledger", ledger, "--operator", "acme"
        return run("reconcile", FILES / book, *source, "--json", *options, status=status)

    return reconcile


def found(report):
    return [(each["finding"], each["id"]) for each in report["findings"]]


@pytest.mark.parametrize(
    ("book", "rows", "skipped"),
    [
        ("debit-credit-columns.csv", 6, 0),
        ("unsigned-with-type.csv", 6, 0),
        ("apostrophe-ids.csv", 6, 0),
        ("float-noise.csv", 6, 0),
        ("second-header-row.csv", 6, 1),
        ("merged-header.xlsx", 6, 1),
        ("gzip.csv.gz", 6, 0),
        ("summary-footer.csv", 6, 9),
        ("ids-with-thousands.csv", 3, 0),
        ("btc-exponent.csv", 4, 0),
        ("big5-header.csv", 3, 0),
    ],
)
def test_books_that_agree(reconcile, book, rows, skipped):
    report = reconcile(book).json
    assert (report["verdict"], report["rows"], report["findings"]) == ("agree", rows, [])
    assert sum(each["count"] for each in report["skipped"]) == skipped


def test_columns_named_in_another_script(reconcile):
    names = zip(
        ("id", "player", "currency", "amount"), ["交易編號", "玩家", "幣別", "金額"], strict=True
    )
    options = [f"--{purpose}-column={name}" for purpose, name in names]
    assert reconcile("big5-header.csv", *options).json["rows"] == 3


@pytest.mark.parametrize("book", ["rollback-own-id.csv", "rollback-before-bet.csv"])
def test_a_rolled_back_debit_is_cancelled(reconcile, book):
    assert found(reconcile(book).json) == [("cancelled", "d99")]


def test_a_failed_win_is_missing(reconcile):
    report = reconcile("status-failed.csv", status=1).json
    assert found(report) == [("missing", WIN), ("not_booked", WIN)]
    assert report["findings"][1]["note"] == "FAILED"
    assert report["totals"][0]["difference"] == "-2502.50"


def test_a_book_in_thousands(reconcile):
    report = reconcile("vnd-in-thousands.csv", status=1).json
    assert report["notices"] == ["Every amount in VND is 1,000 times too small in the book."]


@pytest.mark.parametrize(
    ("book", "cause"),
    [
        ("euro-sign-in-usd-row.csv", "marked €, though the row's currency is USD"),
        ("row-above-header.csv", "row 1 is above the header"),
        ("row-taken-for-total.csv", "row 8 holds money and is no total"),
        ("html-as-xls.xls", "it is HTML"),
        ("far-row.xlsx", "far below row 1,048,576"),
    ],
)
def test_books_that_stop_the_run(reconcile, book, cause):
    assert cause in reconcile(book, status=2).err
