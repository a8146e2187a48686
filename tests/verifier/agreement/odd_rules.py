"""Rules that no casino would choose, and cards that no fair deck would give so often."""

from fractions import Fraction
from math import floor

from tests.support.play import rules as default_rules

HANDS = [
    *("high_card", "pair", "two_pair", "three_of_a_kind", "straight", "flush", "full_house"),
    *("four_of_a_kind", "straight_flush", "royal_flush"),
]
P1_LINES = [*HANDS, "royal_flush_on_flop"]
BONUS_LINES = list(default_rules()["bonus"]["pays"])
RANKS, SUITS = "23456789TJQKA", "cdhs"
DECK = [rank + suit for rank in RANKS for suit in SUITS]
DECIMALS = {"USD": 2, "JPY": 0, "BTC": 8, "ETH": 18, "STRASSE": 3, "円": 30}
LARGEST_CONVERTED = 5 * 10**11
_BONUS_CARDS = "Ah Ad As Ac", "Ah Ad", "Ks As", "Ac Kd", "Ah Qh", "Js As", "Ad Jc", "Jc Jd"


def odd_rules(random, base):
    """Well formed, and with `base` as the base currency."""
    size = random.choice([3, 100, 100, 10**4, 10**9])

    def amount():
        return random.randint(size // 3, size * random.choice([1, 30]))

    def limits():
        ante, bonus = sorted([amount(), amount()]), sorted([amount(), amount()])
        return dict(zip(default_rules()["limits"], ante + bonus, strict=True))

    def some(lines):
        share = random.choice([0.1, 0.4, 0.8, 1])
        return [line for line in lines if random.random() < share]

    seed, meter_bp, p1 = amount(), random.choice([0, 1, 2200, 9999, 10_000]), some(P1_LINES)
    shares = [*sorted(random.sample(range(1, 10_000), len(p1))), 10_000]
    rates = {code: _multiplier(random, code, base, size) for code in some(DECIMALS)}
    return {
        "seats": random.choice([1, 2, 4, 9]),
        "shared_seats": random.random() < 0.7,
        "base_currency": base,
        "currencies": {
            code: {"decimals": DECIMALS[code], "multiplier": rate}
            for code, rate in (rates | {base: random.choice(["1", "01.00"])}).items()
        },
        "limits": limits(),
        "table_limits": {table: limits() for table in some(["T1", "T2"])},
        "ante_pays_from": random.choice(HANDS),
        "tie": random.choice(["push", "player_wins"]),
        "no_funds_at_river": random.choice(["check", "fold"]),
        "bonus": {
            "survives_fold": random.random() < 0.5,
            "pays": {line: random.choice([1, 30, 5000]) for line in some(BONUS_LINES)},
        },
        "progressive": {
            "stake": amount(),
            "stake_returned": random.random() < 0.5,
            "seed": seed,
            "ceiling": random.choice([None, seed, seed + 1, seed + amount() // 2]),
            "meter_bp": meter_bp,
            "reserve_bp": random.choice([0, random.randint(0, 10_000 - meter_bp)]),
            "p1_bp": dict(zip(p1, shares[random.randint(0, 1) :], strict=False)),
            "p2": {hand: random.choice([size, amount()]) for hand in some(HANDS)},
            "p3": {hand: random.choice([size, amount()]) for hand in some(HANDS)},
        },
    }


def _multiplier(random, code, base, size):
    """One at which all amounts of about this size still convert. Many land on a half."""
    least, most = Fraction(1, size // 3 * 2), Fraction(LARGEST_CONVERTED, size * 50)
    rates = [Fraction(1, 2), Fraction(57, 8), Fraction(random.randint(1, 10**9), 7**9)]
    rate = min(max(random.choice([*rates, least * 2, most]), least * 2), most)
    digits = floor(rate * Fraction(10) ** (DECIMALS[base] - DECIMALS[code] + 40))
    whole, fraction = divmod(digits, 10**40)
    if whole >= 10**40 or digits < 10:
        return _multiplier(random, code, base, size)
    return f"{whole}.{fraction:040}".rstrip("0").rstrip(".")


def converted(rules, amount, code):
    currency, base = (rules["currencies"][each] for each in (code, rules["base_currency"]))
    scale = Fraction(10) ** (currency["decimals"] - base["decimals"])
    return floor(amount * Fraction(currency["multiplier"]) * scale + Fraction(1, 2))


def stacked_cards(random, seats):
    """Each place's cards. The deck starts with cards that go together, for a few of the places."""
    suit, low = random.choice(SUITS), random.choice([9, 9, 9, *range(10)])
    ranks, board = random.sample(RANKS, 4), ["flop", "turn", "river"]
    run = [rank + suit for rank in f"A{RANKS}"[low : low + 5]]
    counts = random.choice([[4], [3, 2], [3], [2, 2], [2, 2, 2], [1]])
    matched = [ranks[at] + each for at, count in enumerate(counts) for each in SUITS[:count]]
    flush = [rank + suit for rank in random.sample(RANKS, 5)]
    top = random.choice([run, run, [*run[:4], run[4][0] + "c"], matched, matched, flush])
    places = random.choice([[], seats[:1], [*seats[:1], "river"]]) + board
    top = random.sample(top, len(top))
    if random.random() < 0.25:
        top, places = random.choice(_BONUS_CARDS).split(), [*seats[:1], "dealer"]
    cards = iter(dict.fromkeys(top + random.sample(DECK, len(DECK))))
    return {
        place: " ".join(next(cards) for _ in range(cards_in(place)))
        for place in dict.fromkeys([*places, *board, "dealer", *seats])
    }


def cards_in(place):
    return {"flop": 3, "turn": 1, "river": 1}.get(place, 2)
