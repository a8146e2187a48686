"""Pits of tables that play side by side, merged into one stream in the order of their clocks."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

from roundproof_engine.refusals import MAX_PLAYERS
from roundproof_engine.rule_set import RuleSet, Stakes
from roundproof_ledger.codec import encode
from roundproof_sandbox.simulator.reviews import Reviews
from roundproof_sandbox.simulator.signing import MAX_TABLES, SignedPit, first_controls
from roundproof_sandbox.simulator.table import APPROVAL, OPERATORS, Dealing, Fields, Mishaps, Punter
from roundproof_schemas.errors import BadInput
from roundproof_schemas.rules import Rules

ROUND_MS = 60_000


@dataclass(frozen=True, slots=True)
class Plan:
    seed: int = 1
    rounds: int | None = 100
    """In all. None plays for ever."""
    pits: int = 2
    tables: int = 3
    """In each pit."""
    players: int | None = None
    """In each round. None fills a few seats; more than the seats makes players share them."""
    mishaps: Mishaps = field(default_factory=Mishaps)
    rules: Rules | None = None
    start: datetime = datetime(2026, 3, 1, 20, tzinfo=UTC)
    controlled: int = 0
    """How many of the pits have controls, counted from the first."""
    held_from: int = 40_000
    """The least win that they hold, in the base currency. It is low, so a short run has holds."""


def simulate(plan: Plan) -> Iterator[bytes]:
    """Ids include the seed, so runs with different seeds can be settled into one ledger."""
    rules = plan.rules or Rules.default()
    if (plan.players or 0) > MAX_PLAYERS:
        raise BadInput(f"A round holds at most {MAX_PLAYERS} players.")
    if plan.controlled and plan.tables > MAX_TABLES:
        raise BadInput(f"A simulated pit with controls has at most {MAX_TABLES} tables.")
    if (plan.players or 0) > rules.seats:
        rules = rules.model_copy(update={"shared_seats": True})
    pits = [f"pit-{number}" for number in range(1, plan.pits + 1)]
    events = _play(plan, RuleSet(rules, 0), pits)
    return _signed(events, pits[: plan.controlled]) if plan.controlled else map(encode, events)


def _signed(events: Iterator[Fields], controlled: list[str]) -> Iterator[bytes]:
    pits, reviews = {pit: SignedPit(pit) for pit in controlled}, Reviews()
    for fields in events:
        yield from reviews.due_by(fields["at"])
        if pit := pits.get(fields["pit"]):
            text, holds = pit.publish(fields)
            reviews.note(holds, fields["at"])
            yield text
        else:
            yield encode(fields)


def _play(plan: Plan, rule_set: RuleSet, pits: list[str]) -> Iterator[Fields]:
    total, rules = plan.pits * plan.tables, rule_set.rules.model_dump()
    for number, pit in enumerate(pits, 1):
        if number <= plan.controlled:  # Before its rules: a worker with a root insists on that.
            names = [f"T{place}" for place in range(number, total + 1, plan.pits)]
            yield first_controls(pit, plan.start, names, rule_set, plan.held_from)
        stamp = {"v": 1, "id": f"s{plan.seed}-rules", "pit": pit, "at": plan.start}
        yield stamp | {"type": "rules_published", "rules": rules, "reason": "simulation"} | APPROVAL
    tables = (
        _table(plan, rule_set, pits[place % plan.pits], place + 1, total) for place in range(total)
    )
    yield from (event for _, _, event in heapq.merge(*tables))


def _table(
    plan: Plan, rule_set: RuleSet, pit: str, place: int, tables: int
) -> Iterator[tuple[float, int, Fields]]:
    """`place` numbers the tables of all pits, which take the casino's rounds in turn."""
    random, table = Random(f"{plan.seed}/{place}"), f"T{place}"
    stakes, seats = rule_set.stakes_at(table), rule_set.rules.seats
    regulars = [
        _punter(random, f"p{place}-{number}", stakes)
        for number in range(max(4 * seats, plan.players or 0))
    ]
    clock = random.uniform(0, ROUND_MS)
    for number in count(place, tables):
        if plan.rounds is not None and number > plan.rounds:
            return
        name, shift = f"s{plan.seed}-r{number}", number // tables // 30
        crowd = random.sample(regulars, plan.players or random.randint(min(2, seats), seats))
        seated = [(at % seats + 1, punter) for at, punter in enumerate(crowd)]
        opened = {"type": "round_opened", "table": table, "dealer": f"dealer-{place}-{shift % 3}"}
        events: list[Fields] = [opened | {"deck": f"{table}-deck-{shift // 8}"}]
        events += Dealing(random, name, seated, stakes, plan.mishaps).events()
        for step, fields in enumerate(events, 1):
            clock += random.uniform(0.2, 1.8) * ROUND_MS / len(events)
            at = plan.start + timedelta(milliseconds=int(clock))
            stamp = {"v": 1, "id": f"e{step}", "type": None, "pit": pit, "at": at, "round": name}
            event = stamp | fields
            yield clock, place, event
            if random.random() < plan.mishaps.retries:
                yield clock, place, event


def _punter(random: Random, name: str, stakes: dict[str, Stakes]) -> Punter:
    currency = random.choice(list(stakes))
    limits = stakes[currency].ante
    ante = min(limits.start * random.choice((1, 2, 5, 5, 10, 25, 100)), limits[-1])
    likes = random.random() < 0.5, random.random() < 0.6
    return Punter(random.choice(OPERATORS), name, currency, ante, *likes)
