"""The jackpot's page: every movement adds up, and the chart leads to the rounds."""

import re
from decimal import Decimal

import pytest

from roundproof_ledger.store.reader import LedgerReader
from roundproof_services.console.opening.place import LedgerPlace
from roundproof_services.console.visible.ledger import ServedLedger
from roundproof_services.console.visible.limit import Limit
from tests.services.console.rivals import ACME, STUDIO, serving
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.forgery import execute
from tests.support.pages import check_everywhere
from tests.support.play import Game

ALL_OF_IT = {"progressive__p1_bp": {"straight": 10_000}}


def eventful():
    game = Game(**ALL_OF_IT)
    game.adjust_jackpot(reserve=5000)
    game.play(round="plain", progressive=100)
    game.void()
    game.open("never-closed")
    game.void()
    game.play("8h Td", round="won", progressive=100)
    game.adjust(500)
    game.correct({1: "8h 3s"})
    game.adjust_jackpot(meter=90_000)
    game.publish(progressive__seed=1_000_000, progressive__ceiling=1_050_000, **ALL_OF_IT)
    return game


def over_days(days):
    """A round on each day of March, of which every third wins a tenth of the meter."""
    game = Game(progressive__p1_bp={"straight": 1000}, progressive__seed=100)
    game.adjust_jackpot(meter=5_000_000)
    for event in game.events:
        event["at"] = "2026-03-01T00:00:00Z"
    for day in range(1, days + 1):
        start = len(game.events)
        game.play("Ah Ad" if day % 3 else "8h Td", round=f"d{day}", progressive=100)
        for event in game.events[start:]:
            event["at"] = f"2026-03-{day:02}T12:00:00Z"
    return game


def movements(page):
    """Oldest first: each one's title, and its rows as a name and two amounts."""

    def amount(text):
        return Decimal(re.sub("[^0-9.-]", "", text.replace("\N{MINUS SIGN}", "-")) or 0)

    found = []
    for move in page.locator(".move").all()[::-1]:
        rows = [row.locator("th, td").all_inner_texts() for row in move.locator("tbody tr").all()]
        found.append((move.inner_text().splitlines()[0], [(a, *map(amount, b)) for a, *b in rows]))
    return found


@pytest.fixture
def opened(page):
    page.set_extra_http_headers(STUDIO)
    return page


def test_every_movement_shows_parts_that_lead_from_before_to_after(opened, axe, tmp_path):
    with serving(settled(tmp_path, eventful().events)) as site:
        opened.goto(f"{site.url}/jackpot?pit=main&zone=UTC")
        moves = movements(opened)
        check_everywhere(
            opened, f"{site.url}/jackpot?pit=main", axe, ["studio main plain won kim lee test"]
        )
    for _, (before, *parts, after) in moves:
        assert [sum(row[n] for row in (before, *parts)) for n in (1, 2)] == list(after[1:])
    cents = Decimal("0.22"), Decimal("0.02")
    said = {title: {name[:24]: tuple(sums) for name, *sums in rows[1:-1]} for title, rows in moves}
    assert [title for title, _ in moves] == [
        *("New rules", "Adjustment", "Void · plain", "Award · won", "Correction · won"),
        *("Adjustment", "New rules"),
    ]
    assert moves[0][1][1] == ("The house seeds the meter", 10_000, 0)
    assert moves[1][1][1] == ("Adjusted by the house", 0, 50)
    assert list(said["Void · plain"].values()) == [(-cents[0], -cents[1])]
    assert said["Award · won"] == {
        "The round's progressive ": cents,
        "Awarded to the winners": (Decimal("-10000.22"), 0),
        "From the reserve, to ref": (Decimal("50.02"), Decimal("-50.02")),
        "The house's top-up: the ": (Decimal("9949.98"), 0),
    }
    assert said["Correction · won"]["The house takes back its"] == (Decimal("-9949.98"), 0)
    assert said["New rules"] == {
        "To the reserve, since th": (Decimal("-400.22"), Decimal("400.22"))
    }


def test_a_range_narrows_the_chart_and_a_mark_leads_to_its_round(opened, tmp_path):
    def marked():
        return [each.split(",")[0] for each in opened.locator(".plot a").all_text_contents()]

    with serving(settled(tmp_path, over_days(20).events)) as site:
        opened.goto(f"{site.url}/jackpot?pit=main&zone=UTC")
        assert len(marked()) == 8
        opened.get_by_role("link", name="Last 7 days").click()
        opened.wait_for_url("**range=week")
        assert [each.strip() for each in marked()] == ["Award d15", "Award d18"]
        assert [title for title, _ in movements(opened)] == ["Award · d15", "Award · d18"]
        assert re.search("2026-03-13.*2026-03-20", opened.text_content(".plot"), re.DOTALL)
        opened.get_by_label("From").fill("2026-03-05")
        opened.get_by_label("To", exact=True).fill("2026-03-07")
        opened.get_by_role("button", name="Show").click()
        opened.wait_for_url("**to=2026-03-07**")
        opened.get_by_role("button", name="Show").focus()
        opened.keyboard.press("Tab")
        opened.keyboard.press("Enter")
        opened.wait_for_url("**/round?**round=d6")
        for edge in "from=0001-01-02", "to=9999-12-30", "from=8999-01-01", "to=2001-01-01":
            assert site.get(f"/jackpot?pit=main&zone=Asia/Macau&{edge}", **STUDIO).status == 200
        assert "not one of the choices" in site.get("/jackpot?pit=main&range=x", **STUDIO).text


