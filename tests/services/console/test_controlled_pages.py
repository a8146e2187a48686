"""The console on pits with controls."""

import os
import re
import shlex
import subprocess

import pytest

from roundproof_analysis.reports import NAMES
from tests.services.console.rivals import ACME, STUDIO, serving
from tests.services.console.test_access import TOKENS, USERS
from tests.support.cases import settled
from tests.support.commands import COMMAND, run
from tests.support.controls import Controlled, key, key_file, officers, reviewed
from tests.support.forgery import execute
from tests.support.held import held_refund, two_held_wins
from tests.support.pages import check_everywhere
from tests.support.play import Game

NAMES_IN_PLAY = ["studio main side acme bolt ann kim lee ana eve test casino example live"]


def test_from_the_overview_to_a_hold_that_waits(page, serve, archive):
    site = serve("console", *archive(reviewed().events).source)
    page.goto(f"{site.url}/?zone=UTC")
    waiting = page.locator("table.holds")
    assert [row.split("\t")[2:] for row in waiting.locator("tbody tr").all_inner_texts()] == [
        ["r3", "acme/ann", "a win", "USD 1,030.02"],
        ["r4", "acme/ann", "a refund", "USD 2,000.00"],
    ]
    waiting.get_by_role("link", name="r3").click()
    page.get_by_text("USD 1,030.02 of a win is withheld").wait_for()
    assert "table-1+" in page.inner_text(".revision .approval")
    page.get_by_role("link", name="中文").click()
    page.get_by_text("尚未支付，正在等待审核").wait_for()


def test_every_page_in_both_languages_with_a_pit_that_has_no_rules(serve, archive):
    game = reviewed()
    game.adjust_jackpot(meter=500)
    bare, _ = held_refund(pit="bare", publish=False)
    site = serve("console", *archive(game.events + bare.events).source)
    paths = ["?", "search?status=held", "search?q=ann", "player?operator=acme&player=ann"]
    paths += [f"{name}?pit={pit}" for name in ("jackpot", "rules") for pit in ("main", "bare")]
    paths += [f"round?pit=main&round=r{number}" for number in range(5)]
    paths += ["round?pit=bare&round=r1", *(f"reports?name={name}" for name in NAMES)]
    for path in paths:
        assert [site.get(f"/{path}&lang={lang}").status for lang in ("en", "zh")] == [200] * 2, path
    assert "200,000 minor units of USD" in site.get("/").text
    assert "Signed by the officers: kim, lee." in site.get("/jackpot?pit=main").text
    rules = site.get("/rules?pit=main").text
    assert ("the names were only typed" in rules, "Signed by" in rules) == (True, False)


def test_an_operator_sees_no_hold_of_another(serve, archive, tmp_path):
    game, hers, _ = two_held_wins()
    game.ante(amount=200_000)
    (tmp_path / "users.toml").write_text(USERS)
    users = "--users", tmp_path / "users.toml"
    site = serve("console", *archive(game.events).source, *users, **TOKENS)
    for path in "/", "/search?status=held", "/round?round=r1", "/reports?name=holds":
        kim, bolt = (site.get(path, Authorization=f"Bearer {TOKENS[who]}").text for who in TOKENS)
        assert "acme" in kim
        assert not any(each in bolt for each in ("acme", hers["id"], "2,000.00"))
        assert "bo-secret" in bolt or path == "/"


def run_as_shown(page, folder, **variables):
    """The first hold's commands, each in the shell of its own officer."""
    page.locator("summary").first.click()
    commands = page.locator("tbody").first.locator("pre").all_inner_texts()
    for command, officer in zip(commands, ("kim", "lee"), strict=True):
        script = f'roundproof() {{ {shlex.join(map(str, COMMAND))} "$@"; }}; {command}'
        given = {"KEY": str(key_file(folder, officer)), "APPROVER": "lee", "REASON": "On video"}
        env = os.environ | given | variables
        subprocess.run(["sh", "-c", script], input=b"y\n", cwd=folder, env=env, check=True)


@pytest.mark.parametrize("pit", ["main", "--yes"])
def test_the_commands_shown_release_the_hold_and_the_open_page_sees_it(page, tmp_path, pit):
    folder = tmp_path / "night's $(touch pwned)"
    folder.mkdir()
    ledger = settled(folder, reviewed(pit).events)
    page.set_extra_http_headers(STUDIO)
    with serving(ledger) as site:
        page.goto(f"{site.url}/holds?zone=UTC")
        assert page.inner_text(".totals dd") == "USD 3,030.02"
        assert "The win reached the threshold of USD 50.00." in page.inner_text("tbody")
        run_as_shown(page, tmp_path)
        page.locator(".totals").get_by_text("USD 2,000.00").wait_for()
    assert [each["of"] for each in run("holds", "list", "--ledger", ledger, "--json").lines] == [
        "refund"
    ]
    assert not (tmp_path / "pwned").exists()


def test_the_commands_shown_on_an_archive_release_the_hold_through_kafka(site, page, tmp_path):
    archive, ledger = tmp_path / "archive.ledger", settled(tmp_path, reviewed().events)
    # In a process of its own, since the browser has this one's event loop.
    subprocess.run([*COMMAND, "restore", ledger, *site.source], check=True)
    site.start()
    run("archive", *site.source, "--ledger", archive)
    page.set_extra_http_headers(STUDIO)
    with serving(archive) as console:
        page.goto(f"{console.url}/holds?zone=UTC")
        _, brokers, _, prefix = site.source
        run_as_shown(page, tmp_path, BROKERS=brokers, ROUNDPROOF_PREFIX=prefix)
        run("archive", *site.source, "--ledger", archive)
        page.locator(".totals").get_by_text("USD 2,000.00").wait_for()


