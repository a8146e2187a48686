"""A page that is left open."""

import re
import signal
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from roundproof_schemas.fields import utc_text
from tests.support.cases import settled
from tests.support.forgery import execute
from tests.support.held import held_win
from tests.support.play import Game


class Night:
    """A game whose events are settled into the served ledger as it goes on."""

    def __init__(self, game, folder, serve):
        self.game, self._folder, self._settled = game, folder, 0
        self.ledger = self.settle()
        self.site = serve("console", "--ledger", self.ledger)

    def settle(self):
        new, self._settled = self.game.events[self._settled :], len(self.game.events)
        return settled(self._folder, new)


@pytest.fixture
def night(serve, tmp_path):
    game = Game()
    game.play()
    return Night(game, tmp_path, serve)


def test_meters_open_rounds_wins_holds_and_alarms_move_without_a_reload(page, serve, tmp_path):
    game, won = held_win()
    night = Night(game, tmp_path, serve)
    page.goto(f"{night.site.url}/?zone=UTC")
    page.evaluate("window.isTheSamePage = true")
    expect(page.locator("#holds")).to_contain_text("USD 170.00")
    expect(page.locator("#alarm-count")).to_have_text("0")

    game.resolve(won)
    game.adjust_jackpot(meter=12_345)
    game.open("stuck")
    night.settle()
    expect(page.locator("#holds")).to_have_count(0)
    expect(page.locator(".meter")).to_have_text("USD 10,123.45")
    expect(page.locator("#open-rounds")).to_contain_text("stuck")

    game.play("Ah Ad", "As Kd Ks 2c 7h", "Qc 3d", round="full-house", progressive=100)
    game.play("9h 4d", round="third", folds=True)
    night.settle()
    expect(page.locator("#wins")).to_contain_text("full-house")
    expect(page.locator("#alarm-count")).to_have_text("1")
    expect(page.locator("#alarms")).to_contain_text(re.compile("open"))
    assert page.evaluate("window.isTheSamePage")


def test_renewal_leaves_focus_scrolling_typing_and_selection_alone(page, night):
    game = night.game
    for number in range(6):
        game.open(f"open-{number}", table=f"T{number}")
    night.settle()
    page.set_viewport_size({"width": 390, "height": 400})
    page.goto(f"{night.site.url}/?zone=UTC")
    page.get_by_role("searchbox").fill("half-typed")
    link = page.locator("#open-rounds").get_by_role("link", name="open-3")
    link.focus()
    link.evaluate("link => (link.scrollIntoView(), getSelection().selectAllChildren(link))")
    top = link.bounding_box()["y"]

    def void(round_id):
        game.round = round_id
        game.void()
        night.settle()

    void("open-0")
    expect(page.locator("#open-rounds")).not_to_contain_text("open-0")
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == pytest.approx(top, abs=1)
    assert page.evaluate("getSelection().toString()") == "open-3"
    assert page.get_by_role("searchbox").input_value() == "half-typed"

    void("open-3")
    expect(page.locator("[data-gone]")).to_contain_text("open-3")
    expect(link).to_be_focused()
    page.keyboard.press("Tab")
    expect(link).to_have_count(0)
    assert "open-4" in page.evaluate("document.activeElement.closest('tr').innerText")


def test_every_page_says_when_it_has_lost_touch_and_when_it_has_it_again(page, night):
    lost = page.get_by_text("lost touch")
    page.goto(f"{night.site.url}/round?round=r1&zone=UTC")
    expect(lost).to_be_hidden()
    night.site.process.send_signal(signal.SIGSTOP)
    try:
        expect(lost).to_be_in_viewport()
    finally:
        night.site.process.send_signal(signal.SIGCONT)
    expect(lost).to_be_hidden()

    aside = night.ledger.rename(night.ledger.with_name("aside"))
    expect(lost).to_be_visible()
    aside.rename(night.ledger)
    expect(lost).to_be_hidden()


def test_a_page_says_how_far_behind_its_archive_is(page, serve, tmp_path):
    ledger = settled(tmp_path, Game().events)
    execute(ledger, "INSERT INTO flags VALUES ('copy')")
    site, fresh = serve("console", "--ledger", ledger), tmp_path / "night.ledger-fresh"
    page.goto(f"{site.url}/reports?zone=UTC%2B8")
    warnings = page.locator("#freshness")
    expect(warnings).to_contain_text("No archiver is known")
    fresh.write_text("2026-03-01T20:00:00.000000Z")
    expect(warnings).to_contain_text("Play after 2026-03-02 04:00:00 (UTC+08:00) may be missing")
    fresh.write_bytes(b"\xff")
    expect(warnings).to_contain_text("No archiver is known")
    fresh.write_text(utc_text(datetime.now(UTC) + timedelta(seconds=9)))
    expect(warnings).to_have_text("")


def test_an_unchanged_page_costs_no_body_and_renewals_do_not_flood_the_log(night):
    site, statuses, version = night.site, [], '"none"'
    for _ in range(20):
        answer = site.get("/?zone=UTC", If_None_Match=version)
        statuses.append(answer.status)
        version = answer.headers.get("ETag", version)
    assert 304 in statuses
    night.game.open("r2")
    night.settle()
    assert "r2" in site.get("/?zone=UTC", If_None_Match=version).text
    for _ in range(2):
        site.get("/round?round=r1", If_None_Match=version)
    log = site.log.read_text()
    assert (log.count("keeps open /?zone=UTC"), log.count("opened /round?round=r1")) == (1, 2)
