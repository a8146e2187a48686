"""The console while volumes are sealed, are away, or are damaged."""

import html
import os
import re
import shlex
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec import structs

from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.store.letting_go import Handover, let_go
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.documents import Manifest, opened, signed
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_replay.wording import Words
from roundproof_services.console import responder
from roundproof_services.console.opening import patience, place
from tests.services.console.rivals import ACME, STUDIO, rivals, serving
from tests.services.console.shelves import Signed, answer_of
from tests.support.cases import settled
from tests.support.commands import run, wait_for
from tests.support.controls import key_file
from tests.support.pages import check_everywhere
from tests.support.play import Game
from tests.support.volumes import Keyed

API = "/api/v1/pits/main"
INSTRUCTIONS = f"{API}/operators/acme/instructions"


class Growing(Signed):
    def __init__(self, folder, rounds=12):
        self.game, self.played = Game(), 0
        super().__init__(folder, self._events(rounds), entries=50)

    def _events(self, rounds):
        before = len(self.game.events) if self.played else 0
        for self.played in range(self.played + 1, self.played + rounds + 1):  # noqa: B020
            self.game.play("8h Td", round=f"r{self.played}", progressive=100)
        return self.game.events[before:]

    def play(self, rounds, *copies):
        events = self._events(rounds)
        for ledger in self.ledger, *copies:
            assert settled(ledger.parent, events) == ledger
            run("checkpoint", "--ledger", ledger, "--pit", "main", "--key", self.key, "--store")

    def thin_copy(self):
        (folder := self.folder / "thin").mkdir()
        return self.thin(0).rename(folder / self.ledger.name)

    def let_go(self, ledger):
        volumes = Volumes.at(self.location)
        older = PitVolumes(volumes, "main", volumes.latest("main").bookmark)
        with Store.writing(ledger) as store:
            deque(let_go(store, Handover.of(older)), maxlen=0)
            store.commit()


@pytest.fixture
def night(tmp_path):
    return Growing(tmp_path)


def text_of(site, path, viewer=STUDIO, status=200):
    response = site.get(path, **viewer)
    assert response.status == status, response.text
    return html.unescape(response.text)


def test_pages_stay_right_while_an_archive_lets_go(night):
    thin = night.thin_copy()
    with serving(night.ledger, night.verifier) as whole, serving(thin, night.verifier) as site:

        def assert_alike():
            ids = [each["id"] for each in whole.get(INSTRUCTIONS, **STUDIO).json["instructions"]]
            searches = [f"/search?q={each}" for each in ids[::-3]]
            for path in "/", "/jackpot?pit=main", INSTRUCTIONS, *searches:
                assert answer_of(site, path, STUDIO) == answer_of(whole, path, STUDIO), path

        for _ in range(2):
            night.play(3, thin)
            assert_alike()
            night.write_out()
            night.play(2, thin)
            night.let_go(thin)
            assert_alike()


def test_new_volumes_show_by_themselves_and_the_bar_says_how_far_they_go(night, monkeypatch):
    monkeypatch.setattr(place, "LOOK_SECONDS", 0.1)
    with serving(night.location) as site:
        for rounds in 0, 3:
            night.play(rounds) if rounds else None
            night.write_out()
            wait_for(lambda: f">r{night.played}<" in text_of(site, "/search"), "the new volume")
            last = night.game.events[-1]["at"][11:19]
            assert re.search(f"Play after [^(]*{last}", text_of(site, "/banner", ACME))
        settled(night.folder, Game("new").events)
        night.write_out()
        wait_for(lambda: '"new"' in text_of(site, "/api/v1/pits"), "the new pit")
        night.play(9)
        night.write_out()
        wait_for(lambda: f">r{night.played}<" in text_of(site, "/search"), "three volumes")
        (manifest := night.files(".json", "main")[-1]).unlink()
        wait_for(lambda: str(manifest) in text_of(site, "/"), "the loss of the latest")
        assert site.get("/api/v1/pits/new", **STUDIO).status == 200


