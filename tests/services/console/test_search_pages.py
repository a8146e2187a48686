"""The search form and a player's page, as support staff use them."""

import html
import json
import re
import sqlite3
from collections import Counter
from contextlib import closing
from urllib.parse import quote, urlencode

import pytest

from roundproof_analysis.search.find import Query, Search
from roundproof_ledger.store.store import Store
from roundproof_schemas.display import money
from roundproof_services.console.views import searches
from roundproof_services.console.visible import instruction_ids
from tests.services.console.rivals import ACME, ODD_ROUND, STUDIO, THEIRS, rivals, serving
from tests.services.console.test_api import copied
from tests.support.cases import settled
from tests.support.commands import run, wait_for
from tests.support.forgery import exported, sealed
from tests.support.held import held_win
from tests.support.pages import check_everywhere
from tests.support.play import APPROVAL, Game

LONG = "w" * 128


def evening():
    """Ann plays in two pits, and each of her rounds ends in another way."""
    game = Game()
    game.ante(debit="too-soon")
    game.play(bonus=500)
    game.adjust(2500, id="case:C-1")
    game.adjust(-700, id="case:C-2")
    game.open("Showcase", table="T2", dealer="Mei", deck="Deck-7")
    game.ante(debit="Debit-1")
    game.ante("b/o", 2, operator="far/east")
    game.ante(" pad ", 3)
    game.ante("ANN", 4)
    game.ante(LONG, 5, debit=LONG, operator=LONG)
    game.close_betting()
    game.bet("bonus", 10**12, debit="late", currency="XYZ")
    game.void(id="case:V-9")
    game.play(round="ann", folds=True)
    game.open("live")
    game.ante(debit="Live-debit")
    game.ante("Newcomer", 2)
    game.send("jackpot_adjusted", id="case:J-1", meter=500, reserve=0, **APPROVAL)
    side = Game("side")
    side.play()
    return game.events + side.events


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    ledger = settled(tmp_path_factory.mktemp("evening"), evening())
    with serving(ledger) as site:
        site.ledger, site.wallet = ledger, run("export", "wallet", "--ledger", ledger).lines
        yield site


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def rows_in(page):
    return re.findall(r'<tr data-key="\[.*?</tr>', page, re.DOTALL)


def found(site, who=STUDIO, path="/search", **query):
    answer = site.get(f"{path}?{urlencode(query)}", **who)
    assert answer.status == 200
    return [text_of(each) for each in rows_in(answer.text)]


def edit(ledger, text, like):
    """Changes the last entry of pit main that has all of these words."""
    with closing(sqlite3.connect(ledger)) as sql, sql:
        entries = sql.execute("SELECT seq, CAST(entry AS TEXT) FROM entries WHERE pit = 'main'")
        seq, entry = [each for each in entries if all(w in each[1] for w in (text, *like))][-1]
        changed = entry.replace(text, text[:-1] + "7", 1)
        assert changed != entry
        sql.execute("UPDATE entries SET entry = ? WHERE pit = 'main' AND seq = ?", (changed, seq))


@pytest.mark.parametrize(
    ("word", "rows", "said"),
    [
        ("Showcase", 1, "Showcase found by round 2026"),
        ("  showCASE ", 1, "found by round, spelt Showcase"),
        ("far/east/b/o", 1, "Showcase found by player 2026"),
        ("FAR/east/B/O", 1, "spelt far/east/b/o"),
        ("b/o", 1, "far/east/b/o"),
        (" pad ", 1, "acme/ pad"),
        ("acme/pad", 1, "acme/ pad"),
        ("debit-1", 1, "found by debit, spelt Debit-1"),
        ("live-DEBIT", 1, "live found by debit"),
        ("Acme/newcomer", 1, "live found by player"),
        ("C-1", 1, "r1 found by case 2026"),
        ("case:C-2", 1, "r1 found by case 2026"),
        ("CASE:v-9", 1, "Showcase found by case, spelt V-9"),
        ("deck-7", 1, "found by deck"),
        ("mei", 1, "found by dealer"),
        ("t2", 1, "found by table"),
        ("ann", 8, "ann found by round"),
        ("C", 0, ""),
        ("Show", 0, ""),
        ("%", 0, ""),
        ("\x00/" * 300, 0, ""),
    ],
)
def test_one_word_finds_whatever_it_names(site, word, rows, said):
    listed = found(site, q=word)
    assert len(listed) == len(set(listed)) == rows
    assert said in " ".join(listed)


