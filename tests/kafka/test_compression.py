"""What workers write is compressed, and older and other readers still read it."""

from contextlib import closing
from random import Random

import pytest
from confluent_kafka import Consumer, TopicPartition

from tests.support import release_1
from tests.support.cases import as_bytes
from tests.support.commands import by_pit, run, run_process, wait_for
from tests.support.play import Game

ZSTD = 4


@pytest.fixture
def played(site):
    game = Game()
    for number in range(40):
        game.play(round=f"r{number}", bonus=500)
    site.publish(as_bytes(game.events))
    site.start()
    site.judge()
    return site


def test_the_topics_take_a_fraction_of_their_records(played, broker):
    for topic, what in ((played.cluster.ledger, "entries"), (played.cluster.wallet, "wallet")):
        (log,) = broker.nodes[0].folder.glob(f"data/{topic}-0/*.log")
        stored = log.read_bytes()
        assert stored[22] & 0b111 == ZSTD
        assert len(stored) < len(run("export", what, *played.source).raw) / 3


def test_release_1_and_librdkafka_read_them(played, tmp_path):
    wallet = run("export", "wallet", *played.source).raw
    settings = {"bootstrap.servers": played.cluster.kafka, "group.id": "other", "log_level": 0}
    with closing(Consumer(settings)) as consumer:
        consumer.assign([TopicPartition(played.cluster.wallet, 0, 0)])
        read = wait_for(lambda: consumer.consume(40, 10), "the instructions")
    assert [each.value() for each in read] == wallet.splitlines()

    if not (environment := release_1.unpacked(tmp_path / "release-1")):
        pytest.skip("the repository's history is not here")
    for what in ("entries", "wallet"):
        theirs = run_process("export", what, *played.source, env=environment).raw
        assert by_pit(theirs) == by_pit(run("export", what, *played.source).raw)
    assert played.workers[0].stop() == 0
    played.start("rebuilt", env=environment)
    played.publish(played.events[:20])
    played.judge()


def test_the_largest_record_is_forwarded_though_it_does_not_compress(site):
    site.start()
    stored = site.send(Random(1).randbytes(998_000), 1)
    assert site.verdict_of(stored).code == "malformed"
    assert site.workers[0].metric('aborts_total{partition="1"}') == 0
