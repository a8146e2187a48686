"""Round links for players."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, urlsplit

import pytest
from msgspec.structs import replace

from roundproof_services.console.links import LinkSigner
from tests.services.console.rivals import ACME, ODD_ROUND, STUDIO, rivals, serving
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.forgery import execute
from tests.support.play import Game

OLD, NEW = "o" * 32, "n" * 32


def ask(site, round_id="shared", who=ACME, **fields):
    path = f"/api/v1/pits/main/rounds/{quote(round_id, safe='')}/links"
    return site.post(path, {"player": "ann"} | fields, **who)


def link(*arguments, **fields):
    return urlsplit(ask(*arguments, **fields).json["url"]).path


def test_it_opens_one_players_page_in_their_language_and_zone(pit_of_rivals, page, tmp_path):
    site, sent = pit_of_rivals, []
    address = site.url + link(site, lang="zh", zone="Asia/Macau")
    page.on("request", lambda request: sent.append(request.url))
    page.set_viewport_size({"width": 375, "height": 700})
    headers = page.goto(address).headers
    assert (headers["referrer-policy"], headers["cache-control"]) == ("no-referrer", "no-store")
    assert sent == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator(".felt").evaluate("felt => getComputedStyle(felt).color") != "rgb(0, 0, 0)"
    assert re.findall("USD [0-9.-]+", page.inner_text(".totals")) == [
        "USD 36.00",
        "USD 43.00",
        "USD 169.00",
        "USD 7.00",
    ]
    text = page.inner_text("main")
    assert "2026-03-02 04:00" in text
    assert not re.search("zz|cy|5s|goodwill", text)
    assert page.locator("a, form").count() == 1
    with page.expect_download() as download:
        page.get_by_role("link", name="下载您的证据").click()
    download.value.save_as(tmp_path / "evidence.json")
    assert "Only acme/ann is shown" in site.signed.verify(tmp_path / "evidence.json").out


def test_it_is_given_only_for_ones_own_player_in_a_round_that_has_ended(pit_of_rivals):
    site = pit_of_rivals
    assert ODD_ROUND in site.get(link(site, ODD_ROUND)).text
    assert ask(site, who=STUDIO, operator="zzrival", player="zz-bo").status == 200
    assert ask(site, operator="zzrival", player="zz-bo").status == 403
    assert ask(site, player="zz-bo").status == 404
    assert ask(site, "ours-open").status == 403
    assert ask(site, "ours-open", STUDIO, operator="acme").status == 403
    assert ask(site, who=STUDIO).status == 400
    for bad in {"zone": "Mars"}, {"lang": "fr"}, {"expires_in": 0}, {"expires_in": 10**7}:
        assert ask(site, **bad).status == 400


def test_a_changed_or_expired_link_fails_plainly(pit_of_rivals):
    site = pit_of_rivals
    path = link(site)
    changed = [path[:at] + "AB"[path[at] == "A"] + path[at + 1 :] for at in range(3, len(path), 7)]
    changed += [path[:-1], path + "A", path + "=", path + ".", path + "/", "/r/", "/r/%ff"]
    opens = site.links.opened(path[3:])
    changed.append(LinkSigner.of([], None).address_of(replace(opens, player="cy"), ""))
    for each in changed:
        answer = site.get(each, **STUDIO)
        assert (answer.status, "This link is not valid" in answer.text) == (404, True), each
    past = replace(opens, expires=datetime.now(UTC) - timedelta(seconds=1), lang="zh")
    for end in "", "/evidence":
        answer = site.get(site.links.address_of(past, "") + end)
        assert (answer.status, "此链接已过期" in answer.text) == (410, True)


def test_it_cannot_be_pointed_elsewhere_and_is_no_sign_in(pit_of_rivals):
    site = pit_of_rivals
    path = link(site)
    for end in "", "/evidence":
        moved = site.get(f"{path}{end}?player=cy&round=voided&lang=zh&zone=x", **STUDIO)
        assert moved.text == site.get(path + end).text
    assert site.get("/api/v1/pits", Authorization=f"Bearer {path[3:]}").status == 401
    assert site.get(f"{path}/../../round?round=shared").status == 404


def test_a_round_that_fails_after_its_link_was_given_shows_no_figures(tmp_path):
    game = Game()
    game.play()
    with serving(ledger := settled(tmp_path, game.events)) as site:
        path = link(site, "r1")
        assert "not signed yet" in site.get(path).text
        execute(ledger, "UPDATE entries SET entry = replace(entry, 'Kc', 'Kd')")
        answer = site.get(path)
        assert (answer.status, "Do not rely" in answer.text, "USD" in answer.text) == (
            409,
            True,
            False,
        )


@pytest.mark.slow
def test_consoles_that_have_its_secret_open_it_and_none_logs_it(serve, archive, tmp_path):
    source = archive(rivals().events).source
    (tmp_path / "old").write_text(OLD + "\n")
    public = "--link-url", "https://rounds.example/"
    first = serve("console", *source, "--link-secret", "env:SECRET", *public, SECRET=OLD)
    secrets = "--link-secret", "env:SECRET", "--link-secret", f"file:{tmp_path / 'old'}"
    rotated, other = serve("console", *source, *secrets, SECRET=NEW), serve("console", *source)
    url = ask(first, operator="acme").json["url"]
    path = url.removeprefix("https://rounds.example")
    assert first.get(path, Host="rounds.example").status == 200
    assert [each.get(path).status for each in (rotated, other)] == [200, 404]
    assert first.get(link(rotated, operator="acme")).status == 404
    for mistaken in f"/{path}", f"/search?q={quote(url, safe='')}", f"{path}/evidence":
        first.get(mistaken)
    log = first.log.read_text()
    assert "a link from local to round shared of acme/ann at 127.0.0.1 opened /r/-: 200" in log
    assert path[20:60] not in log


def test_its_secret_is_never_a_flags_value(signed, monkeypatch):
    refused = run("console", *signed.source, "--link-secret", OLD, status=2).err
    assert ("never the secret itself" in refused, OLD in refused) == (True, False)
    monkeypatch.setenv("SECRET", "short")
    assert (
        "32 characters"
        in run("console", *signed.source, "--link-secret", "env:SECRET", status=2).err
    )
