import re
from base64 import b64encode

import pytest

from roundproof_analysis.reports import NAMES
from roundproof_ledger.files.exports import read_export
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.store import Store
from roundproof_services.console.access import Access
from roundproof_services.console.routes import ROUTES
from tests.support.arrivals import arrived, with_arrivals
from tests.support.commands import run
from tests.support.play import Game
from tests.support.signed import disputed

TOKENS = {"KIM": "k" * 24, "BOLT": "b" * 24}
USERS = '[users.kim]\ntoken = "env:KIM"\n[users.bolt-desk]\ntoken = "env:BOLT"\noperator = "bolt"\n'


@pytest.fixture
def site(serve, archive, tmp_path):
    game = disputed()
    game.round = "r1"
    game.adjust(9_000_000, "bo-secret")
    game.ante("bolts-own", operator="bolt")
    game.open("r3")
    game.ante("dee-secret")
    (tmp_path / "users.toml").write_text(USERS)
    return serve(
        "console", *archive(game.events).source, "--users", tmp_path / "users.toml", **TOKENS
    )


def test_beyond_loopback_it_needs_sign_in(signed):
    ran = run("console", *signed.source, "--listen", "0.0.0.0:0", status=2)
    assert "needs sign-in" in ran.err


def test_tokens_the_host_header_the_policy_and_the_log(site):
    kim = {"Authorization": "Basic " + b64encode(b"any:" + TOKENS["KIM"].encode()).decode()}
    paths = [re.sub(r"{\w+}", "x", path) for path in ROUTES if not path.startswith("/r/")]
    assert {site.get(path).status for path in [*paths, "/api/v1/openapi.json", "/x"]} == {401}
    assert site.get("/", Authorization="Bearer " + "x" * 24).status == 401
    assert site.get("/", Host="rebound.example", **kim).status == 421
    assert site.get("/", "POST", **kim).status == 405
    page = site.get("/round?round=r1", **kim)
    assert "bo-secret" in page.text
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    for path in (
        "/round?round=no",
        "/search?zone=x",
        "/search?skip=-1",
        "/jackpot",
        "/search?from=x",
    ):
        assert site.get(path, **kim).status == 400
    assert "kim at 127.0.0.1 opened /round?round=r1: 200" in site.log.read_text()
    assert TOKENS["KIM"] not in site.log.read_text()


def test_a_proxys_header_is_believed_only_from_the_proxy():
    access = Access.of("0.0.0.0", [], None, "X-User", ["192.0.2.0/28"])
    assert access.viewer({"X-User": "kim"}, "192.0.2.5").name == "kim"
    assert access.viewer({"X-User": "kim"}, "192.0.2.99") is None
    assert access.viewer({}, "192.0.2.5") is None


def test_a_report_names_what_crossed_its_edge_only_to_those_who_may_see_it(serve, tmp_path):
    game = Game()
    game.play()
    game.adjust(50_000_000, "bo-secret", id="theirs")
    game.adjust(700, "bolts-own", operator="bolt", id="ours")
    later = dict.fromkeys(("theirs", "ours"), arrived("2026-04-09T10:00:00Z"))
    with Store.writing(tmp_path / "archive") as store:
        for entry, data in read_export(with_arrivals(tmp_path, game, later)):
            copy_entry(store, entry, data)
        store.commit()
    (tmp_path / "users.toml").write_text(USERS)
    options = "--ledger", tmp_path / "archive", "--users", tmp_path / "users.toml"
    site = serve("console", *options, **TOKENS)

    def text(user, ask):
        return site.get(
            f"/reports?from=2026-04-01&{ask}", Authorization=f"Bearer {TOKENS[user]}"
        ).text

    for ask in (f"name={name}&lang={lang}" for name in NAMES for lang in ("en", "zh")):
        assert "bo-secret" in text("KIM", ask)
        assert "bolts-own" in text("BOLT", ask)
        assert not re.search("secret|acme|500,0", text("BOLT", ask))
    assert "500000.00" not in text("KIM", "name=revenue&csv=1")
    assert "500000.00" in text("KIM", "name=revenue&csv=1&clock=arrival")
    assert "not one of the choices" in text("KIM", "name=revenue&clock=sundial")
