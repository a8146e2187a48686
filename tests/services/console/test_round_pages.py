"""A dispute: a round's page in the console, behind a link, and standing alone."""

import re
import shlex
from urllib.parse import unquote, urlencode

import pytest

from tests.services.console.rivals import ACME, ODD_ROUND, STUDIO, archived, serving
from tests.services.console.test_links import link
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controls import reviewed
from tests.support.forgery import execute, exported, resealed
from tests.support.pages import DESK, PHONE, check_everywhere, english_in, out_of_sight, violations
from tests.support.play import Game
from tests.support.signed import APPROVED, HOSTILE, disputed

DATA = ["ann bo cy acme studio main kim lee test dora goodwill overpaid audit example secret"]


def adjusted():
    """Ann wins USD 20.00 and is adjusted three times, months later. Bo loses, and is late once."""
    game = Game()
    game.open()
    game.ante(debit="ann-ante")
    game.ante("bo", 2, debit="bo-ante")
    game.close_betting()
    game.bet("bonus", 500, "bo", debit="bo-late", currency="XTS")
    game.deal(1, "Ah Ad")
    game.deal(2, "5s 6h")
    game.bet("flop", 2000, debit="ann-flop")
    game.deal_board()
    game.deal("dealer", "Kc 3d")
    game.close()
    game.adjust(2500, id="case:C-17", at="2026-06-05T17:00:00Z", reason="goodwill")
    game.adjust(-700, id="case:C-18", at="2026-06-06T09:00:00Z", reason="overpaid")
    game.adjust(300, currency="EUR", at="2026-06-07T09:00:00Z")
    game.play(round="r2")
    return game


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    signed = archived(tmp_path_factory.mktemp("adjusted"), adjusted().events)
    with serving(signed.ledger, signed.verifier) as site:
        site.signed = signed
        yield site


@pytest.fixture
def page(page):
    page.set_extra_http_headers(STUDIO)
    return page


def show(page, site, **query):
    return page.goto(f"{site.url}/round?{urlencode({'round': 'r1', 'zone': 'UTC'} | query)}")


def texts(page, selector):
    return [" ".join(each.split()) for each in page.locator(selector).all_inner_texts()]


def test_a_players_page_opens_with_the_money_and_lists_each_instruction(page, site):
    show(page, site, operator="acme", player="ann", zone="Asia/Macau")
    assert texts(page, ".totals") == [
        "Staked USD 30.00 Reached the wallet USD 68.00 Net USD 38.00",
        "Staked EUR 0.00 Reached the wallet EUR 3.00 Net EUR 3.00",
    ]
    wallet = run("export", "wallet", *site.signed.source).lines
    ids = [each["id"] for each in wallet if (each["round"], each["player"]) == ("r1", "ann")]
    assert texts(page, ".instructions tbody tr")[:3] == [
        f"2026-03-02 04:00:14 Settlement adds USD 50.00 {ids[0]}",
        f"2026-06-06 01:00:00 Adjustment adds USD 25.00 C-17 goodwill {ids[1]}",
        f"2026-06-06 17:00:00 Adjustment takes back USD 7.00 C-18 overpaid {ids[2]}",
    ]
    times = texts(page, ".timeline .time")
    assert (times[0], times[-1]) == ("04:00:02.000", "2026-06-07 17:00:00.000")
    assert "USD -7" not in page.inner_text("main")
    assert texts(page, ".facts:not(.totals) dd")[0] == "closed amended"
    assert "scanner" not in page.inner_text(".verdict")
    page.click(".verdict summary")
    assert "scanner" in page.inner_text(".verdict")


def test_several_players_are_summed_up_first(page, site):
    show(page, site)
    assert texts(page, "table.totals tbody tr")[2:] == [
        "acme/bo USD 10.00 USD 0.00 USD -10.00",
        "acme/bo 500 minor units of XTS 500 minor units of XTS 0 minor units of XTS",
    ]
    show(page, site, player="bo")
    assert texts(page, ".facts:not(.totals) dd")[0] == "closed"