def test_every_instruction_is_found_and_leads_to_its_mark(site):
    for paid in site.wallet:
        (row,) = rows_in(site.get(f"/search?q={paid['id'].upper()}", **STUDIO).text)
        place = {name: paid[name] for name in ("pit", "round", "operator", "player")}
        assert f'/round?{urlencode(place)}&mark={paid["id"]}#marked"' in html.unescape(row)


def test_a_case_of_the_whole_pit_leads_to_its_page(site):
    assert 'href="/jackpot?pit=main">Case J-1' in site.get("/search?q=J-1", **STUDIO).text
    assert "Case J-1" not in site.get("/search?q=J-1", **ACME).text


@pytest.mark.parametrize("word", ["Showcase", "V-9", "Debit-1", "Mei", "far/east/b/o"])
def test_every_filter_applies_to_every_kind_of_match(site, word):
    fitting = {"status": "voided", "table": " T2 ", "pit": "main", "to": "2026-03-01"}
    assert len(found(site, q=word, **fitting)) == 1
    others = {"status": "closed", "table": "T1", "pit": "side", "operator": "x", "to": "2026-02-28"}
    for name, other in others.items():
        assert found(site, q=word, **fitting | {name: other}) == []


def test_an_adjusted_round_is_amended_however_it_is_found(site):
    for query in {"q": "r1"}, {"table": "T1"}, {}, {"status": "closed"}:
        amended = [each for each in found(site, **query) if "amended" in each]
        assert [each.split()[0] for each in amended] == ["r1"]
    rows = site.get("/api/v1/search?table=T1", **STUDIO).json["rows"]
    assert [(row["pit"], row["round"]) for row in rows if row["is_amended"]] == [("main", "r1")]
    assert "closed, amended" in run("find", "R1", "--ledger", site.ledger).out


def test_an_operator_finds_nothing_of_a_rival(tmp_path):
    game = rivals()
    game.round = ODD_ROUND
    game.adjust(100, "zz-bo", operator="zzrival")
    with serving(settled(tmp_path, game.events)) as site:
        words = "zzrival/zz-bo", "ZZ-BO", "zz-1", "zz-2", "zz-dealer", "zz-open-debit"
        for word in *THEIRS, *game.their_ids, *words:
            assert found(site, q=word), word
            assert found(site, ACME, q=word) == [], word
        assert "amended" in found(site, q=ODD_ROUND)[0]
        assert "amended" not in found(site, ACME, q=ODD_ROUND)[0]
        assert "found by hold" in found(site, q=game.their_ids[0])[0]


@pytest.mark.parametrize("events", [evening, lambda: rivals().events])
def test_each_row_agrees_with_its_rounds_view(events, tmp_path):
    ledger = settled(tmp_path, events())
    with Store.reading(ledger) as store:
        queries = [Query(operator=each) for each in ("acme", "zzrival")]
        rows = [row for row in Search(store).rows(queries) if not row.is_early]
    assert len(rows) >= 8
    with serving(ledger) as site:
        for row in rows:
            its = row.summary
            whose = urlencode({"operator": its.operator, "player": its.player})
            path = f"/api/v1/pits/{its.pit}/rounds/{quote(its.round, safe='')}?{whose}"
            (player,) = site.get(path, **STUDIO).json["players"]
            assert player["totals"] == {
                code: {name: getattr(each, name) for name in player["totals"][code]}
                | {"net": each.net - each.in_play}
                for code, each in row.amounts.items()
            }


def totals_in(site, **query):
    text = site.get(f"/player?{urlencode({'operator': 'acme', 'player': 'ann'} | query)}", **STUDIO)
    return text_of(re.search(r'<section id="totals">.*?</section>', text.text, re.DOTALL)[0])


def test_totals_cover_all_pages_and_agree_with_the_wallet(site, monkeypatch):
    monkeypatch.setattr(searches, "PAGE", 2)
    sums = Counter()
    for paid in site.wallet:
        if (paid["player"], paid["currency"]) == ("ann", "USD"):
            sums.update(staked=paid["staked"], paid=paid["amount"])
    staked, paid, net = (
        money(each, "USD", 2) for each in (*sums.values(), sums["paid"] - sums["staked"])
    )
    assert f"USD {staked} {paid} {net} USD 10.00 XYZ" in totals_in(site)
    assert "Rounds: 5." in totals_in(site)
    assert found(site, path="/player", operator="acme", player="ann")[0].endswith("in play")


