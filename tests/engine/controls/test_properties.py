"""What holds under controls, however badly a night goes. Each case is repeatable from its seed."""

from collections import Counter
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.controlled_chaos import under_changing_controls
from tests.support.controls import APPROVED_TYPES, ORIGIN, Controlled, key, sign

seeds = given(st.integers(0, 2**32))
quickly = settings(max_examples=25)


def paid(results):
    return [instruction for result in results for instruction in result.paid]


def test_the_disorder_reaches_what_matters():
    results = [result for seed in range(12) for result in under_changing_controls(seed)[1]]
    assert {"not_held", "unknown_operator", "not_allowed"} <= {result.said for result in results}
    held = {each["kind"] for each in paid(results) if each.get("hold")}
    assert held == {"settlement", "resettlement", "void", "refund", "release", "forfeit"}


@quickly
@seeds
def test_what_was_paid_is_withheld_and_was_forfeited_adds_up_to_what_is_due(seed):
    got, returned, others, kept, forfeited = Counter(), {}, Counter(), {}, set()
    for each in paid(under_changing_controls(seed)[1]):
        who = each["round"], each["player"]
        got[who] += each["amount"]
        if each["revision"]:
            returned[who] = each["returned"]
        else:
            others[who] += each["returned"]
        if hold := each.get("hold"):
            assert each["kind"] != "release" or hold not in forfeited
            kept.setdefault(who, {})[hold] = each["withheld"]
            forfeited |= {hold} if each["kind"] == "forfeit" else set()
        assert each.get("withheld", 0) >= 0
        assert got[who] + sum(kept.get(who, {}).values()) == returned.get(who, 0) + others[who]


@quickly
@seeds
def test_republishing_any_part_of_the_history_moves_no_money(seed):
    (game, results), random = under_changing_controls(seed), Random(seed)
    twice, again = Controlled(publish=False, at_once=False), []
    for number, event in enumerate(game.events):
        again.append(twice.again(event))
        start = random.randint(0, number)
        repeats = [twice.again(each) for each in game.events[start : min(start + 4, number + 1)]]
        assert {each.said for each in repeats} <= {"duplicate", "id_conflict", "not_authorised"}
        assert paid(repeats) == []
    assert (paid(again), twice.jackpot) == (paid(results), game.jackpot)


@quickly
@seeds
def test_a_stream_with_no_valid_signature_changes_no_rules_amends_nothing_and_closes_nothing(seed):
    random, game = Random(seed), Controlled(table_keys={"T1": [key("table-1")]})
    rules, jackpot, results = game.pits["main"].rule_set, game.jackpot, []
    for event in under_changing_controls(seed)[0].events:
        if event["v"] == 2:
            signers, changes = random.choice(
                [
                    (["kim#own", "lee#own", "table-1#own", ORIGIN], {"under": 1}),
                    (["kim", "lee#own"], {"under": 1}),
                    (["kim", "lee", "table-1"], {"origin": "casino.example/staging"}),
                ]
            )
            event = sign(
                event | {name: changes[name] for name in changes if name in event}, *signers
            )
        results.append(result := game.again(event))
        if event["type"] in (*APPROVED_TYPES, "round_closed"):
            assert result.said in ("not_authorised", "unknown_round", "duplicate", "id_conflict")
    assert {each["kind"] for each in paid(results)} <= {"refund"}
    assert (game.pits["main"].rule_set, game.jackpot, game.under) == (rules, jackpot, 1)
