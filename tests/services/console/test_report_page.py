"""The reports' page: its form, its totals, and the file of what it shows."""

import csv
from decimal import Decimal
from itertools import product

import pytest

from roundproof_analysis.reports import NAMES
from roundproof_ledger.files.exports import read_export
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.store import Store
from tests.services.console.rivals import ACME, STUDIO, serving
from tests.support.arrivals import arrived, with_arrivals
from tests.support.cases import settled
from tests.support.controls import Controlled, key, reviewed
from tests.support.forgery import execute
from tests.support.held import held_refund
from tests.support.pages import DESK, PHONE, check_everywhere, out_of_sight
from tests.support.play import APPROVAL, Game

NAMES_IN_PLAY = ["studio main bare acme bolt ann kim lee ana test stray casino example live"]


def busy_pit():
    """Two operators and three currencies, with a row for every report."""
    game = reviewed()
    game.ante("bo", 2, 700, operator="bolt", currency="JPY")
    game.ante("cy", 3, 99_999_999, operator="bolt", currency="EUR")
    game.correct({1: "8h 3s", "dealer": "Qc 3d"}, round="r3")
    game.void(round="r0")
    game.adjust(-700, round="r1")
    game.send("jackpot_adjusted", meter=0, reserve=500, **APPROVAL)
    game.publish(tie="player_wins", progressive__ceiling=9_000_000, currencies__EUR__multiplier="1")
    game.control(tables=["T1"], table_keys={"T1": [key("table-1")]}, operators=["acme", "bolt"])
    game.play(round="r5", bonus=10_000)
    return game


def busy():
    bare, _ = held_refund("XYZ", pit="bare", publish=False)
    return busy_pit().events + bare.events


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with serving(settled(tmp_path_factory.mktemp("reports"), busy())) as site:
        yield site


def downloaded(page):
    with page.expect_download() as waiting:
        page.get_by_role("button", name="CSV").click()
    text = waiting.value.path().read_text("utf-8-sig")
    return waiting.value.suggested_filename, list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize("name", [each for each in NAMES if each != "cut-off"])
def test_each_report_is_in_sight_and_in_the_readers_language(page, axe, site, name):
    page.set_extra_http_headers(STUDIO)
    check_everywhere(page, f"{site.url}/reports?name={name}", axe, NAMES_IN_PLAY)
    assert page.locator("#rows td").count()


def test_events_across_the_periods_edge_are_in_words_and_within_the_limit(page, axe, tmp_path):
    game = busy_pit()
    late = {event["id"]: arrived("2026-04-09T10:00:00Z") for event in game.events}
    path = "/reports?name=cut-off&from=2026-03-01&to=2026-03-31"
    archive = tmp_path / "archive.ledger"
    with Store.writing(archive) as store:
        for entry, data in read_export(with_arrivals(tmp_path, game, late)):
            copy_entry(store, entry, data)
        store.commit()
    page.set_extra_http_headers(STUDIO)
    with serving(archive) as site:
        check_everywhere(page, site.url + path, axe, NAMES_IN_PLAY)
        studio, acme = (site.get(path, **who).text for who in (STUDIO, ACME))
    assert "Dated in the period but arrived outside it" in acme
    assert [("bolt" in each, "999,999.99" in each) for each in (studio, acme)] == [
        (True, True),
        (False, False),
    ]


def test_long_ids_and_large_amounts_stay_in_sight(page, tmp_path):
    game, player = Controlled(hold_from={"USD": 5000}), "p" * 36
    game.adjust_jackpot(meter=99_999_999_999)
    game.open("r" * 36)
    game.ante(player, amount=99_999_999_999, operator="o" * 24, currency="KRW")
    game.void(reason="<b>why</b>" * 20)
    page.set_extra_http_headers(STUDIO)
    with serving(settled(tmp_path, game.events)) as site:
        for name, size in product(NAMES, (DESK, PHONE)):
            page.set_viewport_size(size)
            page.goto(f"{site.url}/reports?name={name}&clock=arrival&zone=UTC")
            assert out_of_sight(page) == [], (name, size)
            assert ("<b>why</b>" in page.inner_text("#rows")) == (name == "amendments")


def test_the_file_is_of_the_screen_and_named_after_it(page, site):
    page.set_extra_http_headers(STUDIO)
    page.goto(f"{site.url}/reports?name=refused-bets&operator=bolt&pit=main&zone=UTC")
    page.get_by_label("From").fill("2026-03-01")
    page.get_by_label("To", exact=True).fill("2026-03-31")
    page.get_by_role("button", name="Show").click()
    page.wait_for_url("**2026-03-31**")
    page.get_by_label("Operator").fill("")
    name, rows = downloaded(page)
    assert name == "refused-bets_main_bolt_from-2026-03-01_to-2026-03-31.csv"
    assert [(row["player"], row["code"]) for row in rows] == [("cy", "bad_amount")]
    assert page.get_attribute("#rows a:text('cy')", "href").endswith("operator=bolt&player=cy")
    assert "round=r4&operator=bolt&player=cy" in page.get_attribute("#rows a:text('r4')", "href")


def test_mistakes_stay_beside_their_fields(page, site):
    page.set_extra_http_headers(STUDIO)
    answer = page.goto(
        f"{site.url}/reports?name=holds&pit=nope&operator=bolt&from=May&csv=1&zone=UTC"
    )
    assert answer.status == 400
    assert [each.get_attribute("name") for each in page.locator("[aria-invalid]").all()] == [
        "pit",
        "from",
    ]
    assert page.get_by_label("Operator").input_value() == "bolt"
    assert "Letter case counts" in site.get("/reports?name=revenue&operator=Bolt", **STUDIO).text
    assert "bolt" not in site.get("/reports?name=revenue", **ACME).text


def test_totals_are_of_every_row_and_of_one_currency(page, tmp_path):
    game = Game()
    for number in range(510):
        game.ante(f"p{number}", amount=101 + number, currency="JPY" if number % 5 else "USD")
    page.set_extra_http_headers(STUDIO)
    with serving(settled(tmp_path, game.events)) as site:
        page.goto(f"{site.url}/reports?name=refused-bets&zone=UTC")
        totals = [row.split("\t") for row in page.locator("#totals tbody").all_inner_texts()]
        assert page.locator("#rows tbody").count() == 500
        _, rows = downloaded(page)
    assert (len(rows), [each[0] for each in totals]) == (510, ["JPY", "USD"])
    for currency, amount, *_ in totals:
        assert amount == f"{sum(Decimal(r['amount']) for r in rows if r['currency'] == currency):,}"


def test_damage_leaves_the_form_and_the_other_pits(tmp_path):
    ledger = settled(tmp_path, busy())
    execute(ledger, "UPDATE entries SET entry = replace(entry, 'stray', 'strap')")
    with serving(ledger) as site:
        broken, whole = (site.get(f"/reports?name=holds&pit={p}", **STUDIO) for p in ("", "main"))
    assert (broken.status, whole.status) == (503, 200)
    assert ("<select" in broken.text, "Totals" in broken.text) == (True, False)
