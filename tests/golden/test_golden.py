"""What each engine wrote still opens, verifies and goes on. Never edit v1/ or v2/ to pass these."""

import asyncio
import json
import shutil
import sqlite3
from collections import deque
from contextlib import closing
from pathlib import Path

import pytest

from roundproof import models
from roundproof_ledger.codec import decode
from roundproof_ledger.store.store import Store
from roundproof_schemas.events import UnsignedEvent, models_by_type
from roundproof_services.worker.policy import Policy
from roundproof_services.worker.settler import Settler
from tests.faults.simulation import Record, ScriptedLog, World
from tests.golden.support import lines, refused_as_newer, wallet_of
from tests.support.commands import run
from tests.support.controls import ORIGIN, key
from tests.support.forgery import as_export, execute

TRUST = "--checkpoint", "checkpoint.note", "--trust", "verifier.pub"


@pytest.fixture(autouse=True, params=[1, 2], ids=["v1", "v2"])
def engine(request, tmp_path, monkeypatch):
    """Each test runs in a copy of its folder."""
    folder = Path(__file__).with_name(f"v{request.param}")
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / folder.name))
    return request.param


def topic(name, partition):
    def raw(text):
        return None if text is None else text.encode(errors="surrogateescape")

    return [
        Record(
            each["offset"],
            raw(each["key"]),
            raw(each["value"]),
            each["timestamp"],
            tuple((header, raw(text)) for header, text in each["headers"]),
        )
        for each in map(json.loads, lines(f"topic-{name}.jsonl"))
        if each["partition"] == partition
    ]


def values(records):
    return [record.value for record in records]


def test_the_play_holds_every_type_of_event_and_leaves_a_round_open(engine):
    types = {models.parse_event(line).type for line in lines("events.jsonl")}
    assert types == set(models_by_type(UnsignedEvent if engine == 1 else models.Event))
    assert run("jackpot", "--ledger", "embedded.sqlite", "--json").json["open_rounds"] == 1


@pytest.mark.parametrize("ledger", ["embedded.sqlite", "entries.jsonl", "worker.sqlite"])
def test_a_ledger_audits_is_searched_and_gives_the_same_instructions(ledger):
    trust = () if ledger == "worker.sqlite" else TRUST
    assert run("audit", "--ledger", ledger, *trust, "--json").json["verdict"] == "verified"
    assert "Verdict: verified" in run("replay", "r1", "--ledger", ledger, *trust).out
    assert "r3" in run("find", "--ledger", ledger, "--player", "陈伟").out
    assert wallet_of(ledger) == lines("wallet.jsonl")


def test_the_file_gives_the_same_export():
    exported = run("export", "entries", "--ledger", "embedded.sqlite").raw
    assert exported == Path("entries.jsonl").read_bytes()


@pytest.mark.parametrize("file", ["evidence-round.json", "evidence-player.json"])
def test_evidence_verifies(file):
    assert run("verify", file, "--trust", "verifier.pub", "--json").json["verdict"] == "verified"


def test_the_events_still_give_the_same_instructions():
    for events in "events.jsonl", "sequel-events.jsonl":
        run("settle", events, "--ledger", "new.ledger")
    assert wallet_of("new.ledger") == lines("wallet.jsonl") + lines("sequel-wallet.jsonl")


def test_settle_continues_the_file_and_the_old_checkpoint_still_holds(engine):
    source = "--ledger", "embedded.sqlite"
    run("settle", "sequel-events.jsonl", *source)
    entries, old = run("export", "entries", *source).raw.splitlines(), lines("entries.jsonl")
    assert entries[: len(old)] == old
    assert json.loads(entries[len(old)])["verdict"] == "duplicate"
    paid = wallet_of("embedded.sqlite")
    assert paid == lines("wallet.jsonl") + lines("sequel-wallet.jsonl")
    added = map(json.loads, lines("sequel-wallet.jsonl"))
    assert [(each["kind"], each["round"], each["amount"]) for each in added] == [
        ("settlement", "r4", 5000),  # Under the rules published since it opened, this is 6000.
        *(
            [("void", "r1", 3100 - 56103)] * 2
            if engine == 1
            else [("release", "r1", 106_102 - 3100)]
        ),
    ]
    assert run("audit", *source, *TRUST, "--json").json["verdict"] == "verified"
    run("evidence", "r0", *source, "--checkpoint", "checkpoint.note", "--out", "r0.json")
    run("verify", "r0.json", "--trust", "verifier.pub")


