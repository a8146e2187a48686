"""First controls, roots, new pits and holds, on the real broker."""

import json

import pytest

from roundproof import Publisher, VerdictReader
from roundproof_client.connection.clients import partition_of
from tests.support.cases import CONTROLS_CASES, as_bytes, check_case, events_of, settled
from tests.support.commands import run, wait_for
from tests.support.controls import ORIGIN, Controlled, controls, key, key_file, reviewed, sign
from tests.support.play import APPROVAL, Game
from tests.support.real_parts import ROOT

ROOTED = "--root", key(ORIGIN)


def decided(site, events):
    where = site.cluster.kafka
    with (
        Publisher(where, prefix=site.cluster.prefix) as publisher,
        VerdictReader(where, prefix=site.cluster.prefix) as reader,
    ):
        return [reader.verdict_of(each) for each in publisher.publish_all(as_bytes(events))]


@pytest.mark.parametrize("case", CONTROLS_CASES)
def test_an_acceptance_case_gives_the_same_bytes_through_kafka(case, site):
    """Only a worker with no root starts a pit with rules. The root's signature is added here."""
    lines = events_of(case).read_bytes().splitlines()
    first = next(place for place, line in enumerate(lines) if b'"controls_published"' in line)
    if first:
        worker = site.start()
        site.publish(lines[:first])
        site.wait_until_settled()
        worker.stop()
    event = json.loads(lines[first])
    event["signatures"] += sign(event, ORIGIN)["signatures"]
    site.start("a", *ROOTED)
    site.publish(as_bytes([event, *lines[first + 1 :]]))
    site.judge()
    check_case(case, *site.source)
    run("audit", *site.source, *ROOTED)


def test_first_controls_need_a_root_and_a_pit_that_refuses_them_stays_with_engine_1(site):
    game = Controlled(at_once=False)

    def first(*by, **fields):
        return game.draft("controls_published", controls=controls(), by=by, **APPROVAL | fields)

    good = first("kim", "lee", ORIGIN)
    worker = site.start()
    refused = decided(site, [*game.events, good])[1:]
    worker.stop()
    worker = site.start("a", *ROOTED, "--root", key("another.example"))
    wrong = [
        first("kim", "lee"),
        first("kim", "lee", f"{ORIGIN}#own"),
        first("kim", "lee", "another.example"),
        first("kim", "lee", ORIGIN, origin="another.example"),
    ]
    refused += decided(site, wrong)
    assert all("--root" in each.reason for each in refused)
    lines = (ROOT / "tests/acceptance/controls/malformed.jsonl").read_bytes().splitlines()
    refused += decided(site, [first("kim", ORIGIN), game.draft("round_closed", by=["kim"]), *lines])
    assert {(each.pit, each.engine, each.code) for each in refused} == {("main", 1, "malformed")}
    assert len(worker.alarms("pit_without_controls")) == 1
    accepted, *later = decided(site, [good, *lines])
    assert (accepted.verdict, accepted.engine, accepted.controls) == ("accepted", 2, None)
    assert {(e.engine, e.controls, e.code) for e in later} == {(2, accepted.seq, "malformed")}
    assert run("audit", *site.source, *ROOTED, "--json").json["notices"] == []
    worker.stop()
    worker = site.start("a", *ROOTED)
    decided(site, [good])
    assert worker.alarms("pit_without_controls") == []


def test_a_worker_with_a_root_starts_a_pit_in_no_other_way(site):
    worker, game, home = site.start("a", *ROOTED), Game(), partition_of("main", 3)
    game.ante()
    unrooted = Controlled(publish=False, at_once=False)
    unrooted.control(["kim", "lee"])
    strays = decided(site, [*game.events, *unrooted.events, b'{"pit":"main"}'])
    strays.append(site.verdict_of(site.send(as_bytes(game.events)[1], (home + 1) % 3)))
    assert {(e.pit, e.engine, e.code) for e in strays} == {(f"stray:{home}", 2, "malformed")}
    assert site.verdict_of(site.send(b"no pit", home, key=None)).engine == 1
    assert wait_for(lambda: worker.alarms("new_pit_refused"), "the alarm")
    assert run("export", "wallet", *site.source).raw == b""
    started = Controlled(publish=False)
    started.publish()
    later = decided(site, [*started.events, game.events[1]])
    assert [(each.pit, each.code) for each in later[1:]] == [
        ("main", None),
        ("main", "unknown_round"),
    ]
    report = run("audit", *site.source, *ROOTED, "--json").json
    assert (report["verdict"], report["notices"]) == ("verified", [])


def test_holds_raise_alarms_and_two_officers_release_one_through_kafka(site, tmp_path):
    events = reviewed().events
    first = next(place for place, each in enumerate(events) if each["v"] == 2)
    run("restore", settled(tmp_path, events[:first]), *site.source)
    worker = site.start("a", *ROOTED, "--hold-alarm-after", "2")
    decided(site, events[first:])
    wait_for(lambda: len(worker.alarms("hold_old")) == 2, "the old holds")
    counts = {"hold_begun": 4, "hold_resolved": 2, "not_authorised": 1, "controls_changed": 1}
    assert {name: worker.metric(f'alarms_total{{alarm="{name}"}}') for name in counts} == counts
    assert worker.metric('waiting_holds{pit="main"}') == 2
    assert worker.metric('oldest_hold_seconds{pit="main"}') >= 2
    worker.kill()
    worker = site.start("b", *ROOTED, "--hold-alarm-after", "2")
    wait_for(lambda: len(worker.alarms("hold_old")) == 2, "the old holds again")
    hold, request = run("holds", "list", *site.source, "--json").lines[0], tmp_path / "request"
    kim, lee = (("--key", key_file(tmp_path, who), "--yes", *site.source) for who in ("kim", "lee"))
    run(
        "holds", "release", hold["hold"], "--reason=ok", "--approved-by=lee", "--out", request, *kim
    )
    assert "accepted, as entry" in run("approve", request, *lee).out
    assert "nothing more is paid" in run("approve", request, *lee).out
    wait_for(lambda: worker.metric('waiting_holds{pit="main"}') == 1, "the metric")
    paid = [each for each in run("export", "wallet", *site.source).lines if each["round"] == "r3"]
    assert [each["amount"] for each in paid] == [3100, hold["amount"]]


def test_first_controls_go_from_machine_to_machine_until_the_root_has_signed(site, tmp_path):
    site.start("a", *ROOTED)
    file, request = tmp_path / "controls.json", tmp_path / "request"
    file.write_text(json.dumps(controls()))

    def signing(who):
        return "--key", key_file(tmp_path, who), "--yes", *site.source

    publish = "controls", "publish", file, "--pit=new", "--reason=x", "--approved-by=lee"
    run(*publish, "--origin", ORIGIN, "--out", request, *signing("kim"))
    assert f"the root key {ORIGIN}" in run("approve", request, *signing("lee")).out
    assert "--root" in run("approve", request, *signing(f"{ORIGIN}#wrong"), status=1).out
    assert "Pit new: accepted" in run("approve", request, *signing(ORIGIN)).out