def test_bounded_totals_say_what_they_cover(site, monkeypatch):
    monkeypatch.setattr(searches, "MOST_IN_TOTALS", 2)
    said = totals_in(site)
    since = re.search(r"only the newest 2 rounds that match, which opened from (.{19})", said)[1]
    figures = said.partition("Currency")[2]
    assert figures == totals_in(site, **{"from": since}).partition("Currency")[2]


def test_the_page_says_that_ids_are_still_being_indexed(tmp_path, monkeypatch):
    monkeypatch.setattr(instruction_ids, "STEP", 5)
    game = Game()
    game.play()
    ledger = settled(tmp_path, game.events)
    with serving(ledger) as site:
        for number in range(3):
            (paid,) = game.play(round=f"later-{number}").paid
        run("settle", game.write(tmp_path / "more.jsonl"), "--ledger", ledger)
        with monkeypatch.context() as stalled:
            stalled.setattr(instruction_ids.InstructionIds, "build_in_background", lambda _: None)
            text = site.get(f"/search?q={paid['id']}", **STUDIO).text
        assert "still indexing" in text
        assert "Nothing matches" not in text
        assert "later-2" in wait_for(lambda: found(site, q=paid["id"]), "the index")[0]


def test_one_edited_instruction_marks_one_row(tmp_path):
    ledger = settled(tmp_path, evening())
    edit(ledger, '"amount":1000', like=[f'"player":"{LONG}"', '"kind":"instruction"'])
    edit(ledger, '"amount":2500', like=['"kind":"instruction"'])
    with serving(ledger) as site:
        assert "damaged" not in found(site, q="far/east/b/o")[0]
        hers = found(site, path="/player", operator="acme", player="ann", pit="main")
        assert [each.split()[0] for each in hers if "damaged" in each] == ["r1"]
        assert "leave out what cannot be read" in totals_in(site)
        assert "Showcase" in found(site, q=LONG)[0]
        assert found(site, ACME, q=LONG) == []
        assert site.get("/api/v1/search?player=ann", **STUDIO).status == 503
    run("find", "ann", "--ledger", ledger, status=1)


def test_no_edited_entry_takes_a_list_down_or_shows_a_rival(tmp_path):
    ledger = settled(tmp_path, rivals().events)
    change = "UPDATE entries SET entry = ? WHERE seq = ?"
    with serving(ledger) as site, closing(sqlite3.connect(ledger, isolation_level=None)) as sql:
        for seq, entry in sql.execute("SELECT seq, CAST(entry AS TEXT) FROM entries").fetchall():
            sql.execute(change, (entry.replace('"engine"', '"engine" ', 1), seq))
            for path in "/search?q=ann", "/search?status=refused", "/player?player=cy":
                answer = site.get(path, **ACME)
                assert (answer.status, re.findall("zz-|zzrival", answer.text)) == (200, []), (
                    seq,
                    path,
                )
            sql.execute(change, (entry, seq))


@pytest.mark.parametrize("path", ["/search?q=ann", "/player?operator=acme&player=ann"])
@pytest.mark.parametrize(
    "mistake", ["status=lost", "from=soon", "to=2026-13-01", "zone=Macau", "pit=none", "skip=-1"]
)
def test_a_mistake_keeps_the_form_and_runs_no_search(site, path, mistake):
    answer = site.get(f"{path}&table=T1&{mistake}", **STUDIO)
    assert answer.status == 400
    assert 'role="alert"' in answer.text
    assert 'value="T1"' in answer.text
    assert rows_in(answer.text) == []


def test_the_form_drops_nothing(site, page, monkeypatch):
    monkeypatch.setattr(searches, "PAGE", 1)
    page.set_extra_http_headers(STUDIO)
    typed = {"q": "ann", "pit": "main", "operator": "acme", "table": "T1", "status": "closed"}
    typed |= {"from": "2026-03-01", "to": "2026-03-02T09:30", "zone": "Asia/Macau"}
    page.goto(f"{site.url}/search?{urlencode(typed | {'pit': 'none'})}")
    assert page.locator("form").count() == 1
    for step in (
        "a.button:text-is('main')",
        "form button",
        "[rel=next]",
        "a[lang=zh]",
        "form button",
    ):
        with page.expect_navigation():
            page.click(step)
        assert {name: page.input_value(f"[name={name}]") for name in typed} == typed
        assert page.locator("tbody tr:not(:has(.note))").count() == 1


