"""The reference wallet, when it is told to pay only for bets that it debited."""

import pytest

from roundproof.models import Instruction
from tests.support.controls import Controlled
from tests.support.play import Game
from tests.wallets.test_lost_tail import everything, paid


@pytest.fixture
def ann(book, example):
    account = example.Account("acme", "ann", "USD")
    for each in account, account._replace(player="bob"), account._replace(currency="EUR"):
        book.deposit(repr(each), each, 10_000)
    return account


def for_bets(seq=1, debit="d", stakes=None, **changes):
    lines = [
        {"bet": bet, "debit": debit, "stake": stake, "returned": stake, "outcome": "push"}
        for bet, stake in (stakes or {"ante": 1000, "bonus": 100}).items()
    ]
    return paid(seq, lines=lines, **changes)


def check_rejected(book, example, instruction, words):
    before = everything(book)
    with pytest.raises(example.NotDebited, match=words):
        book.apply(instruction, check_debits=True)
    assert everything(book) == before


def test_each_line_must_match_in_round_player_and_stake(book, example, ann):
    for id in "d", "d", "cancelled":
        book.debit_bets(id, ann, "main", "r1", {"ante": 1000, "bonus": 100})
    book.roll_back("cancelled", ann)
    with pytest.raises(example.Conflict, match="other bets"):
        book.debit_bets("d", ann, "main", "r2", {"ante": 1000, "bonus": 100})
    for changes, words in (
        ({"debit": "made-up"}, "never taken"),
        ({"player": "bob"}, "never taken"),
        ({"currency": "EUR"}, "never taken"),
        ({"debit": "cancelled"}, "rolled back"),
        ({"round": "r2"}, "another round"),
        ({"pit": "salon"}, "another round"),
        ({"stakes": {"ante": 1100}}, "does not cover"),
        ({"stakes": {"ante": 1000, "progressive": 100}}, "does not cover"),
    ):
        check_rejected(book, example, for_bets(**changes), words)
    for each in for_bets(), for_bets(), for_bets(2, kind="void"), paid(3, lines=[]):
        book.apply(each, check_debits=True)
    assert book.balance_and_debt(ann) == (10_000 - 1100 + 300, 0)


def test_a_database_from_before_the_check_goes_on(book, example, ann):
    book.db.execute("DROP TABLE stakes")
    book.debit("d", ann, 1100)
    book.debit("in-play", ann, 1100)
    book.apply(for_bets(1))
    book.apply(for_bets(2, "made-up"))
    book.create_tables()
    for each in for_bets(2, "made-up"), for_bets(3, kind="void"), for_bets(4, "in-play"):
        book.apply(each, check_debits=True)
    check_rejected(book, example, for_bets(5, round="r2"), "another round")
    check_rejected(book, example, for_bets(5, stakes={"flop": 1}), "does not cover")


@pytest.mark.parametrize("was_accepted_unchecked", [False, True])
def test_a_release_is_as_good_as_the_bets_of_its_hold(book, example, ann, was_accepted_unchecked):
    game = Controlled(hold_from={})
    held = game.play().paid[0]
    release = Instruction(**game.resolve(held).paid[0])
    if was_accepted_unchecked:
        book.apply(Instruction(**held))
    check_rejected(book, example, release, "never")
    for line in held["lines"]:
        book.debit_bets(line["debit"], ann, "main", "r1", {line["bet"]: line["stake"]})
    for each in Instruction(**held), release:
        book.apply(each, check_debits=True)
    assert book.balance_and_debt(ann) == (10_000 + held["withheld"], 0)


def test_after_a_take_back_a_seq_that_is_never_paid_holds_up_no_other(book, example, ann):
    from take_back import await_from, take_back

    adjustment = Game().play().paid[0] | {"lines": []}
    later = [Instruction(**adjustment | {"id": str(seq), "seq": seq}) for seq in (2, 3)]
    book.apply(paid(1))
    take_back(book, "main", "acme", 0)
    with pytest.raises(example.NotDebited):
        book.apply(for_bets(1), check_debits=True)
    book.apply(later[0])

    take_back(book, "main", "acme", 1)
    with pytest.raises(example.Refused, match="from seq 2"):
        book.apply(later[1])
    with pytest.raises(example.Refused, match="awaits no seq"):
        await_from(book, "main", "acme", 1)
    await_from(book, "main", "acme", 3)
    book.apply(later[1])
