"""False positives in fair play, and how soon a bad deck is found. The same on every machine."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from random import Random

from benchmarks.data import Data
from benchmarks.dealers import Dealing, NeverShuffled, NewDecks, Shuffle, in_turn
from benchmarks.measuring import report
from roundproof_analysis.anomalies.anomaly import EndedRound, Trigger
from roundproof_analysis.anomalies.statistics import Statistics
from roundproof_engine.rule_set import RuleSet
from roundproof_schemas.events import Place
from roundproof_schemas.fields import DECK, RANKS, SUITS
from roundproof_schemas.rules import Rules

RULE_SET = RuleSet(Rules.default(), 2)
NEW_DECK = [rank + suit for suit in SUITS for rank in RANKS]
GIVE_UP_AFTER = 5_000
FAIR_BEFORE, FAULTY, FAIR_AFTER = 50, 40, 30

NOT_SHUFFLED: dict[str, Callable[[], Shuffle]] = {
    "hands put under, cut": NeverShuffled,
    "in pairs, no burns": lambda: NeverShuffled(Dealing(in_pairs=True, burns=False)),
    "mixed, put on top, cut": lambda: NeverShuffled(gathering="in any order", goes_under=False),
    "put under, not cut": lambda: NeverShuffled(is_cut=False),
    "two unnamed decks": lambda: in_turn(NeverShuffled(), NeverShuffled()),
    "one of two unnamed decks": lambda: in_turn(NeverShuffled(), fair),
    "two more seats unscanned": lambda: NeverShuffled(Dealing(unscanned_seats=2)),
}


def alarms(data: Data) -> None:
    """False positives in 300,000 fair rounds, and the rounds until a bad deck is found."""
    for seats in (7, 3, 1):
        statistics, rounds = Statistics(), data.scaled(100_000)
        fair_play = islice(deals(Random(seats), seats, fair, tables=4, decks=2), rounds)
        raised = sum(len(statistics.take(ended)) for ended in fair_play)
        report(f"false positives in {rounds:,} fair rounds, seats: {seats}", [raised], ",.0f")
    trials = range(max(1, data.scaled(50)))
    faults: list[tuple[str, str, Callable[[], Shuffle]]] = [
        ("a missing card", "card_missing", lambda: lacking_a_card),
        ("a card that is there twice", "card_too_often", lambda: with_a_card_twice),
        ("a new deck, only cut", "factory_order", lambda: only_cut),
        ("a new deck, round the table", "factory_order", NewDecks),
        *[(f"no shuffle: {how}", "cards_carried_over", deck) for how, deck in NOT_SHUFFLED.items()],
    ]
    for name, kind, deck in faults:
        for seats in (7, 3, 1):
            delays = [rounds_until(kind, Random(seed), seats, deck()) for seed in trials]
            report(f"rounds to find {name}, seats: {seats}", delays, ",.0f")
    _measure_lists("new decks", "factory_order", NewDecks, trials)
    _measure_lists("no shuffle", "cards_carried_over", NeverShuffled, trials)


def _measure_lists(name: str, kind: str, deck: Callable[[], Shuffle], trials: range) -> None:
    """Rounds are voided from these lists, so an error either way costs somebody money."""
    faulty = set(range(FAIR_BEFORE, FAIR_BEFORE + FAULTY))
    for seats in (7, 3, 1):
        lists = [set(listed(kind, Random(seed), seats, deck())) for seed in trials]
        left_out = sum(len(faulty - each) for each in lists)
        what = f"{name}, {len(trials)} runs of {FAULTY}, seats: {seats}"
        report(f"{what}: rounds left out", [left_out], ",.0f")
        report(f"{what}: fair rounds listed", [sum(len(each - faulty) for each in lists)], ",.0f")


def listed(kind: str, random: Random, seats: int, shuffle: Shuffle) -> list[int]:
    """The numbers of the rounds that are listed when the deck is bad for a while."""
    night = in_turn(*[fair] * FAIR_BEFORE, *[shuffle] * FAULTY, *[fair] * FAIR_AFTER)
    rounds = islice(deals(random, seats, night), FAIR_BEFORE + FAULTY + FAIR_AFTER)
    statistics = Statistics()
    anomalies = [each for ended in rounds for each in statistics.take(ended) if each.kind == kind]
    return [int(round_id.removeprefix("r")) for each in anomalies for round_id in each.rounds]


def fair(random: Random, size: int) -> list[str]:
    return random.sample(DECK, size)


def lacking_a_card(random: Random, size: int) -> list[str]:
    return random.sample(DECK[1:], size)


def with_a_card_twice(random: Random, size: int) -> list[str]:
    """Where both copies come, the second is replaced, as a mis-scan would be."""
    return list(dict.fromkeys(random.sample((*DECK, DECK[0]), size + 1)))[:size]


def only_cut(random: Random, size: int) -> list[str]:
    cut = random.randrange(len(NEW_DECK))
    return (NEW_DECK[cut:] + NEW_DECK[:cut])[:size]


def rounds_until(kind: str, random: Random, seats: int, shuffle: Shuffle) -> int:
    """The deck goes bad after some fair play."""
    statistics = Statistics()
    for ended in islice(deals(random, seats, fair), FAIR_BEFORE):
        statistics.take(ended)
    for number, ended in enumerate(islice(deals(random, seats, shuffle), GIVE_UP_AFTER), 1):
        if any(anomaly.kind == kind for anomaly in statistics.take(ended)):
            return number
    return GIVE_UP_AFTER


def deals(
    random: Random, seats: int, shuffle: Shuffle, *, tables: int = 1, decks: int = 0
) -> Iterator[EndedRound]:
    """Every seat makes both side bets. Tables take turns, and so do each table's decks."""
    taken = frozenset(range(1, seats + 1))
    for number in count():
        cards = tuple(shuffle(random, 2 * seats + 7))
        places: dict[Place, tuple[str, ...]] = {
            seat: cards[2 * seat - 2 : 2 * seat] for seat in range(1, seats + 1)
        }
        places |= {"flop": cards[-7:-4], "turn": cards[-4:-3], "river": cards[-3:-2]}
        places["dealer"] = cards[-2:]
        table = f"T{number % tables}"
        deck = f"D{number // tables % decks}" if decks else None
        trigger = Trigger("main", "2026-03-01T20:00:00.000000Z", number)
        yield EndedRound(trigger, f"r{number}", table, deck, places, RULE_SET, taken, taken)
