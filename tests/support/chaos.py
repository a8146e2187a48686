"""Seeded disorderly play: rounds that go wrong in every way, under rules that pay P1 often."""

from random import Random

from roundproof_schemas.fields import DECK
from tests.support.play import Game

PLAYERS = ("ann", "bo", "cy")


def disorderly(seed, steps=150):
    random = Random(seed)
    game, plans, results = Game(**_rules(random)), {}, []
    for _ in range(steps):
        game.round = f"r{random.randint(1, 3) + len(game.events) // 70}"
        plan = plans.setdefault(game.round, _orderly(game, random, game.round))
        result = next(plan, None) if random.random() < 0.8 else None
        results.append(result or _mishap(game, random))
    return game, results


def _rules(random):
    seed = random.choice([7, 1000, 99_999])
    return {
        "shared_seats": random.random() < 0.5,
        "tie": random.choice(["push", "player_wins"]),
        "bonus__survives_fold": random.random() < 0.5,
        "progressive__seed": seed,
        "progressive__ceiling": random.choice([None, seed, seed + 30]),
        "progressive__meter_bp": random.choice([1, 2200, 9799]),
        "progressive__p1_bp": {"pair": 333, "two_pair": 5000, "straight": 10_000},
    }


def _orderly(game, random, round):
    deck = random.sample(DECK, 13)
    yield game.open(round)
    for seat, player in enumerate(PLAYERS, 1):
        yield game.ante(player, seat)
        yield game.bet(random.choice(["progressive", "progressive", "bonus"]), 100, player)
    yield game.close_betting()
    for seat, player in enumerate(PLAYERS, 1):
        yield game.deal(seat, f"{deck.pop()} {deck.pop()}")
        yield game.bet("flop", 2000, player)
    for place, count in (("flop", 3), ("turn", 1), ("river", 1), ("dealer", 2)):
        yield game.deal(place, " ".join(deck.pop() for _ in range(count)))
    yield game.close()


def _mishap(game, random):
    player, two = random.choice(PLAYERS), " ".join(random.sample(DECK, 2))
    bet = random.choice(["ante", "bonus", "progressive", "flop", "turn", "river"])
    earlier = random.choice(game.events)
    return random.choices(
        [
            lambda: game.bet(bet, random.choice([100, 1000, 2000]), player, seat=1),
            lambda: game.bet(bet, 1000, player, debit=earlier.get("debit", "x")),
            lambda: game.bet(bet, 1000, player, id=earlier["id"]),
            lambda: game.again(earlier),
            lambda: game.decide(random.choice(["flop", "river"]), "no_funds", player),
            lambda: game.correct({random.choice([1, 2, "dealer"]): two}),
            lambda: game.adjust(random.choice([-5, 700]), player),
            lambda: game.adjust_jackpot(random.randint(-9, 20), random.randint(-5, 50)),
            lambda: game.publish(**_rules(random)),
            game.close,
            game.void,
        ],
        weights=[4, 2, 2, 3, 2, 6, 1, 2, 1, 2, 1],
    )[0]()
