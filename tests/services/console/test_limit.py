"""The limit per operator, on every route that the application has."""

import ast
import json
import re
from itertools import product
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest

from roundproof_analysis.reports import NAMES
from roundproof_services import console
from tests.services.console.rivals import (
    ACME,
    OURS,
    REASON,
    RIVAL,
    STUDIO,
    THEIR_CARDS,
    THEIRS,
    archived,
    rivals,
    serving,
)
from tests.support.controls import Controlled, key
from tests.support.forgery import execute
from tests.support.play import Game

SAME_FOR_ALL = {"/style.css", "/console.js", "/api/v1/openapi.json", "/api/v1/pits"}
SAME_FOR_ALL |= {"/api/v1/pits/{pit}/ticker", "/banner"}
QUERIES = [
    {},
    {"lang": "zh"},
    {"operator": "zzrival"},
    {"operator": "zzrival", "player": "zz-bo"},
    {"operator": "acme", "player": "ann"},
    *({name: word} for name in ("q", "player") for word in ("ann", "zz-bo")),
    *({"q": word} for word in ("zz-late-debit", *THEIRS, *OURS)),
    *({"status": each} for each in ("open", "closed", "voided", "amended", "refused", "held")),
    {"debit": "zz-open-debit"},
    {"dealer": "zz-dealer"},
    {"prize": "p1"},
    {"table": "T1"},
]
REPORTS = [{"name": name, "csv": csv, "from": "2026-03-01"} for name in NAMES for csv in ("", "1")]


def routes_of(site):
    found = {(each.method, each.resource.canonical) for each in site.app.router.routes()}
    return sorted(each for each in found if each[0] != "HEAD")


def requests_to(site, method, route):
    """Each with the words that it gives away itself, which an answer may repeat."""
    takes_round = "{round}" in route or route in ("/round", "/evidence")
    queries = (
        [{"operator": "zzrival", "name": "revenue"}, *REPORTS] if route == "/reports" else QUERIES
    )
    for round_id, query in product([*OURS, *THEIRS] if takes_round else OURS[:1], queries):
        ids = {"pit": "main", "round": round_id, "operator": query.get("operator", "acme")}
        said = [*query.values(), round_id]
        if "{token}" in route:
            yield f"{link_to(site, 'shared')}{route.partition('}')[2]}?{urlencode(query)}", None, []
            continue
        path = route.format_map({name: quote(value, safe="") for name, value in ids.items()})
        if method == "POST":
            yield path, json.dumps(query), said
        elif route.startswith("/api/"):
            yield f"{path}?{urlencode({} if '{operator}' in route else query)}", None, said
        else:
            yield f"{path}?{urlencode({'pit': 'main', 'round': round_id} | query)}", None, said


def link_to(site, round_id):
    made = site.post(f"/api/v1/pits/main/rounds/{round_id}/links", {"player": "ann"}, **ACME)
    return made.json["url"].removeprefix(site.url)


def marks_in(site, answer, said=()):
    text = answer.text
    if text.startswith('{\n "format"'):  # Evidence has the round's reasons and cards, as signed.
        entries = " ".join(each["text"] for each in json.loads(text)["entries"])
        return re.findall("zz.{9}", entries.replace(REASON, ""))
    text = re.sub(r"gAAAAA[\w-]+|Africa/Brazzaville", "", text)
    if answer.status != 200:
        for word in filter(lambda word: word.startswith("zz"), said):
            text = text.replace(word, "")
    elif answer.headers.get_content_type() == "text/html":  # Its forms and links keep the query.
        for word in filter(lambda word: word.startswith("zz"), said):
            text = re.sub(
                f'(value="|Player acme/|(q|round|player|operator|debit|dealer)=){word}(?=["&#< ])',
                "",
                text,
            )
    marks = ["zz", *site.game.their_ids, *THEIR_CARDS, '"Kd"', "<b>K</b>"]
    return [text[max(0, at - 60) : at + 60] for mark in marks if (at := text.find(mark)) >= 0]


@pytest.mark.slow
def test_no_route_shows_an_operator_anything_of_its_rival(pit_of_rivals):
    site = pit_of_rivals
    for method, route in routes_of(site):
        asks = list(requests_to(site, method, route))
        answers = [site.get(path, method, body, **ACME) for path, body, _ in asks]
        for (path, _, said), answer in zip(asks, answers, strict=True):
            assert answer.status in (200, 400, 403, 404), path
            assert marks_in(site, answer, said) == [], path
        if route.startswith("/alarms"):
            assert {each.status for each in answers} == {403}
            continue
        assert any(each.status == 200 for each in answers), f"{route} is not exercised."
        if route not in SAME_FOR_ALL and method == "GET" and "{token}" not in route:
            unlimited = ((site.get(path, **STUDIO), said) for path, _, said in asks)
            assert any(marks_in(site, *each) for each in unlimited), f"{route} has nothing to hide."


