"""Holds with a history, for whatever reads a ledger."""

from tests.support.controls import Controlled, key

SETTINGS = {"table_keys": {"T1": [key("table-1")]}, "hold_from": {"USD": 5000}}


def on(day):
    return {"at": f"2026-03-{day:02}T09:00:00Z"}


def held_win(**settings):
    """On 1 March ann stakes USD 35.00, which returns 205.00. The 170.00 that she won is held."""
    game = Controlled(**SETTINGS | settings)
    (won,) = game.play(bonus=500).paid
    assert (won["amount"], won["withheld"]) == (3500, 17_000)
    return game, won


def held_refund(currency="USD", **options):
    """A bet of 200,000 minor units in a round that is never opened."""
    game = Controlled(**SETTINGS | options)
    (refund,) = game.ante(amount=200_000, currency=currency, debit="stray").paid
    assert refund["withheld"] == 200_000
    return game, refund


def two_held_wins():
    """Ann's is released. That of bo-secret, who plays with another operator, is forfeited."""
    game = Controlled(**SETTINGS)
    game.open()
    players = ("ann", "acme", "Ah Ad"), ("bo-secret", "bolt", "Kh Kd")
    for seat, (player, operator, _) in enumerate(players, 1):
        game.ante(player, seat, operator=operator)
        game.bet("bonus", 500, player, operator=operator)
    game.close_betting()
    for seat, (player, operator, hole) in enumerate(players, 1):
        game.deal(seat, hole)
        game.bet("flop", 2000, player, operator=operator)
    game.deal_board()
    game.deal("dealer", "Qc 3d")
    hers, his = game.close().paid
    game.resolve(his, "forfeit", reason="secret signals")
    game.resolve(hers, requested_by="ana")
    return game, hers, his
