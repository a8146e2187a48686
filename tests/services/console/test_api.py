"""The JSON API. The client checks each answer against the OpenAPI document."""

import json
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from jsonschema import Draft202012Validator

from roundproof_ledger.files.exports import read_export
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.search.queries import instructions_of
from roundproof_ledger.store.store import Store
from roundproof_services.console.visible import replays
from tests.services.console.client import OPENAPI
from tests.services.console.rivals import ACME, ODD_ROUND, STUDIO, archived, serving
from tests.support.cases import settled, simulated
from tests.support.commands import run, wait_for
from tests.support.forgery import as_export, execute, exported, resealed, sealed
from tests.support.play import Game

PIT = "/api/v1/pits/main"


def copied(folder, lines):
    with Store.writing(folder / "copy") as store:
        for entry, data in read_export(as_export(folder, lines)):
            copy_entry(store, entry, data)
        store.commit()
    return folder / "copy"


def test_the_document_is_the_published_one_and_has_every_route(pit_of_rivals):
    assert pit_of_rivals.get("/api/v1/openapi.json", **ACME).json == OPENAPI, "Run `make schemas`."
    served = {
        (each.resource.canonical, each.method.lower()) for each in pit_of_rivals.app.router.routes()
    }
    assert {each for each in served if each[0].startswith("/api") and each[1] != "head"} == {
        (path, method) for path, methods in OPENAPI["paths"].items() for method in methods
    }
    for schema in OPENAPI["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)


def test_a_pit_and_a_round_are_the_views_that_replay_gives(pit_of_rivals):
    site, size = pit_of_rivals, len(exported(pit_of_rivals.signed.ledger))
    assert site.get("/api/v1/pits", **STUDIO).json == {"pits": [{"pit": "main", "as_of": size}]}
    pit = site.get(PIT, **STUDIO).json
    assert (pit["as_of"], pit["open_rounds"]) == (size, ["zz-open", "ours-open"])
    for round_id in "shared", "voided", "ours-open", "zz-unopened", ODD_ROUND:
        replayed = json.loads(run("replay", round_id, *site.signed.source, "--json").out)
        view = site.get(f"{PIT}/rounds/{quote(round_id, safe='')}", **STUDIO).json
        assert (view, view["as_of"]) == (replayed["view"], size)
    one = site.get(f"{PIT}/rounds/shared?operator=acme&player=cy", **STUDIO).json
    assert [each["player"] for each in one["players"]] == ["cy"]


def test_evidence_verifies(pit_of_rivals, tmp_path):
    for query, who in ("", STUDIO), ("?player=ann", ACME):
        answer = pit_of_rivals.get(f"{PIT}/rounds/shared/evidence{query}", **who)
        (tmp_path / "evidence.json").write_text(answer.text, "utf-8")
        pit_of_rivals.signed.verify(tmp_path / "evidence.json")


@pytest.mark.parametrize(
    ("path", "sent", "status", "error"),
    [
        (PIT, {"Authorization": "Bearer wrong"}, 401, "unauthorized"),
        (PIT, {"Authorization": "Bearer \xff"}, 401, "unauthorized"),
        (PIT, {"Host": "rebound.example"}, 421, "unknown_host"),
        (PIT, {"method": "DELETE"}, 405, "method_not_allowed"),
        ("/api/v2/pits", {}, 404, "not_found"),
        ("/api/v1/pits/none/ticker", {}, 404, "not_found"),
        ("/api/v1/search?pit=none", {}, 404, "not_found"),
        (f"{PIT}/rounds/%ff%00", {}, 404, "not_found"),
        (f"{PIT}/rounds/shared?player=nobody", {}, 404, "not_found"),
        (f"{PIT}/rounds/shared/evidence?player=nobody", {}, 404, "not_found"),
        (f"{PIT}/rounds/shared/evidence", {}, 403, "forbidden"),
        (f"{PIT}/operators/nobody/instructions", {}, 403, "forbidden"),
        (f"{PIT}/operators/acme/instructions?limit=1001", {}, 400, "bad_request"),
        (f"{PIT}/operators/acme/instructions?from_seq=0", {}, 400, "bad_request"),
        *(
            (f"/api/v1/search?{query}", {}, 400, "bad_request")
            for query in (
                "limit=201",
                "cursor=x",
                "plyer=a",
                "player=a&player=b",
                "from=x",
                "zone=x",
            )
        ),
        (f"{PIT}/rounds/shared/links", {"method": "POST", "body": "{"}, 400, "bad_request"),
        (f"{PIT}/rounds/shared/links", {"method": "POST", "body": " " * 9000}, 413, "too_large"),
    ],
)
def test_errors_are_json(pit_of_rivals, path, sent, status, error):
    answer = pit_of_rivals.get(path, **ACME | sent)
    assert (answer.status, answer.json["error"]) == (status, error)


def test_pages_hold_every_row_and_instruction_once_as_the_ledger_grows(tmp_path):
    events = simulated(3, players=120)
    ledger = settled(tmp_path, events[: len(events) // 2])
    with serving(ledger) as site:
        pit = site.get("/api/v1/pits", **ACME).json["pits"][0]["pit"]
        paid, start = [], 1
        for part in events[:1], events:
            settled(tmp_path, part)
            path = f"/api/v1/pits/{pit}/operators/acme/instructions?limit=17&from_seq="
            while (page := site.get(f"{path}{start}", **STUDIO).json)["instructions"]:
                paid, start = paid + page["instructions"], page["next_seq"]
        wallet = run("export", "wallet", "--ledger", ledger).lines
        assert paid == [each for each in wallet if (each["operator"], each["pit"]) == ("acme", pit)]
        assert page["last_seq"] == len(paid) > 17

        rows, cursor = [], ""
        while cursor is not None:
            page = site.get(f"/api/v1/search?limit=7{cursor and '&cursor=' + cursor}", **ACME).json
            rows, cursor = rows + page["rows"], page["next"]
        expected = {
            (each["round"], each["player"]) for each in wallet if each["operator"] == "acme"
        }
        assert sorted((row["round"], row["player"]) for row in rows) == sorted(expected)


def test_instructions_are_in_their_own_order_though_an_old_round_is_amended(pit_of_rivals):
    wallet = run("export", "wallet", *pit_of_rivals.signed.source).lines
    page = pit_of_rivals.get(f"{PIT}/operators/zzrival/instructions?from_seq=2", **STUDIO).json
    assert page["instructions"] == [each for each in wallet if each["operator"] == "zzrival"][1:]


def test_an_index_that_skips_an_instruction_is_not_believed(tmp_path):
    game = Game()
    for round_id in "r1", "r2":
        game.play(round=round_id)
    ledger = settled(tmp_path, game.events)
    first = "SELECT min(seq) FROM lookups WHERE field = 'operator'"
    execute(ledger, f"DELETE FROM lookups WHERE field = 'operator' AND seq = ({first})")
    with serving(ledger) as site:
        assert site.get(f"{PIT}/operators/acme/instructions?limit=1", **STUDIO).status == 503


def test_a_round_that_fails_its_replay_has_no_view_and_no_link(tmp_path):
    game = Game()
    game.play()
    forged = resealed(exported(settled(tmp_path, game.events)), b'"amount":5000', b'"amount":9000')
    with serving(copied(tmp_path, forged)) as site:
        found = site.get(f"{PIT}/rounds/r1", **STUDIO)
        assert (found.status, found.json["verdict"]) == (409, "mismatch")
        assert found.json["findings"][0]["recorded"] == 9000
        limited = site.post(f"{PIT}/rounds/r1/links", {"player": "ann"}, **ACME)
        assert (limited.json["error"], "9000" in limited.text) == ("not_verified", False)


def test_a_round_newer_than_the_checkpoint_has_a_view_and_no_evidence_yet(tmp_path):
    game = Game()
    game.play()
    signed = archived(tmp_path, game.events)
    game.play(round="r2")
    settled(tmp_path, game.events)
    with serving(signed.ledger, signed.verifier) as site:
        assert site.get(f"{PIT}/rounds/r2", **ACME).json["status"] == "closed"
        assert (
            site.get(f"{PIT}/rounds/r2/evidence?player=ann", **ACME).json["error"] == "not_signed"
        )
        signed.ledger.rename(tmp_path / "moved")
        gone = site.get(PIT, **ACME)
        assert (gone.status, str(tmp_path) in gone.text) == (503, False)


def test_a_malformed_bet_that_names_the_operator_is_no_instruction(tmp_path):
    game = Game()
    game.ante(round="never-opened")
    lines = exported(settled(tmp_path, game.events))
    bet = json.dumps({"operator": "acme", "player": "ann", "at": "2026-01-01T00:00:00Z"})
    entry = {"v": 1, "pit": "main", "seq": len(lines) + 1, "kind": "event", "engine": 1}
    entry |= {"round": None, "rules": 2, "type": None, "id": None, "verdict": "refused"}
    entry |= {"code": "malformed", "caused": 0, "reason": "v: is missing", "text": bet}
    entry |= {"partition": 0, "offset": 9, "arrived_ms": 0}
    lines.append(sealed(entry, bytes.fromhex(json.loads(lines[0])["secret"])))
    ledger = copied(tmp_path, lines)
    with Store.reading(ledger) as store:
        assert list(instructions_of(store, "main", "acme")) == [len(lines) - 1]
    with serving(ledger) as site:
        rows = site.get("/api/v1/search?status=refused", **ACME).json["rows"]
        assert [row["status"] for row in rows] == ["unopened", "malformed"]


def test_a_report_whose_process_was_killed_is_made_on_the_next_try(tmp_path):
    with serving(settled(tmp_path, Game().events)) as site:
        others = set(multiprocessing.active_children())
        assert site.get("/reports?name=revenue", **STUDIO).status == 200
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
            process.join()
        assert [site.get("/reports?name=revenue", **STUDIO).status for _ in range(2)] == [503, 200]


def test_a_request_for_a_link_is_refused_if_part_of_it_would_be_ignored(pit_of_rivals):
    links, asked = f"{PIT}/rounds/shared/links", {"player": "ann"}
    assert (
        "expires_in" in pit_of_rivals.post(f"{links}?expires_in=5", asked, **ACME).json["message"]
    )
    assert pit_of_rivals.post(links, asked, Content_Encoding="gzip", **ACME).status == 400


def test_a_crowd_at_large_rounds_shares_their_replays_and_holds_up_nobody(tmp_path, monkeypatch):
    game = Game(shared_seats=True)
    game.play(round="small")
    for round_id in "big-0", "big-1":
        game.open(round_id)
        for number in range(20):
            game.ante(f"p{number}")
        game.void()
    replayed, may_finish, replay_in = [], threading.Event(), replays.replay_in

    def slowly(store, head, round_id, trust):
        if round_id != "small":
            replayed.append(round_id)
            assert may_finish.wait(20)
        return replay_in(store, head, round_id, trust)

    monkeypatch.setattr(replays, "LARGE_ROUND", 30)
    monkeypatch.setattr(replays, "replay_in", slowly)
    with serving(settled(tmp_path, game.events)) as site, ThreadPoolExecutor(8) as players:
        paths = [f"{PIT}/rounds/big-{number % 2}?player=p{number}" for number in range(8)]
        crowd = [players.submit(site.get, path, **ACME) for path in paths]
        wait_for(lambda: replayed, "a replay to begin")
        assert site.get(f"{PIT}/rounds/small", **ACME).status == 200
        may_finish.set()
        assert [each.result().status for each in crowd] == [200] * 8
    assert sorted(replayed) == ["big-0", "big-1"]
