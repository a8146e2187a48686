"""An operator's statement reconciles as the ledger does, and holds nothing of anyone else's."""

import csv
import gzip
import json
from decimal import Decimal

import pytest

from tests.support.cases import settled, simulated
from tests.support.chaos import disorderly
from tests.support.commands import run
from tests.support.controls import reviewed

ACME = "--operator", "acme"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return "--ledger", settled(tmp_path_factory.mktemp("night"), simulated(40) + reviewed().events)


def statement(source, folder, *options):
    (folder / "statement").write_bytes(run("export", "statement", *ACME, *source, *options).raw)
    return folder / "statement"


def book_of(source, folder, change=lambda rows: rows):
    """From the events and the wallet's instructions, and not from a statement."""
    entries = run("export", "entries", *source).lines
    paid = [each["instruction"] for each in entries if each["kind"] == "instruction"]
    bets = [
        json.loads(each["text"])
        for each in entries
        if each.get("type") == "bet_placed" and (each["verdict"] == "accepted" or each["caused"])
    ]
    rows = [each | {"id": each["debit"], "amount": -each["amount"]} for each in bets] + paid
    with (folder / "book.csv").open("w", newline="") as file:
        book = csv.DictWriter(file, ["id", "player", "currency", "amount"], extrasaction="ignore")
        book.writeheader()
        book.writerows(change([each for each in rows if each["operator"] == "acme"]))
    return "reconcile", folder / "book.csv", *ACME, "--minor-units", "--json"


def test_it_names_no_other_operator_player_or_debit(source, tmp_path):
    text, wallet = statement(source, tmp_path).read_text(), run("export", "wallet", *source)
    theirs = [each for each in wallet.lines if each["operator"] != "acme"]
    words = {e["id"] for e in theirs} | {line["debit"] for e in theirs for line in e["lines"]}
    assert len(words) > 100
    assert [word for word in words | {"bolt", "cedar"} if f'"{word}"' in text] == []
    ours = [line for line in wallet.raw.splitlines() if json.loads(line)["operator"] == "acme"]
    assert run("export", "wallet", *ACME, *source).raw.splitlines() == ours
    assert all(line.decode() in text for line in ours)
    for what in "wallet", "statement":
        assert "letter case" in run("export", what, "--operator", "ACME", *source).err
    assert "in pit mian" in run("export", "wallet", *ACME, *source, "--pit", "mian").err


@pytest.mark.parametrize("options", [(), ("--pit", "main")])
@pytest.mark.parametrize("change", [lambda rows: rows, lambda rows: rows[3:] + rows[-9:]])
def test_it_gives_the_findings_that_the_ledger_gives(change, options, source, tmp_path):
    reconcile = *book_of(source, tmp_path, change), *options
    expected = run(*reconcile, *source, status=None)
    assert run(*reconcile, "--ledger", statement(source, tmp_path), status=None) == expected
    assert (expected.status == 0) == (not options and len(change([1] * 20)) == 20)


def test_one_for_a_period_allows_for_clocks_and_is_not_stretched(source, tmp_path):
    period = "--from", "2026-03-01 20:00:20", "--to", "2026-03-01 20:00:40"

    def a_little_early(rows):
        return [each for each in rows if "20:00:17" <= each["at"][11:19] < "20:00:37"]

    reconcile = book_of(source, tmp_path, a_little_early)
    file = statement(source, tmp_path, *period, "--grace", "5")
    assert run(*reconcile, "--ledger", file) == run(*reconcile, *source, *period)
    assert "20:00:50" not in file.read_text()
    assert "covers only" in run(*reconcile, "--ledger", file, "--to", "2026-03-02", status=2).err
    assert "of operator acme" in run(*reconcile, "--ledger", file, "--operator=bolt", status=2).err


def test_it_may_be_saved_in_other_ways_but_not_cut_or_changed(source, tmp_path):
    reconcile, file = book_of(source, tmp_path), statement(source, tmp_path)
    lines = file.read_bytes().splitlines(keepends=True)
    whole = b"".join(lines)
    turned = [json.loads(line, object_pairs_hook=lambda pairs: dict(pairs[::-1])) for line in lines]
    pretty = json.dumps(turned, indent=1)
    for data, status, words in [
        (gzip.compress(whole), 0, ""),
        (pretty.replace("\n", "\r\n").encode("utf-16"), 0, ""),
        (b"".join(lines[:-1]), 3, "cut short"),
        (b"".join(lines[:9] + lines[10:]), 2, "has been changed"),
        (whole.replace(b'"amount":1', b'"amount":2', 1), 2, "has been changed"),
        (whole + whole, 2, "joined to another"),
        (whole.replace(b'"v":1', b'"v":2,"more":0', 1), 3, "upgrade"),
    ]:
        file.write_bytes(data)
        assert words in run(*reconcile, "--ledger", file, status=status).err
    file.write_bytes(whole)
    assert "operator's statement" in run("audit", "--ledger", file, status=2).err


@pytest.mark.parametrize(
    "period", [(), ("--to", "2026-03-01 20:02"), ("--from", "2026-03-01 20:02")]
)
def test_the_operators_contributions_add_up_to_each_pit_s(period, tmp_path):
    nights = [event | {"pit": f"p{n}"} for n in range(6) for event in disorderly(n)[0].events]
    for event in (each for each in nights if each.get("player") == "bo"):
        event["operator"] = "bolt"
    source = "--ledger", settled(tmp_path, nights), *period, "--json"
    rows = run("report", "contributions", *source).lines
    for pit in run("report", "jackpot", *source).lines:
        for column in "contributions", "awards":
            parts = [Decimal(row[column]) for row in rows if row["pit"] == pit["pit"]]
            assert sum(parts) == Decimal(pit[column])
    assert any(Decimal(row["awards"]) for row in rows)
    bolts = [row for row in rows if row["operator"] == "bolt"]
    assert run("report", "contributions", *source, "--operator=bolt").lines == bolts != []
