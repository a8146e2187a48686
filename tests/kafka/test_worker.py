import json
import shutil
import signal
import sys
from base64 import b64decode
from hashlib import sha256
from subprocess import check_output

import confluent_kafka
import pytest
from kafka import KafkaProducer

import roundproof
from roundproof_client.connection.clients import partition_of
from tests.support.cases import CASES, check_case, events_of, settled, simulated
from tests.support.commands import by_pit, run, wait_for
from tests.support.play import Game
from tests.support.real_parts import ROOT


def test_the_acceptance_cases_give_the_same_bytes_through_kafka(site):
    site.start()
    for case in CASES:
        events = [json.loads(line) for line in events_of(case).read_text().splitlines()]
        site.publish([json.dumps(e | {"pit": f"{case}.{e['pit']}"}).encode() for e in events])
    site.judge()
    for case in CASES:
        check_case(case, *site.source, rename=lambda pit, case=case: f"{case}.{pit}")
    ran = run("replay", "r1", "--pit", "mis-scan.main", *site.source)
    assert "arrived" in ran.out
    assert "Verdict: verified" in ran.out


def test_workers_share_partitions_stop_cleanly_and_restart_with_or_without_a_directory(site):
    events = simulated(120, pits=6)
    first, second = site.start("a"), site.start("b")
    wait_for(lambda: second.partitions and len(first.partitions ^ second.partitions) == 3, "shares")
    site.publish(events[:1500])
    site.wait_until_settled()
    assert (first.stop(signal.SIGTERM), second.stop(signal.SIGINT)) == (0, 0)
    assert "Traceback" not in first.log + second.log
    site.publish(events[1500:3000])
    restarted = site.start("a")
    site.wait_until_settled()
    restarted.stop()
    shutil.rmtree(restarted.folder)
    site.publish(events[3000:])
    rebuilt = site.start("a")
    site.judge()
    rebuilt.stop()
    for partition in range(3):  # One of them is still empty.
        copy = "--ledger", restarted.folder / f"partition-{partition}.ledger"
        run("audit", *copy)
        assert "would fork it" in run("settle", events_of("mis-scan"), *copy, status=2).err


def test_a_worker_killed_mid_stream_leaves_each_instruction_once(site):
    events = simulated(600, pits=3)
    worker = site.start().wait_for_log("is settling")
    site.publish(events[:15_000])
    wait_for(lambda: run("jackpot", *site.source, "--json").raw, "the first commit")
    worker.kill()
    site.publish(events[15_000:])
    site.start()
    site.judge()


def test_publish_stops_at_a_bad_line_and_can_be_run_again(site, tmp_path):
    site.start()
    good = events_of("main-game").read_bytes()
    bad = b"".join([*good.splitlines(True)[:30], b'{"v":1}\n'])
    assert (
        "line 31: type: is missing. 30 events"
        in run("publish", "-", *site.source, stdin=bad, status=2).err
    )
    run("publish", events_of("main-game"), *site.source)
    expected = run("export", "wallet", "--ledger", settled(tmp_path, good.splitlines())).raw
    wait_for(lambda: run("export", "wallet", *site.source).raw == expected, "the instructions")


def test_bad_records_are_kept_with_their_reason_and_stop_nothing(site):
    site.start()
    home = partition_of("main", 3)
    controls, swollen = b"\x01" * 900_000, b"x" * 5_000_000
    records = [
        (b"main", b"\xff\xfe\x00", home),
        (b"main", b"[]", home),
        (b"main", None, home),
        (b"main", controls, home),
        (b"main", controls, home - 1),
        (b"main", swollen, home - 1),
        (None, b"{}", home),
        (b"\xff no pit", b'{"pit":"a b"}', home),
    ]
    options = {"compression_type": "gzip", "max_request_size": 10**7}
    producer = KafkaProducer(**site.cluster.client_options(), **options)
    with roundproof.VerdictReader(site.cluster.kafka, prefix=site.cluster.prefix) as reader:
        sent = [
            producer.send(site.cluster.events, value, key, partition=partition % 3).get(20)
            for key, value, partition in records
        ]
        producer.close()
        kept = [reader.verdict_of(roundproof.Receipt(at.partition, at.offset)) for at in sent]
    assert {entry.code for entry in kept} == {"malformed"}
    assert [entry.pit[:5] for entry in kept] == ["main"] * 5 + ["stray"] * 3
    assert b64decode(kept[0].base64) == b"\xff\xfe\x00"
    assert [entry.reason for entry in kept[1:3]] == ["it is not a JSON object", "it has no value"]
    for entry in kept[3:5]:
        whole = len(entry.text), entry.length, entry.sha256
        assert whole == (65_536, 900_000, sha256(controls).hexdigest())
    game = Game()
    game.play()
    site.publish([json.dumps(event).encode() for event in game.events])
    wait_for(lambda: run("export", "wallet", *site.source).raw, "the settlement")
    run("audit", *site.source)
    assert "ALARM record_without_pit" in site.workers[0].log


def test_pits_published_with_librdkafkas_partitioner_are_forwarded_and_settle_once(site, tmp_path):
    events = simulated(150, pits=6)
    producer = confluent_kafka.Producer(
        {"bootstrap.servers": site.cluster.kafka, "enable.idempotence": True}
    )

    def publish(some):
        for event in some:
            producer.produce(site.cluster.events, event, json.loads(event)["pit"])
        assert producer.flush(30) == 0

    worker = site.start()
    publish(events[:3000])
    worker.wait_for_log("ALARM forwarded_record").kill()
    publish(events[3000:])
    site.start()
    wait_for(lambda: run("audit", *site.source, "--json").json["events"] >= len(events), "entries")
    expected = by_pit(run("export", "wallet", "--ledger", settled(tmp_path, events)).raw)
    wait_for(
        lambda: by_pit(run("export", "wallet", *site.source).raw) == expected, "the wallet", 10
    )
    entries = run("export", "entries", *site.source).lines
    assert sum(entry["kind"] == "event" for entry in entries) == len(events)

    def places(which):
        return sorted((e["partition"], e["offset"], e["arrived_ms"]) for e in entries if which(e))

    assert places(lambda e: "forwarded" in e) == places(lambda e: e["kind"] == "forward") != []


def test_the_example_game_server_cancels_a_malformed_debit_and_retries_a_close(site):
    site.start()
    example = [sys.executable, ROOT / "examples" / "game_server.py", *site.source[1::2]]
    out = check_output(example, text=True, timeout=90)
    debit = out.partition("took 10.5 as debit ")[2].split()[0]
    assert f"cancelled debit {debit}" in out
    assert out.index("round_closed: refused (cards_missing)") < out.index("round_closed: accepted")
    wait_for(lambda: run("export", "wallet", *site.source).lines, "the settlement")


def test_a_verdict_that_does_not_come_says_so(cluster):
    where = {"kafka": cluster.kafka, "prefix": cluster.prefix}
    with (
        roundproof.VerdictReader(**where) as reader,
        roundproof.Publisher(**where) as publisher,
        pytest.raises(roundproof.Unfinished, match="is a worker running"),
    ):
        reader.verdict_of(publisher.publish(b"not JSON"), timeout=0.1)