def test_an_open_page_asks_the_store_for_nothing(tmp_path, store, monkeypatch):
    monkeypatch.setattr(place, "LOOK_SECONDS", 600)
    monkeypatch.setattr(responder, "FIRST_SECONDS", 600)
    monkeypatch.setattr("roundproof_ledger.volumes.volumes.CACHED_PARTS", 4)
    games = [Game(f"pit-{number}") for number in range(12)]
    for game in games:
        game.play("8h Td", progressive=100)
    night = Signed(tmp_path, [event for game in games for event in game.events])
    for ledger in night.location, night.thin(0):
        with serving(ledger) as site:
            pages = "/", "/holds", "/jackpot?pit=pit-3", "/alarms", "/banner"
            before = [text_of(site, page) for page in pages]
            store.forget()
            assert [text_of(site, page) for page in pages] == before
            assert store.requests == []


@pytest.mark.parametrize("trouble", ["away", "hung"])
def test_without_its_store_an_archive_shows_what_it_holds(night, store, monkeypatch, trouble):
    thin = night.thin_copy()
    night.play(2, thin)
    with serving(thin, night.verifier) as site, ThreadPoolExecutor(8) as crowd:
        asked = {"operator": "acme", "player": "ann"}
        store.is_away = trouble == "away"
        if trouble == "hung":
            store.answering.clear()
            monkeypatch.setattr(patience, "ANSWER_SECONDS", 600)
            monkeypatch.setattr(patience, "BRIEF_SECONDS", 0.05)
            waiting = [crowd.submit(site.get, f"{API}/rounds/r{n}", **STUDIO) for n in range(1, 9)]
            wait_for(lambda: store.requests, "a fetch")
        recent = text_of(site, "/round?round=r14")
        assert Words()("problem.terms_unproved") in recent
        assert 'class="verdict verified' in recent
        assert site.post(f"{API}/rounds/r14/links", asked, **STUDIO).status == 200
        assert site.get(f"{INSTRUCTIONS}?from_seq=13", **STUDIO).json["next_seq"] == 15
        if trouble == "hung":
            assert not any(each.done() for each in waiting)
            monkeypatch.setattr(patience, "ANSWER_SECONDS", 0.05)
        for language in "en", "zh":
            say = Words(language)
            for viewer in STUDIO, ACME:
                for path, status, phrase in (
                    ("/round?round=r1", 503, "store_away"),
                    ("/search?q=r1", 503, "store_away"),
                    ("/search?q=r14", 200, "only_recent"),
                    ("/player?operator=acme&player=ann", 503, "store_away"),
                    ("/?", 200, "store_away"),
                    ("/jackpot?pit=main&range=day", 200, "store_away"),
                ):
                    text = text_of(site, f"{path}&lang={language}", viewer, status)
                    assert say(f"problem.{phrase}") in text
                    assert str(night.location) not in text
                    assert say("status.damaged") not in text
        for path in f"{API}/rounds/r1", INSTRUCTIONS, "/api/v1/search", f"{API}/rounds/r1/evidence":
            assert site.get(path, **ACME).json["error"] == "unavailable"
        store.is_away = False
        monkeypatch.setattr(patience, "ANSWER_SECONDS", 600)
        store.answering.set()
        assert 'class="verdict verified' in text_of(site, "/round?round=r1")


def test_a_live_page_does_not_wait_for_a_slow_store(night, store, monkeypatch):
    monkeypatch.setattr(responder, "FIRST_SECONDS", 0.05)
    with serving(night.thin(0)) as site:
        store.answering.clear()
        response = site.get("/", **STUDIO)
        assert Words()("problem.still_fetching") in html.unescape(response.text)
        assert "ETag" not in response.headers
        store.answering.set()
        wait_for(lambda: "ETag" in site.get("/", **STUDIO).headers, "the whole page")


