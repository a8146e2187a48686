"""The Java example, built by Maven and run against the real broker and a real worker."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import Producer

from tests.support.commands import run, wait_for
from tests.support.play import Game
from tests.support.real_parts import ROOT, program

PIT = "example"


@pytest.fixture(scope="module")
def play_round(java, tmp_path_factory):
    program("javac", "apt install default-jdk-headless")
    maven = program("mvn", "apt install maven")
    folder = tmp_path_factory.mktemp("java") / "example"
    shutil.copytree(ROOT / "examples" / "java", folder, ignore=shutil.ignore_patterns("target"))
    built = subprocess.run([maven, "-B", "-q"], cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    classes = os.pathsep.join(["target/classes", "target/dependency/*"])
    return lambda *arguments: subprocess.run(
        [java[0], "-cp", classes, "PlayRound", *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
    )


def published_round(site):
    """The example's round, which has a new id on each run."""
    with site.reader(site.cluster.events) as reader:

        def new_rounds():
            rounds = {json.loads(record.value).get("round") for record in reader.poll(0.1)}
            return rounds - {None, "r1"}

        return wait_for(new_rounds, "the example's round").pop()


def abort_a_payout(cluster, round):
    """What a worker leaves on the topic when it dies before its commit."""
    payout = {"id": "aborted", "kind": "settlement", "round": round, "player": "ann"}
    value = json.dumps(payout | {"amount": 1, "currency": "USD"})
    settings = {"bootstrap.servers": cluster.kafka, "partitioner": "murmur2"}
    producer = Producer(settings | {"transactional.id": f"{cluster.prefix}.crashed"})
    producer.init_transactions(30)
    producer.begin_transaction()
    producer.produce(cluster.wallet, value, PIT)
    assert producer.flush(30) == 0
    producer.abort_transaction(30)


def test_java_publishes_a_round_and_reads_only_its_committed_instructions(play_round, site):
    earlier = Game(PIT)
    earlier.play()
    site.publish([json.dumps(event).encode() for event in earlier.events])

    with ThreadPoolExecutor() as background:
        playing = background.submit(play_round, site.cluster.kafka, PIT, site.cluster.prefix)
        abort_a_payout(site.cluster, published_round(site))
        site.start()
        ran = playing.result()

    assert ran.returncode == 0, ran.stderr
    printed = [line.split() for line in ran.stdout.splitlines()]
    # Aces beat king high: the ante pushes, the flop bet pays 1:1 and the Bonus 30:1.
    assert [line[1:] for line in printed] == [
        ["refund", "bob", "700", "USD"],
        ["settlement", "ann", str(1000 + 2 * 2000 + 31 * 500), "USD"],
    ]
    assert site.judge() == (len(earlier.events) + 12, 3)
    _, *instructions = run("export", "wallet", *site.source).lines
    assert [line[0] for line in printed] == [each["id"] for each in instructions]
    # Nothing was forwarded, so Java's partitioner and ours agree.
    assert {entry["pit"] for entry in run("export", "entries", *site.source).lines} == {PIT}


def test_java_says_how_it_is_used(play_round):
    ran = play_round()
    assert (ran.returncode, ran.stderr) == (2, "Usage: PlayRound HOST:PORT PIT [PREFIX]\n")
