"""A worker refuses to run where money could be lost or doubled, and names the remedy."""

import json
import os
import shutil

import pytest
from kafka import KafkaProducer, TopicPartition

from roundproof_client.connection.clients import admin, partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics, find_topics
from roundproof_schemas.errors import Unfinished, Unsafe
from roundproof_services.worker.safety import check_history, check_topics
from tests.faults.night import FAULTY
from tests.support.cases import events_of, simulated
from tests.support.commands import run, wait_for
from tests.support.forgery import execute
from tests.support.play import Game
from tests.support.workers import Site, configure

EVENTS = events_of("main-game").read_bytes().splitlines()
HOME = partition_of("main", 3)


def refusal_of(cluster):
    def refusal():
        try:
            check_history(cluster, check_topics(cluster))
        except Unsafe as error:
            return str(error)

    return wait_for(refusal, "the change to be noticed", 10)


def make_again(cluster, topic):
    def is_gone():
        try:
            return not find_topics(cluster, topic)
        except Unfinished:
            return True

    with admin(cluster) as client:
        client.delete_topics([topic])
    wait_for(is_gone, "the deletion")
    create_topics(cluster)


@pytest.fixture
def played(site):
    """A site that has settled some rounds, and whose worker has stopped."""
    site.publish(EVENTS[:40])
    worker = site.start()
    site.wait_until_settled()
    worker.stop()
    return site


@pytest.mark.parametrize(
    ("topic", "setting", "remedy"),
    [
        ("events", {"retention_ms": "604800000"}, "retention.ms=-1"),
        ("ledger", {"cleanup_policy": "compact"}, "cleanup.policy=delete"),
        ("wallet", {"retention_bytes": "1000000"}, "retention.bytes=-1"),
        ("ledger", {"max_message_bytes": "100000"}, "max.message.bytes=1048588"),
    ],
)
def test_settings_that_would_lose_records(topic, setting, remedy, cluster):
    configure(cluster, getattr(cluster, topic), **setting)
    assert refusal_of(cluster).endswith(f"--topic {getattr(cluster, topic)} --add-config {remedy}")


def test_a_second_worker_on_one_directory_and_a_setting_changed_while_running(site):
    worker = site.start("a", "--check-every", 1).wait_for_log("is settling")
    assert "give each its own --dir" in site.start("a").refusal()
    configure(site.cluster, site.cluster.wallet, retention_ms="1000000")
    assert "retention.ms=-1" in worker.refusal()


def test_unclean_leader_election_raises_one_alarm_with_its_remedy(site):
    cluster = site.cluster
    worker = site.start("a", "--check-every", 1).wait_for_log("is settling")
    assert not worker.alarms("weak_topic_setting")
    for topic in (cluster.ledger, cluster.meters):
        configure(cluster, topic, unclean_leader_election_enable="true")
        worker.wait_for_log(f"--topic {topic} --add-config unclean.leader.election.enable=false")
    assert len(worker.alarms("weak_topic_setting")) == 2
    site.publish(EVENTS)
    site.judge()


def test_partitions_added_to_one_topic_or_to_all(played):
    cluster = played.cluster
    for topics in ([cluster.events], [cluster.ledger, cluster.wallet, cluster.meters]):
        with admin(cluster) as client:
            client.create_partitions(dict.fromkeys(topics, 4))
        wait_for(
            lambda last=topics[-1]: find_topics(cluster, last)[0].partitions == 4, "the change"
        )
        assert "had 3 partitions and one now has 4" in refusal_of(cluster)
        assert len(run("status", *played.source, "--json").json["partitions"]) == 4
    assert "had 3 partitions" in played.start("fresh").refusal()


def test_a_topic_deleted_and_made_again(played):
    make_again(played.cluster, played.cluster.events)
    assert "The events topic was deleted and made again" in refusal_of(played.cluster)
    make_again(played.cluster, played.cluster.ledger)
    assert "would pay them again" in refusal_of(played.cluster)
    make_again(played.cluster, played.cluster.wallet)
    assert "is shorter than this copy" in played.start().refusal()


def test_events_deleted_before_they_were_settled(played):
    played.publish(EVENTS[40:])
    with admin(played.cluster) as client:
        client.delete_records({TopicPartition(played.cluster.events, HOME): 50})
    assert "does not hold offset 40" in played.start().refusal()


def test_a_directory_from_another_cluster_is_refused_and_one_from_a_newer_version_too(
    played, tmp_path
):
    elsewhere = Cluster.at(played.cluster.kafka, f"{played.cluster.prefix}-elsewhere")
    create_topics(elsewhere, 3)
    (tmp_path / "elsewhere").mkdir()
    with Site(elsewhere, tmp_path / "elsewhere") as other:
        other.publish(EVENTS)
        other.start("own")
        other.wait_until_settled()
        other.workers[0].stop()
        copy = shutil.copytree(tmp_path / "a", other.folder / "copied")
        assert "differs from this copy" in other.start("copied").refusal()
        shutil.rmtree(copy)
        other.start("copied")
        other.judge()
    file = tmp_path / "a" / f"partition-{HOME}.ledger"
    execute(file, "PRAGMA user_version = 3")
    assert "upgrade it" in played.start().refusal()


def test_an_entry_of_an_unknown_engine(played):
    last = run("export", "entries", *played.source).lines[-1]
    producer = KafkaProducer(**played.cluster.client_options())
    newer = json.dumps(last | {"seq": last["seq"] + 1, "engine": 3}).encode()
    producer.send(played.cluster.ledger, newer, b"main", partition=HOME).get(10)
    producer.close()
    assert "has format 1 and engine 3" in played.start().refusal()


def test_a_broken_invariant_stops_its_partition_alone_and_commits_nothing(site):
    game = Game("pit-1")
    worker = site.start(command=FAULTY, env=os.environ | {"FLAWS": "leaky_adjustments"})
    site.publish([json.dumps(event).encode() for event in game.events])
    site.wait_until_settled()
    game.adjust_jackpot(meter=5)
    site.publish([json.dumps(game.events[-1]).encode()])
    worker.wait_for_log("ALARM partition_stopped")
    site.publish(simulated(8, pits=4))
    wait_for(lambda: run("export", "wallet", *site.source, "--pit", "pit-3").raw, "other pits")
    assert len(run("export", "entries", *site.source, "--pit", "pit-1").lines) == 3
    wait_for(lambda: "partition 1 is stopped" in worker.get("/ready")[1], "/ready to say so")
    assert 'roundproof_partition_stopped{partition="1"} 1.0' in worker.get("/metrics")[1]
    assert worker.stop() == 0
    site.start()
    site.judge()
