"""Settings for sign-in, and a real proxy."""

import ssl
from base64 import b64encode
from contextlib import closing
from http.client import HTTPSConnection

import pytest
from multidict import CIMultiDict
from playwright.sync_api import expect

from roundproof_schemas.errors import BadInput
from roundproof_services.console.access import Access
from tests.services.console.proxy import PASSWORD, signing_in
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.held import two_held_wins

HEADER = "X-Forwarded-User"
USERS = '[users.kim]\n[users.acme-desk]\noperator = "acme"\n'


@pytest.mark.parametrize(
    ("host", "header", "proxies", "complaint"),
    [
        ("127.0.0.1", None, ["127.0.0.1"], "--proxy would be ignored"),
        ("127.0.0.1", "", [], "takes a name such as"),
        ("127.0.0.1", f"{HEADER}: kim", [], "takes a name such as"),
        ("127.0.0.1", "host", [], "Browsers send host themselves"),
        ("127.0.0.1", HEADER, ["192.0.2.5"], "A proxy at 192.0.2.5 cannot connect to 127.0.0.1"),
        ("192.0.2.1", HEADER, [], "A proxy on loopback cannot connect to 192.0.2.1"),
        ("::", HEADER, ["192.0.2.5"], "cannot connect to ::"),
    ],
)
def test_a_proxy_that_could_sign_nobody_in_is_refused(host, header, proxies, complaint):
    with pytest.raises(BadInput, match=complaint):
        Access.of(host, [], None, header, proxies)


@pytest.mark.parametrize(
    ("host", "proxies", "peer"),
    [
        ("0.0.0.0", [], "127.0.0.1"),
        ("localhost", [], "127.0.0.1"),
        ("::1", [], "::1"),
        ("console.example", ["192.0.2.0/28"], "192.0.2.5"),
        ("127.0.0.1", ["192.0.2.5", "127.0.0.2"], "127.0.0.2"),
    ],
)
def test_a_proxy_that_can_connect_names_one_user(host, proxies, peer):
    access = Access.of(host, [], None, HEADER, proxies)
    assert access.viewer(CIMultiDict({HEADER.lower(): "kim"}), peer).name == "kim"
    assert access.viewer(CIMultiDict([(HEADER, "forged"), (HEADER, "kim")]), peer) is None


def test_users_who_have_no_way_in_are_named(signed, serve, tmp_path):
    users = tmp_path / "users.toml"
    users.write_text(USERS)
    ran = run("console", *signed.source, "--users", users, status=2)
    assert f"Nobody in {users} could sign in" in ran.err
    users.write_text(f'{USERS}token = "env:ACME"\n')
    site = serve("console", *signed.source, "--users", users, ACME="a" * 20)
    assert "These users cannot sign in: kim." in site.log.read_text()


def test_a_proxy_at_another_address_is_told_so(signed, serve):
    site = serve("console", *signed.source, "--proxy-header", HEADER, "--proxy", "127.0.0.2")
    answer = site.get("/", X_Forwarded_User="kim")
    assert (answer.status, answer.headers.get("WWW-Authenticate")) == (401, None)
    assert "came from 127.0.0.1, which the console was not given as --proxy" in answer.text


def test_behind_nginx_with_tls(chromium, serve, tmp_path):
    game, *_ = two_held_wins()
    (tmp_path / "users.toml").write_text(USERS)
    options = "--proxy-header", HEADER, "--users", tmp_path / "users.toml"
    site = serve("console", "--ledger", settled(tmp_path, game.events), *options)
    with signing_in(site, tmp_path, "kim", "acme-desk", "stranger") as url:

        def get(path, user=None, **headers):
            trusted = ssl.create_default_context(cafile=tmp_path / "ca.crt")
            trusted.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if user:
                credentials = b64encode(f"{user}:{PASSWORD}".encode()).decode()
                headers["Authorization"] = f"Basic {credentials}"
            with closing(HTTPSConnection(url.removeprefix("https://"), context=trusted)) as proxy:
                proxy.request("GET", path, headers=headers)
                answer = proxy.getresponse()
                return answer.status, answer.read().decode()

        assert get("/", **{HEADER: "kim"})[0] == 401
        assert "Ask for your name to be added" in get("/", "stranger")[1]
        assert "bo-secret" in get("/round?round=r1", "kim")[1]
        status, text = get("/round?round=r1", "acme-desk", **{HEADER: "kim"})
        assert (status, "bo-secret" in text) == (200, False)

        credentials = {"username": "acme-desk", "password": PASSWORD}
        with chromium.new_context(http_credentials=credentials, ignore_https_errors=True) as tabs:
            page = tabs.new_page()
            page.goto(f"{url}/?zone=UTC")
            expect(page.locator(".viewer")).to_have_text("Signed in as acme-desk only acme")
            played = len(game.events)
            game.adjust_jackpot(meter=500)
            settled(tmp_path, game.events[played:])
            expect(page.locator(".meter")).to_have_text("USD 10,005.00")
            (tmp_path / "passwords").write_text("")
            expect(page.get_by_text("Your sign-in has ended")).to_be_visible()
    assert "acme-desk at 127.0.0.1 keeps open /?zone=UTC" in site.log.read_text()
