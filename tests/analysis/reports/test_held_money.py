"""Held and forfeited money in the reports: worked examples, then any play under any clocks."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from random import Random

import pytest

from roundproof_analysis.reports import NAMES, make_report
from roundproof_replay.periods import Period
from roundproof_replay.wording import phrases
from tests.analysis.reports.test_report_command import cells
from tests.support.arrivals import arrived, with_arrivals
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controlled_chaos import under_changing_controls
from tests.support.controls import Controlled, key, officers, reviewed, sign
from tests.support.held import SETTINGS, held_refund, held_win, on, two_held_wins
from tests.support.ledger_play import LedgerGame

ROLL_FORWARD = "opening_held withheld released forfeited closing_held status"
START, SECONDS = datetime(2026, 3, 6, tzinfo=UTC), 3 * 24 * 3600


def day(number):
    return "--from", f"2026-03-{number:02}", "--to", f"2026-03-{number:02}"


def test_a_hold_is_carried_from_period_to_period_until_it_is_released(tmp_path):
    game, won = held_win()
    game.resolve(won, approved_by="ana", **on(3))
    ledger = settled(tmp_path, game.events)
    assert [cells(ledger, "holds", f"{ROLL_FORWARD} signed_by", *day(n)) for n in (1, 2, 3, 4)] == [
        ["0.00 170.00 0.00 0.00 170.00 waiting None"],
        ["170.00 0.00 0.00 0.00 170.00 waiting None"],
        ["170.00 0.00 170.00 0.00 0.00 released kim ana"],
        [],
    ]
    columns = "game returned gross_revenue held paid"
    assert cells(ledger, "revenue", columns, *day(1)) == [
        "bonus 155.00 -150.00 0.00 155.00",
        "hold 0.00 0.00 170.00 -170.00",
        "main 50.00 -20.00 0.00 50.00",
    ]
    assert cells(ledger, "revenue", columns, *day(3)) == ["hold 0.00 0.00 -170.00 170.00"]
    assert cells(ledger, "large-wins", "kind won paid held", "--large-win", "170") == [
        "settlement 170.00 35.00 170.00",
        "release 0.00 170.00 -170.00",
    ]
    assert cells(ledger, "large-wins", "kind", "--large-win", "170.01") == []


def test_revisions_move_what_is_held_and_after_a_forfeit_what_is_forfeited(tmp_path):
    game, _ = held_win()
    (corrected,) = game.correct({1: "Kh Kd"}, **on(2)).paid
    game.resolve(corrected, "forfeit", **on(3))
    game.correct({1: "Ah Ad"}, **on(4))
    game.void(**on(5))
    ledger = settled(tmp_path, game.events)
    assert cells(ledger, "amendments", "kind paid held forfeited") == [
        "correction 0.00 -100.00 0.00",
        "forfeit 0.00 -70.00 70.00",
        "correction 0.00 0.00 100.00",
        "void 0.00 0.00 -170.00",
    ]
    assert [cells(ledger, "holds", ROLL_FORWARD, *day(n)) for n in (2, 3, 4, 5)] == [
        ["170.00 -100.00 0.00 0.00 70.00 waiting"],
        ["70.00 0.00 0.00 70.00 0.00 forfeited"],
        ["0.00 100.00 0.00 100.00 0.00 forfeited"],
        ["0.00 -170.00 0.00 -170.00 0.00 forfeited"],
    ]


def test_a_void_empties_a_hold(tmp_path):
    game, _ = held_win()
    game.void(**on(2))
    ledger = settled(tmp_path, game.events)
    assert cells(ledger, "holds", ROLL_FORWARD, *day(2)) == ["170.00 -170.00 0.00 0.00 0.00 empty"]


def test_a_held_refund_stays_in_its_unit_when_rules_come_to_name_its_currency(tmp_path):
    game, refund = held_refund("GBP")
    game.publish(currencies__GBP={"decimals": 2, "multiplier": "1"})
    game.resolve(refund, **on(2))
    ledger = settled(tmp_path, game.events)
    assert cells(ledger, "refused-bets", "amount refunded held hold") == [
        f"200000 0 200000 {refund['id']}"
    ]
    assert cells(ledger, "revenue", "currency game refunded held paid") == [
        "GBP (minor units) hold 0 0 0",
        "GBP (minor units) main 200000 0 200000",
    ]
    assert cells(ledger, "holds", "of table currency released") == [
        "refund None GBP (minor units) 200000"
    ]
    assert cells(ledger, "large-wins", "kind") == []


def test_every_report_works_on_a_pit_with_controls_and_no_rules(tmp_path):
    ledger = settled(tmp_path, held_refund(publish=False)[0].events)
    reports = {name: run("report", name, "--ledger", ledger, "--json").lines for name in NAMES}
    with_rows = ["performance", "revenue", "refused-bets", "holds", "control-changes"]
    assert [name for name in NAMES if reports[name]] == with_rows
    columns = {f"column.{column}" for name in with_rows for column in reports[name][0]}
    assert columns <= phrases("zh").keys()


def test_only_signatures_that_count_are_reported(tmp_path):
    game = reviewed()
    game.adjust(100, round="r1", by=["kim", "lee", "ana#forged", "eve"])
    ledger = settled(tmp_path, game.events)
    assert cells(ledger, "amendments", "kind round approved_by signed_by") == [
        "release r1 lee kim lee",
        "forfeit r2 lee kim lee",
        "adjustment r1 lee kim lee",
    ]
    assert set(cells(ledger, "rule-changes", "approved_by signed_by")) == {"lee None"}


def test_changes_of_controls(tmp_path):
    game = Controlled(**SETTINGS)
    game.control(by=["kim"], hold_from={})
    game.control(**SETTINGS | {"hold_from": {"USD": 9000}, "officers": officers("kim", "lee")})
    rows = run("report", "control-changes", "--ledger", settled(tmp_path, game.events), "--json")
    changes = [
        (row["setting"], row["before"], row["after"], row["signed_by"]) for row in rows.lines
    ]
    assert ("officers.ana.key", None, key("ana"), "kim lee") in changes
    assert changes[-3] == ("officers.ana.key", key("ana"), None, "kim lee")
    assert changes[-1] == ("hold_from.USD", "5000", "9000", "kim lee")


def test_an_operator_sees_only_its_own_holds(tmp_path):
    ledger = settled(tmp_path, two_held_wins()[0].events)
    assert cells(ledger, "holds", "player status", "--operator", "acme") == ["ann released"]
    for name in NAMES:
        assert "secret" not in run("report", name, "--ledger", ledger, "--operator", "acme").out


def test_a_backdated_forfeit_is_named_at_the_cut_off(tmp_path):
    game, won = held_win()
    game.resolve(won, "forfeit", id="late")
    export = with_arrivals(tmp_path, game, {"late": arrived("2026-03-02T09:00:00Z")})
    assert cells(export, "cut-off", "type inside paid held forfeited", *day(1)) == [
        "hold_resolved at 0.00 -170.00 170.00"
    ]
    assert cells(export, "holds", "status", *day(1)) == ["forfeited"]
    assert cells(export, "holds", "status", *day(1), "--clock", "arrival") == ["waiting"]


@pytest.fixture(scope="module", params=range(8))
def game(request):
    """Disorderly play under changing controls, with every event at a random time."""
    random, times, events = Random(request.param), {}, []
    for event in under_changing_controls(request.param)[0].events:
        at = times.setdefault(event["id"], START + timedelta(seconds=random.randrange(SECONDS)))
        signers = [each["key"].partition("+")[0] for each in event.get("signatures", ())]
        moved = event | {"at": at.isoformat()}
        events.append(sign(moved, *signers) if signers else moved)
    return LedgerGame.of(events)


def totals(game, name, since=None, until=None):
    """Of each column, in cents."""
    report, sums = make_report(name, game.store, Period.of(since, until, "UTC")), Counter()
    for row in report.rows:
        for column, cell in zip(report.columns, row, strict=True):
            sums[column] += cell * 100 if isinstance(cell, Decimal) else 0
    return sums


def test_the_equations_hold_in_any_period_and_holds_carry_over_to_the_next(game):
    paid = [each for result in game.results for each in result.paid]
    cuts = [(START + timedelta(days=days)).isoformat() for days in range(4)]
    carried = forfeited = 0
    for since, until in pairwise(cuts):
        revenue, holds = totals(game, "revenue", since, until), totals(game, "holds", since, until)
        due = revenue["returned"] + revenue["adjusted"] + revenue["refunded"]
        assert revenue["paid"] == due - revenue["held"] - revenue["forfeited"]
        assert revenue["paid"] == sum(i["amount"] for i in paid if i["at"][:10] == since[:10])
        assert holds["opening_held"] == carried
        carried += holds["withheld"] - holds["released"] - holds["forfeited"]
        assert holds["closing_held"] == carried == holds["opening_held"] + revenue["held"]
        assert holds["forfeited"] == revenue["forfeited"]
        forfeited += holds["forfeited"]
    latest = {each["hold"]: each for each in paid if each.get("hold")}
    ended = {each["hold"] for each in paid if each["kind"] == "forfeit"}
    assert carried == sum(each["withheld"] for id, each in latest.items() if id not in ended)
    assert forfeited == sum(latest[id]["withheld"] for id in ended)


def test_the_lists_hold_every_refund_amendment_and_release(game):
    paid = Counter()
    for result in game.results:
        for each in result.paid:
            paid[each["kind"]] += each["amount"]
    assert totals(game, "refused-bets")["refunded"] == paid["refund"]
    assert totals(game, "holds")["released"] == paid["release"]
    assert totals(game, "amendments")["paid"] == paid.total() - paid["settlement"] - paid["refund"]
