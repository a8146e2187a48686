"""Writes one version's golden files: `python -m tests.golden.make tests/golden/v3`.

NEVER RUN THIS OVER RELEASED FILES. They stand for what users have on their disks, so when a test
of them fails, the product is wrong. A new format gets a new folder beside the old ones.

Ledger files end in `.sqlite`, since git ignores `*.ledger`. The signing key is thrown away.
"""

import json
import shutil
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from kafka import TopicPartition

from roundproof_client.connection.clients import committed_consumer, ordered_producer, partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics
from roundproof_sandbox.local_kafka.broker import LocalKafka
from tests.support.cases import settled, write_events
from tests.support.commands import on, run, wait_for
from tests.support.controls import ORIGIN, Controlled, key
from tests.support.signed import Signed
from tests.support.workers import Site

PARTITIONS = 2


def night():
    """Every type of event and every kind of instruction. Round r4 is left open, and holds wait."""
    game = Controlled(publish=False, hold_from={"USD": 5000})
    game.publish(progressive__p1_bp={"straight": 1000})
    game.play(round="r0")
    game.control(
        table_keys={"T1": [key("table-1")]}, operators=["acme", "bolt"], hold_from={"USD": 5000}
    )
    won = [game.play("8h Td", round=f"r{n}", progressive=100).paid[0] for n in (2, 5, 1)]
    game.again(game.events[-1])
    game.resolve(won[0])
    game.resolve(won[1], "forfeit")
    game.correct({"river": "5c"})
    game.adjust(250)
    game.adjust(50_000_000, by=[])
    game.adjust_jackpot(meter=5000, reserve=700)
    game.open("r3", table="T2")
    game.ante("陈伟", operator="bolt")
    game.ante("bo", operator="cedar")
    game.close_betting()
    game.deal(1, "7c 2d")
    game.decide("flop", "fold", "陈伟", operator="bolt")
    game.void()
    game.open("r4")
    game.ante()
    game.publish(ante_pays_from="three_of_a_kind")
    return game, won[2]


def sequel(game, held):
    """A retry, the rest of r4 under the rules that it opened with, and the release of r1's hold."""
    game.again(next(each for each in game.events if each["type"] == "hold_resolved"))
    game.close_betting()
    game.deal(1, "9c 9d")
    game.bet("flop", 2000)
    game.deal_board()
    game.deal("dealer", "Kc 3d")
    game.close()
    game.resolve(held)


def write_embedded(out, scratch, events, later):
    signed = Signed(scratch, events)
    write_events(out / "events.jsonl", events)
    shutil.copyfile(signed.ledger, out / "embedded.sqlite")
    wallet = run("export", "wallet", *signed.source).raw
    (out / "wallet.jsonl").write_bytes(wallet)
    (out / "entries.jsonl").write_bytes(run("export", "entries", *signed.source).raw)
    (out / "verifier.pub").write_text(signed.verifier + "\n")
    shutil.copyfile(signed.note, out / "checkpoint.note")
    shutil.copyfile(signed.evidence(), out / "evidence-round.json")
    one_player = signed.evidence("--operator", "acme", "--player", "ann")
    shutil.copyfile(one_player, out / "evidence-player.json")

    write_events(out / "sequel-events.jsonl", later)
    whole = run("export", "wallet", "--ledger", settled(scratch, events + later, "whole")).raw
    (out / "sequel-wallet.jsonl").write_bytes(whole.removeprefix(wallet))


def write_topics(out, scratch, events):
    """The last event is sent to the wrong partition, and three records are malformed."""
    home = partition_of("main", PARTITIONS)
    with LocalKafka(scratch / "kafka") as kafka:
        cluster = Cluster.at(kafka.address)
        create_topics(cluster, PARTITIONS)
        with Site(cluster, scratch) as site, closing(ordered_producer(cluster)) as producer:
            worker = site.start("a", "--root", key(ORIGIN), timing=())
            for part in events[:20], events[20:-1]:
                site.publish(part)
                site.wait_until_settled()
            for its_key, value, partition in (
                (b"main", b"\xff\xfe is not JSON", home),
                (None, b"{}", 1 - home),
                (None, events[1].replace(b'"main"', b'"new"'), partition_of("new", PARTITIONS)),
                (b"main", events[-1], 1 - home),
            ):
                producer.send(cluster.events, value, its_key, partition=partition).get(30)
            last = json.dumps(events[-1].decode(), ensure_ascii=False).encode()
            wait_for(lambda: last in run("export", "entries", *on(cluster)).raw, "the forward")
            assert worker.stop() == 0
        shutil.copyfile(worker.folder / f"partition-{home}.ledger", out / "worker.sqlite")
        for topic in ("events", "ledger", "wallet", "meters"):
            lines = map(as_line, records_of(cluster, getattr(cluster, topic)))
            (out / f"topic-{topic}.jsonl").write_text("".join(lines))


def records_of(cluster, topic):
    with closing(committed_consumer(cluster)) as consumer:
        for partition in (TopicPartition(topic, number) for number in range(PARTITIONS)):
            consumer.assign([partition])
            consumer.seek(partition, 0)
            end = consumer.end_offsets([partition])[partition]
            while consumer.position(partition) < end:
                yield from consumer.poll(200).get(partition, [])


def as_line(record):
    def text(data):
        return None if data is None else data.decode(errors="surrogateescape")

    fields = {name: getattr(record, name) for name in ("partition", "offset", "timestamp")}
    fields["headers"] = [(name, text(value)) for name, value in record.headers]
    return json.dumps(fields | {"key": text(record.key), "value": text(record.value)}) + "\n"


def main(out):
    if out.exists():
        sys.exit(f"{out} exists, and golden files are never written again.")
    out.mkdir()
    game, held = night()
    count = len(game.events)
    sequel(game, held)
    events = [json.dumps(each, ensure_ascii=False).encode() for each in game.events]
    with TemporaryDirectory() as scratch:
        write_embedded(out, Path(scratch), events[:count], events[count:])
        write_topics(out, Path(scratch), events[:count])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