def test_held_money_is_not_said_to_have_reached_the_wallet(page, axe, tmp_path):
    with serving(archived(tmp_path, reviewed().events).ledger) as site:
        for round_id, name in ("r2", "Forfeited"), ("r3", "Withheld for review"):
            show(page, site, round=round_id)
            assert re.search(f"wallet USD 31.00 {name} USD", texts(page, ".totals")[0])
            assert texts(page, ".holds .time")[0].startswith("2026-03-01 20:")
        show(page, site, round="r4")
        assert "Net" not in page.inner_text(".answer")
        assert "still open" in page.inner_text(".answer")
        check_everywhere(page, f"{site.url}/round?round=r2", axe, [*DATA, "table"])


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("ann-flop",) * 2,
        ("bo-late",) * 2,
        (" ANN-Ante ", "ann-ante"),
        ("case:C-18", "C-18"),
        ("c-17", "C-17"),
    ],
)
def test_what_was_searched_for_is_marked(page, site, typed, found):
    show(page, site, mark=typed)
    assert texts(page, "#marked") == [found]
    assert set(texts(page, "mark")) == {found}


def test_a_debit_of_an_open_round_is_found_past_the_first_page(page, tmp_path):
    game = Game(shared_seats=True)
    game.open()
    for number in range(45):
        game.ante(f"p{number}", debit=f"debit-{number}")
    with serving(settled(tmp_path, game.events)) as site:
        page.goto(f"{site.url}/round?round=r1&zone=UTC&mark=debit-33#marked")
        assert "acme/p33" in page.inner_text(".payout:has(#marked)")
        assert page.evaluate("document.activeElement.id") == "marked"
        show(page, site, mark="debit-99")
        assert "“debit-99” is not in" in page.inner_text(".notice")


def test_an_operator_can_neither_read_nor_probe_the_cases_of_others(pit_of_rivals):
    for mark in "shared", "zz-2", "zz-late-debit":
        path = f"/round?round=shared&mark={mark}"
        marks = ["<mark" in pit_of_rivals.get(path, **who).text for who in (STUDIO, ACME)]
        assert marks == [True, False]
    for who, sees_it in (STUDIO, True), (ACME, False):
        file = pit_of_rivals.get("/round?round=shared&download=1", **who).text
        assert ("goodwill for ann" in file, "zz" in file) == (True, sees_it)
        assert ("<code>shared</code>" in file) == sees_it


def test_enter_alone_steps_to_the_end_and_back(page, site):
    show(page, site)
    count = len(set(texts(page, ".timeline td:first-child")))

    def press_enter():
        with page.expect_navigation():
            page.keyboard.press("Enter")
        page.wait_for_function(
            "document.activeElement.matches('#steps a') || !document.querySelector('.now')"
        )
        return int(re.search(r"step=(\d+)|$", page.url)[1] or 0)

    page.focus("#next")
    steps = [press_enter() for _ in range(count)]
    assert steps == sorted(set(steps))
    page.keyboard.press("Shift+Tab")
    assert [press_enter(), press_enter()] == [steps[-2], steps[-3]]
    page.keyboard.press("Tab")
    assert [press_enter() for _ in range(3)] == [*steps[-2:], 0]


@pytest.mark.parametrize("is_trusted", [True, False])
def test_the_command_on_the_page_signs_what_was_adjusted(page, tmp_path, is_trusted):
    signed = archived(tmp_path, adjusted().events)
    who = "--operator", "acme", "--player", "ann", "--amount", "5", "--currency", "USD"
    run("adjust", "r1", *signed.source, *who, "--case", "C-1", *APPROVED, "--yes")
    later = Game(publish=False)
    later.events, later.pits = [], adjusted().pits
    later.open("r3", id="later")
    run("settle", later.write(tmp_path / "later.jsonl"), *signed.source)
    with serving(signed.ledger, *[signed.verifier] * is_trusted) as site:

        def offered(round_id):
            show(page, site, round=round_id)
            for each in page.locator(".downloads a").all():
                assert site.get(each.get_attribute("href"), **STUDIO).status == 200
            is_signed = "not yet signed" not in page.inner_text(".verdict.verified")
            return is_signed, texts(page, "a[href^='/evidence']")

        assert offered("r3") == (False, [])
        assert offered("r1") == (False, ["Only acme/bo"])
        assert "--store" not in site.get("/round?round=r1", **ACME).text
        assert "/evidence" not in site.get(link(site, "r1")).text
        run(*shlex.split(page.inner_text("pre").replace("audit.key", str(signed.key)))[1:])
        assert offered("r1") == (True, ["The whole round", "Only acme/ann", "Only acme/bo"])
        assert offered("r3") == (True, ["The whole round"])


def test_files_are_named_by_round_and_player(pit_of_rivals):
    def name(path, **query):
        header = pit_of_rivals.get(f"{path}?{urlencode(query)}", **ACME).headers
        return unquote(header["Content-Disposition"].rpartition("'")[2])

    assert name("/evidence", round="shared", player="cy") == "evidence-shared-acme-cy.json"
    assert name("/round", round="shared", download=1) == "round-shared-acme.html"
    assert name("/evidence", round=ODD_ROUND, player="ann") == "evidence-轮_1_2F_json-acme-ann.json"