@pytest.mark.parametrize("voids", [3, 40])
def test_small_voids_never_cover_an_awards_mark(opened, tmp_path, voids):
    game = over_days(9)
    start = len(game.events)
    game.play("8h Td", round="won", progressive=100)
    for number in range(voids):
        game.play(round=f"v{number}", progressive=100)
        game.void()
    game.adjust_jackpot(meter=900_000_000)
    for event in game.events[start:]:
        event["at"] = "2026-03-12T12:00:00Z"
    with serving(settled(tmp_path, game.events)) as site:
        opened.goto(f"{site.url}/jackpot?pit=main&zone=UTC")
        assert "Only some movements have a mark" in opened.inner_text("figcaption")
        opened.locator(".plot .award").last.click()
        opened.wait_for_url("**/round?**round=won")


def test_pages_of_movements_hold_each_once_though_many_voids_moved_nothing(tmp_path):
    game = Game()
    for number in range(30):
        game.play(round=f"r{number}", progressive=100)
    for number in reversed(range(30)):
        game.void(round=f"r{number}")
        game.adjust_jackpot(reserve=1)
    for number in range(210):
        game.open(f"idle{number}")
        game.void()
    seen, path = [], "/jackpot?pit=main"
    with serving(settled(tmp_path, game.events)) as site:
        while path:
            text = site.get(path.replace("&amp;", "&"), **STUDIO).text
            seen += map(int, re.findall(r'id="move-(\d+)"', text))
            path = "".join(re.findall('rel="next" href="(.*?)"', text))
    assert (len(seen), seen) == (61, sorted(set(seen), reverse=True))


def test_an_open_page_shows_a_new_movement(opened, tmp_path):
    ledger = settled(tmp_path, eventful().events)
    names = "--requested-by", "kim", "--approved-by", "lee", "--reason", "Promotion", "--yes"
    with serving(ledger) as site:
        opened.goto(f"{site.url}/jackpot?pit=main&zone=UTC")
        opened.locator(".plot a").first.focus()
        run("jackpot-adjust", "--reserve", 1234, "--case", "C-1", *names, "--ledger", ledger)
        opened.get_by_text("+USD 12.34").wait_for()
        assert opened.locator(".plot a:focus").count() == 1


def test_a_damaged_entry_costs_only_its_own_point_and_row(tmp_path):
    ledger = settled(tmp_path, over_days(9).events)
    with serving(ledger) as site:
        assert site.get("/jackpot?pit=main", **STUDIO).text.count('class="move"') == 5
        which = "entry LIKE '%\"revision\",%' AND entry LIKE '%\"d6\"%'"
        execute(
            ledger, f"UPDATE entries SET entry = replace(entry, 'straight', 'flush') WHERE {which}"
        )
        for who in STUDIO, ACME:
            answer = site.get("/jackpot?pit=main", **who)
            assert (answer.status, answer.text.count('class="move"')) == (200, 4)
            assert "entries are damaged: 1." in answer.text
        assert "<polyline" in site.get("/", **STUDIO).text


def test_a_chart_reads_few_entries_and_none_of_them_twice(tmp_path, monkeypatch):
    game, read, entry = Game(), [], LedgerReader.entry
    for number in range(300):
        game.play(round=f"r{number}", progressive=100)
    served = ServedLedger(LedgerPlace(settled(tmp_path, game.events)))
    monkeypatch.setattr(LedgerReader, "entry", lambda *at: read.append(at[2]) or entry(*at))
    for most in 140, 1:
        with served.seen_under(Limit()) as ledger:
            read.clear()
            chart = ledger.pit("main").chart()
        assert (chart.lowest, chart.highest) == (1_000_000, 1_006_600)
        assert len(read) <= most


def test_rules_that_are_dated_after_the_play_do_not_flatten_the_chart(tmp_path):
    game = over_days(9)
    game.events[0]["at"] = "2030-01-01T00:00:00Z"
    with ServedLedger(LedgerPlace(settled(tmp_path, game.events))).seen_under(Limit()) as ledger:
        chart = ledger.pit("main").chart()
    assert (chart.start.day, chart.end.day, chart.end.year) == (1, 9, 2026)
