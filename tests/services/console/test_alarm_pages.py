"""The alarms, as a manager sees and answers them."""

import json
import re
import shlex
from string import Template
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from roundproof_analysis.anomalies.anomaly import KINDS
from roundproof_replay.wording import Words
from roundproof_services.console.views.alarm_pages import ROUNDS_PER_PAGE
from tests.services.console.client import Client
from tests.services.console.rivals import ODD_ROUND
from tests.services.console.troubles import SettledNight
from tests.support.cases import settled
from tests.support.commands import run, wait_for
from tests.support.controls import Controlled, key_file
from tests.support.pages import check_everywhere


@pytest.fixture
def night(tmp_path):
    return SettledNight(tmp_path)


def download_and_command(page, alarm, folder):
    with page.expect_download() as download:
        alarm.get_by_role("link", name="Download the rounds to void").click()
    download.value.save_as(folder / download.value.suggested_filename)
    alarm.get_by_text("The command that voids them").click()
    command = Template(alarm.locator("pre").inner_text())
    page.locator("h1").click()  # What has the focus stays on the page.
    values = {"CASE": "c-1", "REASON": "seen", "REQUESTER": "kim", "APPROVER": "lee"}
    return shlex.split(command.substitute(values, KEY=key_file(folder, "kim")))[1:]


def test_stuck_rounds_push_out_no_missing_card_and_each_file_voids_its_rounds(
    page, serve, night, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    short = night.short_deck(55)
    stuck = [ODD_ROUND, " <b>=1 ", *(f"s{number}" for number in range(50))]
    night.leave_open(*stuck)
    site = serve("console", "--ledger", night.settle())
    page.goto(f"{site.url}/?zone=UTC")
    expect(page.locator("#alarms li a")).to_have_text(["Missing card", "Round left open"])
    expect(page.locator("#alarm-count")).to_have_text("2")

    page.locator("#alarm-count").click()
    missing, left_open = (page.locator(f"article.of-{each}") for each in ("cards", "money"))
    expect(missing.get_by_role("img", name="2 of clubs")).to_be_visible()
    expect(missing).to_contain_text(re.compile(r"at most 1 in \d+ million"))
    expect(missing).to_contain_text("Stop the table and count the deck.")
    assert missing.locator(".alarm-rounds a").all_text_contents() == short
    assert left_open.locator(".alarm-rounds a").all_text_contents() == stuck

    for alarm in missing, left_open:
        run(*download_and_command(page, alarm, tmp_path), "--yes")
        expect(alarm).to_have_count(0)
    expect(page.locator("article h3")).to_have_text(["Many amendments by one approver"])
    voided = run("find", "--status", "voided", "--ledger", night.ledger, "--json", "--limit", 200)
    assert {each["round"] for each in voided.lines} == {*short, *stuck}


def test_under_controls_the_command_writes_a_request_for_a_second_officer(
    page, serve, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    game = Controlled()
    for round_id in "abc":
        game.open(round_id)
    ledger = settled(tmp_path, game.events)
    page.goto(f"{serve('console', '--ledger', ledger).url}/alarms?zone=UTC")
    run(*download_and_command(page, page.locator("article"), tmp_path), "--yes")
    (request,) = tmp_path.glob("void-*.json")
    run("approve", request, "--key", key_file(tmp_path, "lee"), "--ledger", ledger, "--yes")
    expect(page.locator("#alarms")).to_have_text("No alarms.")


def test_a_round_under_alarm_says_so_and_leads_to_it(page, serve, night):
    (fair,) = night.play_rounds(1, table="T2")
    night.leave_open(ODD_ROUND)
    site = serve("console", "--ledger", night.settle())
    page.goto(f"{site.url}/alarms?zone=UTC")
    page.get_by_role("link", name=ODD_ROUND).click()
    page.locator(".under-alarm").get_by_role("link", name="Round left open").click()
    expect(page.locator("h1")).to_have_text("Round left open")
    night.void_listed(ODD_ROUND)
    expect(page.locator("#alarm")).to_have_text("There is no such alarm now. It may have ended.")
    for round_id in fair, ODD_ROUND:
        answer = site.get(f"/round?pit=main&zone=UTC&round={quote(round_id)}")
        assert (answer.status, "under-alarm" in answer.text) == (200, False)


def test_a_long_list_has_pages_that_leave_out_no_round(page, serve, night):
    stuck = [f"s{number}" for number in range(ROUNDS_PER_PAGE + 3)]
    night.leave_open(*stuck)
    page.goto(f"{serve('console', '--ledger', night.settle()).url}/alarms?zone=UTC")
    page.get_by_text(f"Rounds: {len(stuck)}").click()
    page.get_by_role("link", name=f"Show all {len(stuck)} rounds").click()
    expect(page.get_by_text("Page 1 of 2")).to_be_visible()
    first = page.locator(".alarm-rounds a").all_text_contents()
    page.get_by_role("link", name="Later rounds").click()
    expect(page.get_by_text("Page 2 of 2")).to_be_visible()
    assert first + page.locator(".alarm-rounds a").all_text_contents() == stuck


def test_damage_is_an_alarm_and_the_console_is_live_but_not_ready(page, serve, night):
    night.play_rounds(2)
    site, probes = serve("console", "--ledger", night.settle()), Client()
    probes.url = re.search(r"/ready on (\S+)\.", site.log.read_text())[1]
    page.goto(f"{site.url}/?zone=UTC")
    expect(page.locator("#alarms")).to_contain_text("No alarms.")
    assert probes.get("/ready").status == 200

    night.edit_bet("r1", 1000, 7777)
    expect(page.locator("#alarms")).to_contain_text("Damaged entry")
    expect(page.locator("#alarms")).not_to_contain_text("No alarms.")
    expect(page.locator("#alarm-count")).to_have_text("1+")
    assert (probes.get("/live").status, (ready := probes.get("/ready")).status) == (200, 503)
    assert "is damaged" in json.loads(ready.text)["problems"][0]
    page.get_by_role("link", name="Damaged entry").click()
    expect(page.locator("#alarm")).to_contain_text("round r1 and player acme/ann")


@pytest.mark.slow
def test_every_kind_of_alarm_can_be_read_by_anybody(page, serve, night, axe):
    night.every_kind_of_trouble()
    night.settle()
    for round_id in "r50", "r51":
        night.edit_bet(round_id, 1000, 7777)
    site = serve("console", "--ledger", night.ledger)
    wait_for(lambda: "Round left open" in site.get("/alarms?zone=UTC").text, "the alarms")
    data = ["main", "acme", "ann", "lee"]
    check_everywhere(page, f"{site.url}/alarms", axe, data)
    titles = {Words("zh")(f"anomaly_title.{kind}") for kind in KINDS}
    assert set(page.locator("h3").all_text_contents()) == {*titles, "记录损坏"}
    assert page.locator("h2").all_text_contents() == ["账本", "牌", "资金风险", "待复核"]
    expect(page.locator("article", has_text="同一笔扣款")).to_contain_text("<b>")
    assert page.locator("article", has_text="同一笔扣款").locator("pre").count() == 0
    address = page.get_by_role("link", name="缺牌").first.get_attribute("href")
    check_everywhere(page, f"{site.url}/alarms/alarm?id={address[-12:]}", axe, data)
    check_everywhere(page, f"{site.url}/alarms/alarm?id=ended", axe, data)
