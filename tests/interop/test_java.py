"""The Java example, built by Maven and run against the real broker and a real worker."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import Producer

from roundproof import SigningKey, sign_close
from tests.support.cases import as_bytes
from tests.support.commands import run, wait_for
from tests.support.controls import ORIGIN, Controlled, key, key_file
from tests.support.play import Game
from tests.support.real_parts import ROOT, program

PIT = "example"
SIGN_CLOSES = ROOT / "tests" / "interop" / "java" / "SignCloses.java"
AWKWARD_ID = '第7局 "a\\b/c" é e\u0301 \u2028 🂡'


@pytest.fixture(scope="module")
def run_java(java, tmp_path_factory):
    program("javac", "apt install default-jdk-headless")
    maven = program("mvn", "apt install maven")
    folder = tmp_path_factory.mktemp("java") / "example"
    shutil.copytree(ROOT / "examples" / "java", folder, ignore=shutil.ignore_patterns("target"))
    built = subprocess.run([maven, "-B", "-q"], cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    classes = os.pathsep.join(["target/classes", "target/dependency/*"])
    return lambda *arguments, stdin="": subprocess.run(
        [java[0], "-cp", classes, *arguments],
        cwd=folder,
        env=os.environ | {"LC_ALL": "C.UTF-8"},  # Java reads its arguments by the locale.
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )


@pytest.fixture
def play_round(run_java):
    def play_round(*arguments, **properties):
        flags = [f"-D{name}={value}" for name, value in properties.items()]
        return run_java(*flags, "PlayRound", *arguments)

    return play_round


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
    ran = play_round("no address", PIT, origin=ORIGIN)
    assert (ran.returncode, ran.stderr) == (2, "Give both -Dkey and -Dorigin, or neither.\n")


def test_a_worker_with_a_root_takes_the_close_that_java_signs(play_round, site, tmp_path):
    file = tmp_path / "table.key"
    verifier = run("keygen", "--name", "澳门/T1", "--out", file).out.strip()
    pit = Controlled(PIT, publish=False, table_keys={"T1": [verifier]}, hold_from={"USD": 5000})
    pit.publish()
    site.start("a", "--root", key(ORIGIN))
    site.publish(as_bytes(pit.events))

    where = site.cluster.kafka, PIT, site.cluster.prefix
    ran = play_round(*where, key=file, origin=ORIGIN, round=AWKWARD_ID)

    assert ran.returncode == 0, ran.stderr
    # Her stakes come back, and her winnings are held.
    assert ran.stdout.split()[-4:] == ["settlement", "ann", "3500", "USD"]
    assert site.judge() == (len(pit.events) + 12, 2)
    entries = run("export", "entries", *site.source).lines
    (close,) = (each for each in entries if each.get("type") == "round_closed")
    assert (close["verdict"], close["engine"], close["round"]) == ("accepted", 2, AWKWARD_ID)
    assert [each["key"] for each in json.loads(close["text"])["signatures"]] == [verifier]


def test_java_and_python_sign_alike_and_refuse_alike(run_java, tmp_path):
    game, file = Game(), key_file(tmp_path, "table-1")
    game.play()
    close, dealt = game.events[-1], [each for each in game.events if "cards" in each]
    signable = [
        {},
        {"id": AWKWARD_ID, "round": 42, "meta": None, "signatures": []},
        {"meta": {"".join(map(chr, range(0x101))): "\ufeff\uffff\U0010ffff\\u0041"}},
        {"meta": dict.fromkeys(["\ufb33", "🂡", "€", "a", "B", "10", "9", "\r", ""], 0)},
        {"meta": {"z": [2**53 - 1, 1 - 2**53, True, None, {}, [{"b": False, "a": []}]]}},
    ]
    unsignable = [{"meta": {"n": n}} for n in (1.0, 0.5, 2**53, -(2**53), 2**64, "\ud83c")]
    lines = (json.dumps({"close": close | each, "dealt": dealt}) for each in signable + unsignable)

    ran = run_java(SIGN_CLOSES, file, ORIGIN, stdin="\n".join(lines))

    assert ran.returncode == 0, ran.stderr
    assert [json.loads(line) for line in ran.stdout.split("\n")[:-1]] == [
        json.loads(sign_close(close | each, SigningKey(file), origin=ORIGIN, deals=dealt))
        for each in signable
    ] + ["refused"] * len(unsignable)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("+KEY+", "+LOCKED+", "without a passphrase"), ("table-1", "table-2", "is damaged")],
)
def test_java_refuses_a_key_file_without_quoting_it(play_round, tmp_path, old, new, words):
    file = key_file(tmp_path, "table-1")
    text = file.read_text()
    file.write_text(text.replace(old, new))
    ran = play_round("no address", PIT, key=file, origin=ORIGIN)
    assert words in ran.stderr
    assert text[-40:-10] not in ran.stdout + ran.stderr
