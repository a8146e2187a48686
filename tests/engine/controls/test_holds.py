"""What is withheld. Ann stakes 3100. Aces return 5000, and a straight a share of the meter too."""

import pytest

from tests.support.controls import Controlled

STRAIGHT, ACES, LOSER = "8h Td", "Ah Ad", "3h 5s"


def played(hole, threshold=1900, currency="USD"):
    game = Controlled(
        rules={"progressive__p1_bp": {"straight": 1000}}, hold_from={currency: threshold}
    )
    return game, game.play(hole, progressive=100).paid[0]


def money(result):
    (instruction,) = result.paid
    return instruction["amount"], instruction["withheld"]


@pytest.mark.parametrize(
    ("threshold", "currency", "withheld"),
    [(1900, "USD", 1900), (1901, "USD", 0), (9999, "EUR", 1900)],
)
def test_the_stakes_are_paid_and_the_winnings_wait(threshold, currency, withheld):
    _, won = played(ACES, threshold, currency)
    assert (won["returned"], won["amount"], won["withheld"]) == (5000, 5000 - withheld, withheld)
    assert won["hold"] == (won["id"] if withheld else None)


def test_a_hold_keeps_its_floor_through_every_revision():
    game, won = played(ACES)
    game.control()
    assert money(game.correct({1: LOSER})) == (-3100, 0)
    assert game.resolve(won).said == "not_held"
    again = game.correct({1: STRAIGHT})
    assert (money(again), again.paid[0]["hold"]) == ((3100, 103_002), won["id"])
    assert game.resolve(won).said == "bad_amount"
    assert money(game.resolve(again.paid[0])) == (103_002, 0)
    assert game.resolve(again.paid[0]).said == "not_held"


def test_after_a_release_only_what_is_above_it_can_be_held_again():
    game, won = played(ACES)
    game.resolve(won)
    larger = game.correct({1: STRAIGHT})
    assert money(larger) == (0, 101_102)
    assert larger.paid[0]["hold"] == larger.paid[0]["id"] != won["hold"]
    assert money(game.void()) == (-1900, 0)


def test_a_forfeit_is_final_and_leaves_the_jackpot_alone():
    game, won = played(STRAIGHT)
    jackpot = game.jackpot
    assert (money(game.resolve(won, "forfeit")), game.jackpot) == ((0, 103_002), jackpot)
    smaller = game.correct({1: ACES})
    assert (money(smaller), smaller.paid[0]["hold"]) == ((0, 1900), won["id"])
    assert game.resolve(smaller.paid[0]).said == "not_held"
    assert money(game.adjust(10**6)) == (10**6, 0)


def test_what_was_paid_before_the_controls_is_a_floor():
    game = Controlled(rules={"progressive__p1_bp": {"straight": 1000}}, at_once=False)
    assert "hold" not in game.play(ACES, progressive=100).paid[0]
    game.control(hold_from={})
    assert money(game.correct({1: STRAIGHT})) == (0, 101_102)


def test_a_refund_is_held_whole_for_its_size_or_its_operator():
    game = Controlled(operators=["acme"], hold_from={"USD": 1001})
    small, large, unlisted = game.ante(), game.ante(amount=1001), game.ante(operator="bolt")
    assert list(map(money, (small, large, unlisted))) == [(1000, 0), (0, 1001), (0, 1000)]
    assert game.resolve(large.paid[0], player="bo").said == "not_held"
    assert game.resolve(large.paid[0], round="r2").said == "not_held"
    assert game.resolve(unlisted.paid[0]).paid[0]["table"] is None
    game.open()
    game.void()
    released = game.resolve(large.paid[0]).paid[0]
    assert (released["amount"], released["table"], released["lines"]) == (1001, "T1", [])


def test_a_released_refund_is_not_counted_as_paid_for_a_win():
    game, won = played(ACES)
    game.resolve(game.bet("turn", 2000).paid[0])
    assert money(game.correct({1: STRAIGHT})) == (0, 103_002)
    assert game.resolve(won, amount=103_002).said == "accepted"