def test_a_location_that_is_away_says_so(night, store, monkeypatch):
    monkeypatch.setattr(place, "LOOK_SECONDS", 0.1)
    with serving(night.location) as site:
        for store.is_away in True, False:
            wait_for(
                lambda: (Words()("live.store_away") in text_of(site, "/holds")) == store.is_away,
                "the bar",
            )
            assert site.get(API, **STUDIO).status == 200


@pytest.mark.parametrize("form", ["location", "thin"])
@pytest.mark.parametrize("fault", ["missing", "edited"])
def test_a_bad_volume_is_local_and_only_the_studio_learns_its_name(tmp_path, form, fault):
    night = Growing(tmp_path, rounds=24)
    ledger = night.location if form == "location" else night.thin(0)
    file = night.files(".zst")[1]
    sound = file.read_bytes()
    file.unlink() if fault == "missing" else file.write_bytes(sound[:40] + b"?" + sound[41:])
    with serving(ledger, night.verifier) as site:
        for path in "/round?round=r5", "/search?", "/jackpot?pit=main":
            for language in "en", "zh":
                assert str(file) in site.get(f"{path}&lang={language}", **STUDIO).text, path
        assert 'class="verdict verified' in text_of(site, "/round?round=r24")
        assert ">r24<" in text_of(site, "/search", ACME)
        assert site.get(f"{API}/rounds/r5", **STUDIO).json["error"] == "not_verified"
        assert site.get(f"{API}/rounds/r5", **ACME).json["error"] == "unavailable"
        pages = "/", "/search", "/round?round=r5", "/evidence?round=r5&player=ann", INSTRUCTIONS
        more = "/player?player=ann", "/jackpot?pit=main", "/api/v1/search", "/reports?name=games"
        for path in *pages, *more:
            assert night.folder.name not in site.get(path, **ACME).text, path
        file.write_bytes(sound)
        assert 'class="verdict verified' in text_of(site, "/round?round=r5")


def test_a_location_of_another_key_never_verifies(night):
    other = Keyed(night.folder, "other")
    replay = "replay", "r1", "--ledger", night.location, "--json", "--trust"
    assert run(*replay, other.verifier, status=None).json["verdict"] != "verified"
    # Nor does its manifest pass by carrying a checkpoint that is trusted.
    file, forger = night.files(".json")[-1], Signer.load(other.key)
    manifest = opened(file.read_bytes(), Manifest, "")
    file.write_bytes(signed(structs.replace(manifest, signer=str(forger.verifier)), forger))
    assert "not a key that --trust gives" in run(*replay, night.verifier, status=3).out
    with serving(night.location, night.verifier) as site:
        assert site.get(f"{API}/rounds/r1", **STUDIO).json["error"] == "not_verified"


def test_the_bar_and_a_bad_volume_are_fit_for_every_screen(night, serve, page, axe):
    night.files(".zst")[1].unlink()
    console = serve("console", "--ledger", night.location)
    wait_for(lambda: "volume file" in console.get("/alarms").text, "the alarm")
    for path in "/", "/alarms":
        check_everywhere(
            page,
            console.url + path,
            axe,
            data=(
                str(night.files(".zst")[0].parent),
                "jsonl.zst",
                "main",
                "acme/ann",
                "audit.example",
            ),
        )


def test_the_commands_of_a_hold_work_from_a_location(tmp_path, monkeypatch):
    night = Signed(tmp_path, rivals().events, entries=10)
    with serving(night.location) as site:
        first, second = re.findall("<pre><code>(.*?)</code>", text_of(site, "/holds"))[:2]
    monkeypatch.chdir(tmp_path)
    for name, value in {"REASON": "seen", "APPROVER": "lee", "LEDGER": night.ledger}.items():
        monkeypatch.setenv(name, str(value))
    for command, officer in (first, "kim"), (second, "lee"):
        monkeypatch.setenv("KEY", str(key_file(tmp_path, officer)))
        run(*shlex.split(os.path.expandvars(command))[1:], "--yes")
    holds = run("holds", "list", "--all", "--json", "--ledger", night.ledger).lines
    assert [each["status"] for each in holds if each["hold"] in first] == ["released"]
