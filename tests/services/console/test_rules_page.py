"""The rules' page says what `rules diff` does, in money and words."""

import json

from tests.services.console.rivals import STUDIO, serving
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.forgery import execute
from tests.support.pages import check_everywhere
from tests.support.play import Game, rules

CHANGES = {
    "progressive__meter_bp": 2250,
    "progressive__ceiling": 5_000_000,
    "progressive__p2__full_house": 20_000,
    "bonus__survives_fold": True,
    "tie": "player_wins",
    "currencies__EUR__multiplier": "1.2",
    "table_limits": {"high.1": rules()["limits"] | {"ante_max": 250_000}},
}


def test_a_change_is_in_money_with_the_returns_and_warnings_of_rules_diff(page, axe, tmp_path):
    game = Game()
    game.publish(**CHANGES)
    for name, event in zip(("old", "new"), game.events, strict=True):
        (tmp_path / f"{name}.json").write_text(json.dumps(event["rules"]))
    printed = run("rules", "diff", tmp_path / "old.json", tmp_path / "new.json", status=1).out
    page.set_extra_http_headers(STUDIO)
    with serving(settled(tmp_path, game.events)) as site:
        page.goto(f"{site.url}/rules?pit=main&zone=UTC")
        change, in_force = page.locator(".change").first.inner_text(), page.inner_text("#in-force")
        check_everywhere(page, f"{site.url}/rules?pit=main", axe, ["studio main high kim lee test"])
    for row in (
        "Share of each stake for the meter\t22%\t22.5%",
        "The meter's ceiling\tnone\tUSD 50,000.00",
        "Paid after a fold\tno\tyes",
        "full house\tUSD 10.00\tUSD 200.00",
        "Limits at table high.1 · Largest ante\tnot set\tUSD 2,500.00",
    ):
        assert row in change
    assert "The meter's seed\tUSD 10,000.00" in in_force
    assert not any(each in change + in_force for each in ("_bp", "False", "player_wins"))
    returns = [line.split()[-2:] for line in printed.splitlines() if line.startswith("(the")]
    assert len(returns) == 2
    assert all("\t".join(each) in change for each in returns)
    *generous, out_of_order, rate = [each for each in printed.splitlines() if "Warning" in each]
    assert [(each in change, each in in_force) for each in generous] == [(True, True)] * 3
    assert (rate in change, rate in in_force) == (True, False)
    assert "progressive.p2 pays less" in out_of_order
    assert "four of a kind (USD 100.00) than for a full house (USD 200.00)" in change


def test_a_damaged_rule_set_costs_only_the_changes_that_need_it(tmp_path):
    game = Game()
    for seats in 6, 5, 4:
        game.publish(seats=seats)
    ledger = settled(tmp_path, game.events)
    execute(ledger, "UPDATE entries SET entry = replace(entry, 'kim', 'kin') WHERE seq = 2")
    with serving(ledger) as site:
        text = site.get("/rules?pit=main", **STUDIO).text
    assert (text.count('class="change"'), text.count('class="unread"')) == (2, 2)
