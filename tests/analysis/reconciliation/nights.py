"""A small ledger, and the book that a faultless wallet would keep of it."""

import csv
import io

from openpyxl import Workbook

from tests.support.commands import run
from tests.support.play import Game

HEADER = ["ID", "Player", "Currency", "Amount"]


def workbook(**tabs):
    book, data = Workbook(), io.BytesIO()
    for name, rows in tabs.items():
        tab = book.create_sheet(name)
        for row in rows:
            tab.append(row)
    book.save(data)
    return data.getvalue()


def usual_game(player="ann", debit="shared"):
    """In r1 the player folds, and has one debit for two bets. In r2 ann wins and bob is refused."""
    game = Game()
    game.open("r1")
    game.ante(player, debit=debit)
    game.bet("bonus", 500, player, debit=debit)
    game.close_betting()
    game.deal(1, "2h 8d")
    game.deal_board()
    game.close()
    game.open("r2")
    game.ante(debit="ante")
    game.again(game.events[-1])
    game.ante("zed", seat=2, operator="bolt", debit="other")
    game.close_betting()
    game.ante("bob", seat=3, amount=1234, currency="jpy", debit="late")
    game.ante("bob", seat=3, amount=1234, currency="jpy", debit="late")
    game.deal(1, "Ah Ad")
    game.deal(2, "5h 6d")
    game.bet("flop", 2000, debit="flop")
    game.deal_board()
    game.deal("dealer", "Kc 3d")
    assert game.close().said == "accepted"
    return game


class Night:
    def __init__(self, folder, game):
        self.folder, self.game, self.ledger = folder, game, folder / "night.ledger"
        self.loss, self.refund, self.win = self.settle()[:3]
        first = game.events[2]
        self.rows = [
            [first["debit"], first["player"], "USD", "-15.00"],
            [self.loss, first["player"], "USD", "0.00"],
            ["ante", "ann", "USD", "-10.00"],
            ["late", "bob", "JPY", "-1234"],
            [self.refund, "bob", "JPY", "1234"],
            ["flop", "ann", "USD", "-20.00"],
            [self.win, "ann", "USD", "50.00"],
        ]

    def settle(self):
        """The ids of acme's instructions so far."""
        run("settle", self.game.write(self.folder / "events.jsonl"), "--ledger", self.ledger)
        paid = run("export", "wallet", "--ledger", self.ledger).lines
        return [each["id"] for each in paid if each["operator"] == "acme"]

    def text(self, delimiter=",", header=HEADER):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([header, *self.rows])
        return text.getvalue()

    def reconcile(self, *options, book=None, status=0):
        book = self.text() if book is None else book
        path = self.folder / "book.csv"
        path.write_bytes(book.encode() if isinstance(book, str) else book)
        where = "--ledger", self.ledger, "--operator", "acme"
        return run("reconcile", path, *where, *options, status=status)

    def found(self, *options, **how):
        findings = self.reconcile("--json", *options, **how).json["findings"]
        return [(each["finding"], each["id"], each["round"]) for each in findings]

    def refusal(self, *options, book=None):
        ran = self.reconcile(*options, book=book, status=2)
        assert (ran.out, ran.err.count("\n")) == ("", 1)
        return ran.err

    def report(self, *options, **how):
        return self.reconcile("--json", *options, **how).json

    def with_column(self, name, values):
        """The book's text with one more column."""
        rows = zip([HEADER, *self.rows], [name, *values], strict=True)
        return "".join(",".join([*row, value]) + "\n" for row, value in rows)