@pytest.mark.parametrize("verdict", ["mismatch", "tampered"])
def test_a_changed_payment_is_told_in_money_and_spares_the_other_player(
    page, axe, tmp_path, verdict
):
    ledger = settled(tmp_path, adjusted().events)
    lines = exported(ledger)
    (seq, line), *_ = [each for each in enumerate(lines, 1) if b'"amount":5000' in each[1]]
    change = b'"amount":5000', b'"amount":9000'
    edited = resealed(lines, *change)[seq - 1] if verdict == "mismatch" else line.replace(*change)
    execute(ledger, "UPDATE entries SET entry = ? WHERE seq = ?", edited.decode(), seq)
    with serving(ledger) as site:
        show(page, site)
        assert (
            f"Round r1, acme/ann, entry {seq}: The amount for the wallet is recorded as USD 90.00, "
            "and the rules give USD 50.00. That is USD 40.00 too much."
        ) in page.inner_text(f".verdict.{verdict}")
        assert texts(page, ".facts:not(.totals) dd")[0].startswith("closed")
        assert texts(page, ".answer h2") == ["acme/bo"]
        assert "No figures are given for acme/ann" in page.inner_text(".answer")
        check_everywhere(page, f"{site.url}/round?round=r1", axe, DATA)
        assert "多出 USD 40.00" in page.inner_text(".verdict")
        theirs = site.get("/round?round=r1&lang=zh", **ACME).text
        assert ("90.00" in theirs, "游戏方可以查看详情" in theirs) == (False, True)
    assert "USD 40.00 too much" in run("replay", "r1", "--ledger", ledger, status=1).out


def test_a_changed_card_leaves_nobodys_figures_standing(page, tmp_path):
    signed = archived(tmp_path, adjusted().events)
    execute(signed.ledger, "UPDATE entries SET entry = replace(entry, 'Kc', 'Jc') WHERE seq < 20")
    with serving(signed.ledger, signed.verifier) as site:
        show(page, site)
        assert "It now says: Cards for the dealer: Jc 3d." in page.inner_text(".verdict.tampered")
        assert texts(page, ".totals, a[href^='/evidence']") == []


def test_a_rewritten_history_leaves_nothing_standing(page, tmp_path):
    signed = archived(tmp_path, adjusted().events)
    forged = resealed(exported(signed.ledger), b"goodwill", b"goodwell")
    for seq, line in enumerate(forged, 1):
        execute(signed.ledger, "UPDATE entries SET entry = ? WHERE seq = ?", line.decode(), seq)
    with serving(signed.ledger, signed.verifier) as site:
        show(page, site, player="ann")
        assert page.locator(".verdict.tampered").count() == 1
        assert texts(page, ".totals") == []
    with serving(signed.ledger) as site:
        show(page, site)
        assert texts(page, "a[href^='/evidence']") == []


def test_the_console_page_everywhere(page, axe, site):
    check_everywhere(page, f"{site.url}/round?round=r1&mark=bo-late&step=9", axe, DATA)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_pages_that_stand_alone_everywhere(page, axe, site, tmp_path, language):
    file, zone = tmp_path / "page.html", ("--zone", "asia/macau")
    site.signed.verify(site.signed.evidence(), "--html", file, "--lang", language, *zone)
    for url in file.as_uri(), site.url + link(site, "r1", lang=language, zone="Asia/Macau"):
        page.goto(url)
        assert "2026-06-06 01:00:00" in page.inner_text(".instructions")
        for size, scheme in (DESK, "light"), (PHONE, "dark"):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            assert (violations(page, axe), out_of_sight(page)) == ([], [])
        assert language == "en" or english_in(page, DATA) == []


def test_hostile_debits_and_cases_stay_text(page, tmp_path):
    game = disputed()
    game.round = "r1"
    game.ante(HOSTILE, debit=HOSTILE + "\u202e")
    game.adjust(-5, HOSTILE, id=f"case:{HOSTILE}")
    with serving(settled(tmp_path, game.events)) as site:
        page.set_viewport_size(PHONE)
        for mark in HOSTILE, HOSTILE + "\u202e":
            show(page, site, mark=mark)
            assert page.inner_text("#marked") == mark.replace("\u202e", "\\u202e")
            assert (page.locator("body script").count(), out_of_sight(page)) == (0, [])