def many_holds():
    """Thirty in each of two pits, whose times alternate. Bolt is not a listed operator."""
    games = [
        Controlled(pit, hold_from={"USD": 5000}, operators=["acme"]) for pit in ("main", "side")
    ]
    for number in range(60):
        whose = [{}, {"currency": "JPY"}, {"operator": "bolt"}][number % 3]
        at = f"2026-03-01T21:00:{number:02}Z"
        games[number % 2].ante(f"p{number}", amount=10_000, at=at, **whose)
    return games[0].events + games[1].events


def players_in(answer):
    return [int(each) for each in re.findall(r">\w+/p(\d+)<", answer.text)]


def test_holds_of_all_pits_are_paged_longest_first_with_totals_of_all(page, axe, tmp_path):
    page.set_extra_http_headers(STUDIO)
    with serving(settled(tmp_path, many_holds())) as site:
        pages = [site.get(f"/holds?page={number}", **STUDIO) for number in (1, 2, 3, 9)]
        ours, of_a_pit = site.get("/holds", **ACME), site.get("/holds?pit=side&page=2", **STUDIO)
        check_everywhere(page, f"{site.url}/holds?page=3", axe, NAMES_IN_PLAY)
    assert [n for each in pages[:3] for n in players_in(each)] == list(range(60))
    assert players_in(pages[3]) == players_in(pages[2])
    assert players_in(of_a_pit) == [51, 53, 55, 57, 59]
    for text in "USD 4,000.00", "JPY 200,000", "no threshold for JPY", "did not list its operator":
        assert text in pages[2].text
    assert "USD 2,000.00" in ours.text
    assert not re.search("bolt|--ledger", ours.text)


@pytest.mark.parametrize(("damaged", "left"), [("entry LIKE '%\"p1\"%'", 59), ("seq = 1", 30)])
def test_a_damaged_hold_or_pit_hides_no_other(tmp_path, damaged, left):
    ledger = settled(tmp_path, many_holds())
    where = f"pit = 'side' AND {damaged}"
    execute(ledger, f"UPDATE entries SET entry = replace(entry, 'side', 'sidE') WHERE {where}")
    with serving(ledger) as site:
        holds, overview = (site.get(path, **STUDIO) for path in ("/holds", "/"))
    assert f"longest first: {left}." in holds.text
    assert "totals may be too small" in holds.text
    assert players_in(overview)[:2] == [0, 2]


def test_controls_show_the_officers_and_each_change_with_its_signers(page, axe, tmp_path):
    game = Controlled(hold_from={"USD": 5000}, operators=["acme", "bolt"], tables=["T1", "T2"])
    two = [*officers("kim", "lee"), *officers("eve", may=["hold_resolved"])]
    settings = {"hold_from": {"USD": 7500}, "tables": ["T1", "T2"], "operators": ["bolt"]}
    game.control(officers=two, table_keys={"T1": [key("table-1")]}, **settings)
    ledger = settled(tmp_path, game.events + Game("side").events)
    warned = run("controls", "show", "--ledger", ledger, "--pit", "main").err.splitlines()[1:]
    page.set_extra_http_headers(STUDIO)
    with serving(ledger) as site:
        page.goto(f"{site.url}/controls?pit=main&zone=UTC")
        in_force, change = page.inner_text("#in-force"), page.locator(".change").first.inner_text()
        assert page.locator("#in-force .caution").all_inner_texts() == warned
        assert not re.search(
            "bolt|: test|Operators who", site.get("/controls?pit=main", **ACME).text
        )
        assert "names on an approval are only typed" in site.get("/controls?pit=side", **ACME).text
        for pit in "main", "side":
            check_everywhere(page, f"{site.url}/controls?pit={pit}", axe, NAMES_IN_PLAY)
    assert len(warned) == 3
    assert f"eve\treleases and forfeits\t{key('eve')}" in in_force
    assert all(each in in_force for each in ("USD 75.00", key("table-1"), "bolt"))
    for text in (
        "Signed by the officers: kim, lee.",
        "USD\tUSD 50.00\tUSD 75.00",
        f"Key of ana\t{key('ana')}\tnot set",
        "Operators who may play\tacme, bolt\tbolt",
    ):
        assert text in change


@pytest.mark.parametrize("while_open", [False, True])
def test_a_hold_is_in_money_after_the_rules_have_dropped_its_currency(tmp_path, while_open):
    game = Controlled(hold_from={"USD": 5000, "EUR": 1000})
    only_dollars = {"USD": {"decimals": 2, "multiplier": "1"}}
    game.open()
    game.ante(currency="EUR")
    game.close_betting()
    game.deal(1, "Ah Ad")
    game.bet("flop", 2000, currency="EUR")
    game.deal_board()
    game.deal("dealer", "Kc 3d")
    steps = [game.close, lambda: game.publish(currencies=only_dollars)]
    for step in steps[::-1] if while_open else steps:
        assert step().said == "accepted"
    with serving(settled(tmp_path, game.events)) as site:
        text = site.get("/holds", **STUDIO).text
    assert (text.count("EUR 20.00"), "minor units" in text) == (2, False)