def test_the_topics_audit_and_agree_with_each_other():
    export = as_export(Path(), values(topic("ledger", 0) + topic("ledger", 1)))
    assert run("audit", "--ledger", export, "--json").json["verdict"] == "verified"
    assert wallet_of(export) == values(topic("wallet", 1)) == lines("wallet.jsonl")
    assert all(map(models.Instruction.model_validate_json, lines("wallet.jsonl")))
    meter = run("jackpot", "--ledger", export, "--json").raw
    last = topic("meters", 1)[-1].value
    assert models.Meter.model_validate_json(last) == models.Meter.model_validate_json(meter)


def work(partition, path, ledger, events):
    """The worker's own settler, on a scripted log: no new broker can have the old topic ids."""
    world = World(0, events, None, faults=0)
    broker = world.broker
    broker.ledger = [(record.offset, record.value) for record in ledger]
    broker.ledger_end = ledger[-1].offset + 2 if ledger else 0  # After the commit marker.
    source = decode(topic("ledger", partition)[0].value).source

    roots = [key(ORIGIN)] if Path.cwd().name == "v2" else []

    async def settle(settler):
        await settler.recover(asyncio.Lock())
        waiting = deque(record for record in events if record.offset >= settler.next_event)
        while waiting:
            await settler.settle(waiting)
        settler.save()

    with Store.writing(Path(path), for_worker=True) as store:
        asyncio.run(settle(Settler(store, ScriptedLog(world), source, Policy(roots=roots))))
    return broker


@pytest.mark.parametrize("local_file", ["worker.sqlite", "lost.ledger"])
def test_a_worker_continues_the_topics(local_file):
    events = topic("events", 1)
    later = enumerate(lines("sequel-events.jsonl"), events[-1].offset + 2)
    events += [Record(offset, b"main", value, events[-1].timestamp) for offset, value in later]
    broker = work(1, local_file, topic("ledger", 1), events)
    assert broker.wallet == lines("sequel-wallet.jsonl")
    for ledger in local_file, as_export(Path(), [data for _, data in broker.ledger]):
        audit = run("audit", "--ledger", ledger, "--json").json
        assert (audit["verdict"], audit["events"]) == ("verified", len(events))


def test_a_worker_does_not_forward_a_record_a_second_time():
    ledger = topic("ledger", 0)
    assert json.loads(ledger[-1].value)["kind"] == "forward"
    broker = work(0, "lost.ledger", ledger, topic("events", 0))
    assert (broker.forwards, len(broker.ledger)) == ([], len(ledger))


def test_the_events_topic_still_gives_the_same_wallet_topic_and_forward():
    (forward,) = work(0, "0.ledger", [], topic("events", 0)).forwards
    copy = topic("events", 1)[-1]
    assert (forward.key, forward.value, tuple(forward.headers)) == (
        copy.key,
        copy.value,
        copy.headers,
    )
    assert work(1, "1.ledger", [], topic("events", 1)).wallet == values(topic("wallet", 1))


READERS = [("audit",), ("replay", "r4"), ("find",), ("export", "wallet"), ("jackpot",)]
SETTLE = "settle", "sequel-events.jsonl"


@pytest.mark.parametrize("command", [*READERS, SETTLE], ids=" ".join)
def test_a_newer_ledger_file_is_refused_and_left_untouched(command):
    with closing(sqlite3.connect("embedded.sqlite")) as sql:
        sql.execute("PRAGMA user_version = 99")
    refused_as_newer(*command, "--ledger", "embedded.sqlite")


@pytest.mark.parametrize("command", [("audit",), ("export", "wallet"), SETTLE], ids=" ".join)
def test_a_file_that_a_newer_engine_has_added_to_is_refused_and_left_untouched(command, engine):
    last = lines("entries.jsonl")[-1]
    newer = "UPDATE entries SET entry = replace(entry, ?, ?) WHERE seq = ?"
    execute("embedded.sqlite", newer, f'"engine":{engine}', '"engine":99', json.loads(last)["seq"])
    refused_as_newer(*command, "--ledger", "embedded.sqlite")


@pytest.mark.parametrize("field", [b'"v":', b'"engine":'])
@pytest.mark.parametrize("command", READERS, ids=" ".join)
def test_a_newer_export_is_refused_and_left_untouched(command, field):
    newer = [line.replace(field + b"1", field + b"99", 1) for line in lines("entries.jsonl")]
    refused_as_newer(*command, "--ledger", as_export(Path(), newer))


def test_newer_evidence_is_refused_and_left_untouched():
    file = Path("evidence-round.json")
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"v": 99, "more": []}))
    refused_as_newer("verify", file, "--trust", "verifier.pub")


@pytest.mark.parametrize("ledger", ["embedded.sqlite", "entries.jsonl"])
def test_an_empty_pit_name_audits_every_pit(ledger):
    report = run("audit", "--ledger", ledger, "--pit", "", "--json").json
    assert report["entries"] == len(lines("entries.jsonl"))
