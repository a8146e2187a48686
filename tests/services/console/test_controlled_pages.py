"""The console on pits with controls."""

from roundproof_analysis.reports import NAMES
from tests.services.console.test_access import TOKENS, USERS
from tests.support.controls import reviewed
from tests.support.held import held_refund, two_held_wins


def test_from_the_overview_to_a_hold_that_waits(page, serve, archive):
    site = serve("console", *archive(reviewed().events).source)
    page.goto(f"{site.url}/?zone=UTC")
    waiting = page.locator("table.holds")
    assert [row.split("\t")[2:] for row in waiting.inner_text().splitlines()[1:]] == [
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
