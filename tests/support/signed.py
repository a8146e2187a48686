"""A ledger with a disputed round, a key, and a checkpoint."""

from tests.support.cases import settled
from tests.support.commands import run
from tests.support.play import Game

HOSTILE = "<script>alert(1)</script>\"'=cmd|' /C calc'!A0"
APPROVED = "--reason", "on video", "--requested-by", "kim", "--approved-by", "lee"


def disputed(pit="main", **opening):
    """Ann and bo share a P1 prize once the river is corrected. Two bets are refused."""
    game = Game(pit, progressive__p1_bp={"straight": 1000})
    game.play(round="r0", progressive=100)
    game.open("r1", **{"dealer": "dora", "deck": "K7"} | opening)
    for seat, player in enumerate(("ann", "bo-secret"), 1):
        game.ante(player, seat, debit=game.debit(f"{player}-1"))
        game.bet("progressive", 100, player, debit=game.debit(f"{player}-1"))
    game.ante("cy-secret", 1, debit=game.debit("cy-secret-1"))
    game.close_betting()
    game.bet("bonus", 500, debit=game.debit("ann-late"))
    game.deal(1, "8h Td")
    game.deal(2, "8s Th")
    for player in ("ann", "bo-secret"):
        game.bet("flop", 2000, player, debit=game.debit(f"{player}-2"))
    game.deal_board("2c 7d 9h Ks 4c")
    game.deal("dealer", "Ac Ad")
    game.close()
    game.correct({"river": "Js"})
    game.play(round="r2")
    return game


class Signed:
    def __init__(self, folder, events):
        self.folder = folder
        self.ledger = settled(folder, events)
        self.source = "--ledger", self.ledger
        self.key = folder / "audit.key"
        self.verifier = run("keygen", "--name", "audit.example", "--out", self.key).out.strip()
        self.note = self.checkpoint()
        self.trust = "--checkpoint", self.note, "--trust", self.verifier

    def checkpoint(self, pit="main", name="main.note", key=None):
        note = run("checkpoint", *self.source, "--pit", pit, "--key", key or self.key).raw
        (self.folder / name).write_bytes(note)
        return self.folder / name

    def evidence(self, *options, round="r1"):
        out = self.folder / "evidence.json"
        run("evidence", round, *self.source, "--checkpoint", self.note, "--out", out, *options)
        return out

    def verify(self, file, *options, status=0):
        return run("verify", file, "--trust", self.verifier, *options, status=status)
