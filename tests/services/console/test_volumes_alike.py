"""The console and the commands give from volumes exactly what they give from the whole file."""

import json
import re
from urllib.parse import quote, urlencode

import pytest

from roundproof_analysis.controls.holds import HoldView
from roundproof_analysis.reports import NAMES
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_services.console import responder
from roundproof_services.console.opening import patience
from roundproof_services.console.routes import ROUTES
from tests.services.console.rivals import ACME, STUDIO, rivals, serving
from tests.services.console.shelves import Signed, answer_of, crawl
from tests.support.cases import settled
from tests.support.commands import run, run_process
from tests.support.play import Game, rules
from tests.support.release_1 import unpacked
from tests.support.volumes import rough_night

STATUSES = "open", "closed", "voided", "amended", "refused", "held"


class Night(Signed):
    def __init__(self, folder, events, location=None, entries=100):
        super().__init__(folder, events, location, entries)
        self.forms = self.other_forms()
        self.paid = run("export", "wallet", "--ledger", self.ledger).lines
        self.rounds = run("find", "--json", "--ledger", self.ledger).lines
        self.some_rounds = self.rounds[:: len(self.rounds) // 3]
        self.some_rounds += {
            (each["status"], each["is_amended"]): each for each in self.rounds
        }.values()

    def words(self):
        kinds = {(each["kind"], bool(each.get("hold"))): each for each in self.paid[::-1]}
        for paid in [*kinds.values(), self.paid[-1]]:
            yield from (paid["id"], *(line["debit"] for line in paid["lines"][:1]))
        first = self.paid[0]
        yield from (first["player"].upper(), f"{first['operator']}/{first['player']}")
        yield from filter(None, (self.rounds[0][name] for name in ("round", "table", "dealer")))
        yield from ("zz-1", "SHARED", "zz-early-debit", "nothing-at-all")

    def filters(self):
        paid, middle = self.paid[len(self.paid) // 2], self.rounds[len(self.rounds) // 2]
        yield from ({}, *({"status": each} for each in STATUSES))
        yield from ({"prize": each} for each in ("p1", "p3", "aa"))
        yield from ({name: paid[name]} for name in ("operator", "player", "pit"))
        yield {"operator": paid["operator"], "status": "amended"}
        yield {"debit": self.paid[0]["lines"][0]["debit"]}
        yield {"table": middle["table"], "from": middle["opened"]}
        yield {"player": paid["player"], "to": middle["opened"]}

    def addresses(self):
        pits = sorted({each["pit"] for each in self.rounds})
        yield from ("/", "/banner", "/holds", "/alarms/alarm", "/alarms/rounds", "/api/v1/pits")
        yield from (f"/search?{urlencode({'q': word})}" for word in self.words())
        for each in self.filters():
            yield from (f"{path}?{urlencode(each)}" for path in ("/search", "/api/v1/search"))
        for each in self.some_rounds:
            path = f"/api/v1/pits/{each['pit']}/rounds/{quote(each['round'], safe='')}"
            yield from (path, f"{path}/evidence", f"/round?{urlencode({'round': each['round']})}")
        for pit, operator in sorted({(each["pit"], each["operator"]) for each in self.paid}):
            for start, count in (1, 1000), (2, 3), (40, 60), (5000, 1):
                query = f"from_seq={start}&limit={count}"
                yield f"/api/v1/pits/{pit}/operators/{operator}/instructions?{query}"
        for pit in pits:
            yield from (f"/api/v1/pits/{pit}", f"/api/v1/pits/{pit}/ticker")


@pytest.fixture(autouse=True)
def _time_stands_still(monkeypatch):
    monkeypatch.setattr(HoldView, "age_seconds", 0)
    monkeypatch.setattr(responder, "FIRST_SECONDS", 600)
    monkeypatch.setattr(patience, "BRIEF_SECONDS", 600)


@pytest.fixture(scope="module", params=["rough", "rivals"])
def night(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    if request.param == "rough":
        return Night(folder, rough_night(60))
    return Night(folder, rivals().events, entries=10)


def link_of(site, night):
    paid = next(each for each in night.paid if each["revision"])
    path = f"/api/v1/pits/{paid['pit']}/rounds/{paid['round']}/links"
    asked = {"operator": paid["operator"], "player": paid["player"]}
    link = site.post(path, asked, **STUDIO).json["url"].removeprefix(site.url)
    page, evidence = (answer_of(site, each, {}) for each in (link, f"{link}/evidence"))
    return page[0], page[1].replace(link.removeprefix("/r/"), ""), evidence


def assert_alike(night, forms, most_alike):
    reports = [f"/reports?name={name}&csv=1" for name in NAMES]
    viewers = STUDIO, ACME
    with serving(night.ledger, night.verifier) as site:
        whole = [crawl(site, [*night.addresses(), *reports], each, most_alike) for each in viewers]
        link = link_of(site, night)
    for name, form in forms.items():
        with serving(form, night.verifier) as site:
            for viewer, answers in list(zip(viewers, whole, strict=True))[: 1 + (name != "bare")]:
                for path, answer in answers.items():
                    status, text = answer_of(site, path, viewer)
                    assert (status, *text.split("<")) == (answer[0], *answer[1].split("<")), (
                        name,
                        path,
                    )
            assert link_of(site, night) == link
    return whole[0]


def test_every_page(night):
    answers = assert_alike(night, night.forms, most_alike=1)
    for route in ROUTES.keys() - {"/r/{token}", "/r/{token}/evidence"}:
        pattern = re.sub(r"{\w+}", "[^/]+", route) + r"(\?.*)?"
        assert "links" in route or any(re.fullmatch(pattern, path) for path in answers), route
    assert not [path for path, (status, _) in answers.items() if status >= 500]


def outputs(night, place):
    (other := night.folder / "rules.json").write_text(json.dumps(rules()))
    out = night.folder / "out"
    commands = [["jackpot"], ["jackpot", "--json"], ["find", "--csv", "--limit", 9]]
    commands += [["find", word, "--json"] for word in night.words()]
    for each in night.filters():
        commands.append(["find", "--json", *(f"--{name}={it}" for name, it in each.items())])
    for each in night.some_rounds:
        commands += [
            ["replay", each["round"], "--trust", night.verifier, "--json"],
            ["replay", each["round"], "--pit", each["pit"], "--rules", other, "--html", out],
            ["evidence", each["round"], "--out", out],
        ]
    for command in [*commands, ["replay", "nothing-at-all"]]:
        out.unlink(missing_ok=True)
        ran = run(*command, "--ledger", place, status=None)
        yield command, ran, out.exists() and out.read_bytes()


def test_every_command(night):
    whole = list(outputs(night, night.ledger))
    assert sum(ran.status == 0 for _, ran, _ in whole) > len(whole) - 6
    for name, form in night.forms.items():
        for found, expected in zip(outputs(night, form), whole, strict=True):
            assert found == expected, name


def test_evidence_from_a_location_verifies_in_release_1(tmp_path):
    game, out = Game(), tmp_path / "evidence.json"
    for number in range(30):
        game.play("8h Td", round=f"r{number}")
    night = Signed(tmp_path, game.events[:100])
    (note := tmp_path / "old.note").write_bytes(
        run("checkpoint", "--ledger", night.ledger, "--pit", "main", "--key", night.key).raw
    )
    settled(tmp_path, game.events[100:])
    night.write_out()
    if not (release_1 := unpacked(tmp_path / "release-1")):
        pytest.skip("It needs the repository's history.")
    for older in [], ["--checkpoint", note]:
        run("evidence", "r1", "--ledger", night.location, "--out", out, *older)
        run_process("verify", out, "--trust", night.verifier, env=release_1, cwd=tmp_path)


def test_a_round_costs_a_few_small_reads_of_a_long_history(tmp_path, store):
    events = run("simulate", "--rounds", 700, "--pits", 1).raw.splitlines()
    night = Signed(tmp_path, events, entries=1700)
    runs = len(Volumes.at(night.location).latest("pit-1").manifest.runs)
    whole = sum(file.stat().st_size for file in night.files())
    for command in (
        ["replay", "s1-r100", "--trust", night.verifier],
        ["evidence", "s1-r100", "--out", tmp_path / "evidence.json"],
        ["find", "--debit", "s1-r100-d1"],
    ):
        store.forget()
        run(*command, "--ledger", night.location)
        assert len(store.requests) <= 14 + 4 * runs
        assert sum(name.endswith(".zst") for name in store.requests) <= 6
        assert store.fetched_bytes < whole / 15


def test_a_bucket(tmp_path, bucket):
    night = Night(tmp_path, rivals().events, bucket, entries=40)
    assert list(outputs(night, bucket)) == list(outputs(night, night.ledger))
    assert_alike(night, {name: night.forms[name] for name in ("thin", "location")}, most_alike=1)
    with serving(night.forms["location"]) as site:
        assert f"--ledger {bucket}<" in site.get("/holds", **STUDIO).text