@pytest.mark.parametrize(
    "path",
    [
        "/search",
        "/search?q=showcase&operator=acme",
        f"/search?q={LONG.upper()}",
        "/search?q=ann&from=soon&pit=none",
        "/player?operator=acme&player=ann",
    ],
)
def test_the_pages_can_be_read_everywhere(site, page, axe, path):
    page.set_extra_http_headers(STUDIO)
    data = "ann main side acme Showcase Mei live late too-soon Newcomer pad studio none soon"
    check_everywhere(page, site.url + path, axe, [data, LONG])


def test_a_malformed_record_is_found_and_explained_in_chinese(tmp_path, page, axe):
    game = Game()
    game.ante(round="never-opened")
    lines = exported(settled(tmp_path, game.events))
    bet = json.dumps({"operator": "acme", "player": "ann", "round": "<b>"})
    entry = {"v": 1, "pit": "main", "seq": len(lines) + 1, "kind": "event", "engine": 1}
    entry |= {"round": None, "rules": 2, "type": None, "id": None, "verdict": "refused"}
    entry |= {"code": "malformed", "caused": 0, "reason": "v: is missing", "text": bet}
    entry |= {"partition": 0, "offset": 9, "arrived_ms": 0}
    lines.append(sealed(entry, bytes.fromhex(json.loads(lines[0])["secret"])))
    with serving(copied(tmp_path, lines)) as site:
        assert found(site, ACME, q="ACME/Ann")[1].startswith("<b> main unreadable acme/ann")
        for who in STUDIO, ACME:
            assert "never opened" in found(site, who, q="Never-Opened")[0]
        page.set_extra_http_headers(STUDIO)
        check_everywhere(page, f"{site.url}/search?q=ann", axe, ["ann main acme studio"])


def test_a_case_that_resolved_a_hold_is_found_without_the_holds_id(tmp_path):
    game, hold = held_win()
    game.resolve(hold, "release", id=f"case:H-1/{hold['id']}")
    with serving(settled(tmp_path, game.events)) as site:
        for word in "h-1", f"H-1/{hold['id']}":
            assert "released" in found(site, q=word)[0]


def test_damage_to_the_latest_close_or_an_open_round_leaves_the_other_rows(tmp_path):
    ledger = settled(tmp_path, evening())
    edit(ledger, '"players":1', like=['"kind":"revision"'])
    edit(ledger, "Newcomer", like=[])
    with serving(ledger) as site:
        hers = found(site, q="acme/ann", pit="main")
        assert [each.split()[0] for each in hers if "damaged" in each] == ["live", "ann"]
        assert any("USD 188.00" in each for each in hers)
        assert "damaged" in found(site, q="acme/Newcomer")[0]
        overview = site.get("/", **STUDIO).text.partition('id="open-rounds"')[2]
        assert [text_of(each).split()[0] for each in rows_in(overview)] == ["live"]


@pytest.mark.parametrize(
    ("word", "marked"), [("debit-1", "Debit-1"), ("c-1", "C-1"), ("v-9", "V-9")]
)
def test_a_match_leads_to_its_mark_on_the_rounds_page(site, page, word, marked):
    page.set_extra_http_headers(STUDIO)
    page.goto(f"{site.url}/search?q={word}")
    page.click(".listing a[href^='/round']")
    assert marked in page.inner_text("#marked")


def test_a_words_only_meaning_is_said_once_and_several_under_each_row(site):
    only, several = (site.get(f"/search?q={word}", **STUDIO).text for word in ("t1", "ann"))
    assert len(rows_in(only)) > 1
    assert text_of(only).count("found by") == 1
    assert "Every row below: found by table, spelt T1" in text_of(only)
    assert "Every row" not in several
    assert all("found by" in row for row in rows_in(several))


def test_a_short_name_stays_on_one_line_beside_a_wide_status(page, tmp_path):
    game, whose = Game(), {"operator": "cedar", "player": "p1-25-west"}
    game.open()
    game.ante(**whose)
    game.bet("progressive", 100, **whose)
    game.close_betting()
    game.deal(1, "Ah Ad")
    game.bet("flop", 2000, **whose)
    game.deal_board("As Kd Ks 2c 7h")
    game.deal("dealer", "Qc 3d")
    game.close()
    game.adjust(5, **whose)
    page.set_extra_http_headers(STUDIO)
    page.set_viewport_size({"width": 1100, "height": 800})
    with serving(settled(tmp_path, game.events)) as site:
        page.goto(f"{site.url}/search?q=p1-25-west&zone=UTC")
        name, round_id = (
            page.get_by_role("link", name=each).bounding_box() for each in ("cedar/", "r1")
        )
    assert name["height"] == round_id["height"]
