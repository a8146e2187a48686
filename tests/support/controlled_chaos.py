"""Seeded disorderly play in a pit that gains controls, changes them, and resolves its holds."""

from random import Random

from tests.support.chaos import disorderly
from tests.support.controls import Controlled, key, officers

_OF_THE_GAME = "v", "type", "at", "pit"


def under_changing_controls(seed):
    """A disorderly night's events, signed as the controls demand, with officers at work."""
    random, game, results = Random(seed), Controlled(publish=False, at_once=False), []
    starts_at = random.choice([0, 1, 30])
    sent = {}
    for number, event in enumerate(disorderly(seed)[0].events):
        if number == starts_at or (game.under and random.random() < 0.03):
            results.append(game.control(**_settings(random)))
        fields = {name: value for name, value in event.items() if name not in _OF_THE_GAME}
        game.round, fields["id"] = event.get("round"), f"played-{event['id']}"
        if repr(event) not in sent:
            sent[repr(event)] = game.draft(event["type"], **fields)
        results.append(game.again(sent[repr(event)]))
        held = [each for result in results for each in result.paid if each.get("withheld")]
        if held and random.random() < 0.1:
            action = random.choice(["release", "release", "forfeit"])
            results.append(game.resolve(random.choice(held[-4:]), action))
    return game, results


def _settings(random):
    return {
        "officers": officers("kim", "lee", random.choice(["ana", "flo"])),
        "table_keys": random.choice([None, {"T1": [key("table-1")]}]),
        "operators": random.choice([None] * 9 + [[]]),
        "hold_from": random.choice([None, {}, {"USD": 1000}, {"USD": 2500}]),
        "progressive_open": random.random() < 0.8,
    }
