"""A wallet that adds each `amount` agrees with a pit that holds money, and no other does."""

import pytest

from roundproof_schemas.display import major_units
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controlled_chaos import under_changing_controls
from tests.support.controls import reviewed
from tests.support.held import held_refund, held_win


def by_amount(paid):
    return [paid["amount"]]


def without_zeros(paid):
    return [paid["amount"]] if paid["amount"] else []


def by_line(paid):
    """A row for each line, and one for whatever the instruction does not pay of them."""
    lines = [line["returned"] for line in paid["lines"] if line["returned"]]
    return [*lines, paid["amount"] - sum(lines)]


def by_returned(paid):
    return [paid["returned"]]


def reconcile(folder, game, credits, *options, status=0, has_types=False):
    """The book has a row for each bet that the ledger accepted or refunded."""
    ledger, rows = settled(folder, game.events), {}
    for paid in run("export", "wallet", "--ledger", ledger).lines:
        for place, amount in enumerate(credits(paid)):
            rows[paid["id"], place] = paid["id"], paid, amount, paid["kind"]
        for line in paid["lines"]:
            rows[line["debit"], line["bet"]] = line["debit"], paid, -line["stake"], "bet"
    book = ["ID,Player,Currency,Amount" + ",Type" * has_types]
    for id, paid, amount, kind in rows.values():
        cells = [major_units(abs(amount), 2), kind] if has_types else [major_units(amount, 2)]
        book.append(",".join([id, paid["player"], paid["currency"], *cells]))
    (folder / "book.csv").write_text("\n".join(book))
    where = "--ledger", ledger, "--operator", "acme"
    return run("reconcile", folder / "book.csv", *where, "--json", *options, status=status).json


@pytest.mark.parametrize("credits", [by_amount, without_zeros, by_line])
def test_holds_releases_and_forfeits_are_no_difference(credits, tmp_path):
    game = reviewed()
    game.resolve(game.ante("bo", 2, amount=300_000).paid[0])
    game.resolve(game.ante("cy", 3, amount=400_000).paid[0], "forfeit")
    game.correct({1: "Kh Kd"}, round="r2")
    game.void(round="r3")
    result = reconcile(tmp_path, game, credits)
    assert result["findings"] == []
    assert result["totals"][0]["ledger"] == result["totals"][0]["book"]


def test_a_book_without_signs_may_name_the_instructions_kinds(tmp_path):
    assert reconcile(tmp_path, reviewed(), by_amount, has_types=True)["findings"] == []


@pytest.mark.parametrize("seed", range(4))
def test_disorderly_play_leaves_no_credit_in_question(seed, tmp_path):
    """Its game server does reuse debits, and that is rightly found."""
    result = reconcile(tmp_path, under_changing_controls(seed)[0], by_amount, status=None)
    assert {each["finding"] for each in result["findings"]} <= {"open", "debit_reused"}


def test_a_wallet_that_paid_what_was_returned_is_found(tmp_path):
    game, won = held_win()
    game.resolve(won)
    game.ante(amount=200_000)
    found = reconcile(tmp_path, game, by_returned, status=1)["findings"]
    assert [(f["finding"], f["kind"], f["amount"], f["book_amount"], f["note"]) for f in found] == [
        ("wrong_amount", "settlement", "35.00", "205.00", note("170.00")),
        ("wrong_amount", "release", "170.00", "0.00", None),
        ("wrong_amount", "refund", "0.00", "2000.00", note("2000.00")),
    ]


def test_a_wallet_that_paid_a_forfeit_or_skipped_a_release_is_found(tmp_path):
    def flawed(paid):
        return {"release": [], "forfeit": [paid.get("withheld")]}.get(paid["kind"], by_amount(paid))

    found = reconcile(tmp_path, reviewed(), flawed, status=1)["findings"]
    assert [(each["finding"], each["kind"]) for each in found] == [
        ("missing", "release"),
        ("wrong_amount", "forfeit"),
    ]


def test_a_held_refund_of_a_bet_that_no_wallet_debited_is_missing_from_the_book(tmp_path):
    ledger, book = settled(tmp_path, held_refund("GBP")[0].events), tmp_path / "book.csv"
    book.write_text("ID,Player,Currency,Amount\nother,bo,USD,0\n")
    options = "--ledger", ledger, "--operator", "acme", "--decimals", "GBP=2", "--json"
    missing = run("reconcile", book, *options, status=1).json["findings"][0]
    assert (missing["finding"], missing["id"], missing["amount"]) == (
        "missing",
        "stray",
        "-2000.00",
    )


def note(amount):
    return f"the book also paid the {amount} that is withheld"