def test_a_rivals_round_reads_as_one_that_never_was(pit_of_rivals):
    site = pit_of_rivals
    paths = ["/round?round=%s", "/evidence?round=%s&player=ann", "/search?q=%s"]
    paths += ["/api/v1/pits/main/rounds/%s", "/api/v1/pits/main/rounds/%s/evidence"]
    for path, round_id in product(paths, THEIRS):
        theirs, none = (site.get(path % each, **ACME) for each in (round_id, "never-was"))
        assert (theirs.status, theirs.text.replace(round_id, "never-was")) == (
            none.status,
            none.text,
        )


def test_an_operator_still_sees_what_is_its_own(pit_of_rivals):
    site = pit_of_rivals
    view = site.get("/api/v1/pits/main/rounds/shared", **ACME).json
    assert [each["player"] for each in view["players"]] == ["ann", "cy"]
    assert [each["seat"] for each in view["cards"] if each["seat"]] == [1, 3]
    assert [(each["kind"], each["reason"]) for each in view["players"][0]["instructions"]] == [
        ("settlement", None),
        ("resettlement", None),
        ("adjustment", "goodwill for ann"),
    ]
    for path in "/round?round=shared", "/reports?name=amendments":
        assert "goodwill for ann" in site.get(path, **ACME).text
    assert site.get("/api/v1/pits/main", **ACME).json["open_rounds"] == ["ours-open"]
    assert "open rounds: 1." in site.get("/", **ACME).text
    assert "hold_from" in site.get("/reports?name=control-changes", **ACME).text


def test_the_cards_of_a_round_in_play_are_shown_to_no_operator(pit_of_rivals):
    api = "/api/v1/pits/main/rounds/ours-open"
    for path in api, f"{api}/evidence?player=ann", "/round?round=ours-open":
        assert pit_of_rivals.get(path, **ACME).status == 403
    assert "Qs" in pit_of_rivals.get(api, **STUDIO).text


def test_damage_to_a_rivals_entries_tells_nothing_of_them(tmp_path):
    ledger = archived(tmp_path, rivals().events).ledger
    execute(ledger, "UPDATE entries SET entry = replace(entry, 'zz-bo', 'zz-b0')")
    with serving(ledger) as site:
        ours = site.get("/api/v1/pits/main/rounds/shared", **ACME)
        assert (ours.status, ours.json.get("verdict")) in [(409, "tampered"), (503, None)]
        assert "Entry" not in ours.text
        assert "Entry" in site.get("/api/v1/pits/main/rounds/shared", **STUDIO).text
        assert site.get("/api/v1/pits/main/rounds/zz-closed", **ACME).status == 404


def test_only_the_limit_reads_the_file():
    """`alarms`, `opening` and `main` do too, and none of them answers a request."""
    root = Path(console.__file__).parent
    readers = re.compile(r"roundproof_ledger\.(store|sources|pit_state)|roundproof_replay\.rounds")
    for path in root.rglob("*.py"):
        if path.parent.name not in ("visible", "alarms", "opening") and path.name != "main.py":
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    assert not readers.search(ast.unparse(node)), path
                elif isinstance(node, ast.Attribute):
                    assert node.attr not in ("_store", "_served", "_replay", "_reader"), path


def test_a_mis_scan_and_a_refused_close_name_no_card_of_another_seat(tmp_path):
    game = Controlled(table_keys={"T1": [key("table-1")]})
    game.open()
    game.ante()
    for seat in 2, 3:
        game.ante(f"zz-{seat}", seat, **RIVAL)
    game.close_betting()
    for seat, cards in {1: "Ah Ad", 2: "Kh Kd", 3: "Kd 5s"}.items():
        game.deal(seat, cards)
    game.correct({3: "6s 5s", 1: "As Ad"})
    game.deal_board()
    stated = [each for each in game.deals() if each.get("seat") != 2]
    assert game.send("round_closed", deals=stated).said == "cards_differ"
    game.void()
    with serving(archived(tmp_path, game.events).ledger) as site:
        studio, acme = (site.get("/round?round=r1", **who).text for who in (STUDIO, ACME))
    for theirs in "Kd seen twice", "the round has Kh Kd", "6s 5s":
        assert theirs in studio
    assert not re.search("Kd|5s", acme)
    assert "As Ad" in acme


def test_a_rivals_damaged_round_stays_unknown_though_it_opened_with_ours(tmp_path):
    game = Game()
    for round_id, operator in ("ours", "acme"), ("theirs", "zzrival"):
        game.open(round_id, at="2026-03-01T20:00:00Z")
        game.ante(operator=operator)
        game.void(reason="dropped")
    ledger = archived(tmp_path, game.events).ledger
    execute(ledger, "UPDATE entries SET entry = replace(entry, 'zzrival', 'zzrivaL')")
    with serving(ledger) as site:
        assert site.get("/api/v1/pits/main/rounds/theirs", **ACME).status == 404
