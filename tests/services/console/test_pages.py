import re

import pytest

from roundproof_analysis.reports import NAMES
from tests.support.cases import settled, simulated
from tests.support.commands import run, wait_for
from tests.support.play import Game
from tests.support.signed import HOSTILE, disputed


def visit(page, url):
    page.goto(url, wait_until="commit")
    page.wait_for_url(re.compile("zone="))


def test_from_a_search_to_evidence_that_verifies_by_keyboard(page, serve, archive, tmp_path):
    signed, elsewhere = archive(disputed().events), []
    site = serve("console", *signed.source, "--trust", signed.verifier)
    page.on("request", lambda sent: sent.url.startswith(site.url) or elsewhere.append(sent.url))
    visit(page, f"{site.url}/?zone=Asia/Macau")
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.type("ann-late\n")
    assert "2026-03-02T04:00:20" in page.inner_text(".note")
    page.get_by_role("link", name="r1", exact=True).press("Enter")
    assert page.inner_text("#marked") == "ann-late"
    page.press(".verdict summary", "Enter")
    assert "audit.example signed" in page.inner_text(".verdict.verified")
    page.get_by_role("link", name="Step through").press("Enter")
    assert "The round opens" in page.inner_text(".now")
    assert page.locator(".felt .card:not(.undealt)").count() == 0
    page.get_by_role("link", name="Next", exact=True).press("Enter")
    page.get_by_role("status").get_by_text("bets the ante").wait_for()
    with page.expect_download() as download:
        page.get_by_role("link", name="Only acme/ann").press("Enter")
    download.value.save_as(tmp_path / "downloaded.json")
    assert "Only acme/ann is shown" in signed.verify(tmp_path / "downloaded.json").out
    page.get_by_role("link", name="中文").click()
    page.get_by_text("验证通过").wait_for()
    assert elsewhere == []


def test_hostile_text_in_every_field_stays_text_on_a_phone(page, serve, archive):
    game, names = Game(), {"reason": HOSTILE, "requested_by": HOSTILE, "approved_by": HOSTILE + "2"}
    game.send("jackpot_adjusted", meter=5, reserve=0, **names)
    game.open(HOSTILE, HOSTILE, dealer=HOSTILE, deck=HOSTILE, video=HOSTILE)
    game.ante(HOSTILE, operator=HOSTILE, debit=HOSTILE)
    game.ante(HOSTILE, operator=HOSTILE, debit=HOSTILE + "\u202e", currency=HOSTILE)
    game.void(**names)
    site = serve("console", *archive(game.events).source)
    page.set_viewport_size({"width": 375, "height": 700})

    def check(shows_it=True):
        page.wait_for_load_state()
        text = page.inner_text("main")
        assert HOSTILE in text or not shows_it
        assert (page.locator("body script").count(), "\u202e" in text) == (0, False)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    visit(page, site.url)
    check(shows_it=False)
    page.get_by_role("searchbox").fill(HOSTILE)
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("search"))
    check()
    for link, path in ((f"{HOSTILE}/{HOSTILE}", "player"), (HOSTILE, "round")):
        page.get_by_role("link", name=link, exact=True).first.click()
        page.wait_for_url(re.compile(f"/{path}"))
        check()
    for path in ("jackpot?pit=main", "rules?pit=main", *(f"reports?name={name}" for name in NAMES)):
        assert page.goto(f"{site.url}/{path}&zone=UTC&lang=zh").status == 200
        check(shows_it="jackpot?" in path)


def test_an_empty_ledger(page, serve, tmp_path):
    site = serve("console", "--ledger", settled(tmp_path, []))
    visit(page, site.url)
    assert "no pit with rules yet" in page.inner_text("main")
    assert [site.get(path).status for path in ("/search?q=x", f"/reports?name={NAMES[0]}")] == [
        200
    ] * 2


def test_pages_of_results_hold_every_row_once(serve, tmp_path):
    site = serve("console", "--ledger", settled(tmp_path, simulated(3, players=120)))
    path, rows = "/search?operator=acme", []
    while path:
        text = site.get(path).text
        rows += re.findall(r'href="(/round[^"]*)"', text)
        path = next(iter(re.findall(r'rel="next" href="([^"]*)"', text)), "").replace("&amp;", "&")
    wallet = run("export", "wallet", "--ledger", tmp_path / "night.ledger").lines
    expected = {(each["round"], each["player"]) for each in wallet if each["operator"] == "acme"}
    assert len(rows) == len(set(rows)) == len(expected) > 75


def test_a_round_of_twenty_thousand_players(page, serve, tmp_path):
    game = Game(shared_seats=True)
    game.play(folds=True)
    rules, opened, ante, *rest = game.events
    antes = [ante | {"id": f"a{number}", "player": f"p{number}"} for number in range(20_000)]
    site = serve("console", "--ledger", settled(tmp_path, [rules, opened, *antes, *rest]))
    page.set_default_timeout(90_000)
    page.goto(f"{site.url}/round?round=r1&zone=UTC")
    assert "Players shown: 20 of 20,000" in page.inner_text("main")
    page.get_by_label("Player", exact=True).fill("p19999")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="acme/p19999", exact=True).wait_for()
    assert page.locator(".verdict.verified").count() == 1


@pytest.mark.slow
def test_the_demo_serves_live_play(serve, tmp_path):
    site = serve("demo", "--serve", "--dir", tmp_path / "demo")
    first = site.get("/").text
    assert "in the name of demo.example" in first
    wait_for(lambda: site.get("/").text != first, "play to go on")
    assert site.get("/evidence?round=showcase").status == 200
