from playwright.sync_api import expect

from tests.support.cases import settled
from tests.support.forgery import execute
from tests.support.held import held_win
from tests.support.pages import check_everywhere
from tests.support.play import Game


def test_with_a_hold_an_alarm_a_win_and_open_rounds(page, axe, serve, tmp_path):
    game, _ = held_win()
    game.open("stuck")
    game.play("Ah Ad", "As Kd Ks 2c 7h", "Qc 3d", round="r2", progressive=100)
    game.play("9h 4d", round="r3", folds=True)
    site = serve("console", "--ledger", settled(tmp_path, game.events))
    page.goto(f"{site.url}/?zone=UTC")
    expect(page.locator("#alarm-count")).to_have_text("1")
    assert page.locator("#overview > section").count() == 4
    check_everywhere(page, site.url, axe, ["main", "stuck", "acme", "ann"])


def test_damage_in_one_pit_leaves_the_others_and_says_so(page, axe, serve, tmp_path):
    games = Game(), Game(pit="other")
    for game in games:
        game.play("Ah Ad", "As Kd Ks 2c 7h", "Qc 3d", round=f"of-{game.pit}", progressive=100)
    ledger = settled(tmp_path, [*games[0].events, *games[1].events])
    execute(
        ledger,
        "UPDATE entries SET entry = replace(entry, '\"meter\":', '\"meter\":9') "
        "WHERE pit = 'other' AND seq = (SELECT figures FROM pits WHERE pit = 'other')",
    )
    site = serve("console", "--ledger", ledger)
    assert page.goto(f"{site.url}/?zone=UTC").status == 200
    expect(page.locator("[data-key=main] .meter")).to_have_text("USD 10,000.22")
    expect(page.locator("#pits [data-key=other] .unread")).to_be_visible()
    expect(page.locator("#wins")).to_contain_text("of-main")
    expect(page.locator("#alarms")).to_contain_text("other")
    check_everywhere(page, site.url, axe, ["main", "other", "acme", "ann"])
