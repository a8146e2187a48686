"""Real Kafka, real workers, steady play. Whatever the fault, the judge is the same."""

import signal
import time

import pytest
from kafka import KafkaConsumer, TopicPartition

from roundproof_client.connection.clients import admin
from roundproof_sandbox.local_kafka.broker import LocalKafka
from roundproof_sandbox.processes import free_ports
from tests.faults.faults import FAULTS
from tests.faults.night import PITS, Night, broker_behind_relay
from tests.support.commands import wait_for
from tests.support.workers import configure

NIGHTS = {
    "kills": ("kill",),
    "freezes": ("freeze",),
    "disks": ("wipe", "restore", "cut", "flip", "fill"),
    "rebalances and offsets": ("join", "rebalance", "delete", "rewind", "republish"),
    "lost answers": ("lose",),
}


@pytest.fixture(scope="module")
def kafka(java, tmp_path_factory):
    with broker_behind_relay(tmp_path_factory.mktemp("kafka")) as kafka:
        yield kafka


def test_every_fault_has_a_night():
    assert all(name.startswith(sum(NIGHTS.values(), ())) for name in FAULTS)


@pytest.mark.parametrize("kind", NIGHTS)
def test_no_cent_is_lost_or_doubled(kind, kafka, tmp_path):
    with Night(kafka, tmp_path, rate=200) as night:
        night.hire("a", "b")
        for name in FAULTS:
            if name.startswith(NIGHTS[kind]):
                with night.holds_waiting():
                    FAULTS[name](night)
                    night.wait_until_recovered()
        night.judge()
        if kind == "lost answers":
            assert any("will recover: Kafka did not answer" in each.log for each in night.workers)


def test_the_judge_catches_money_doubled_without_fencing(kafka, tmp_path):
    with Night(kafka, tmp_path, flaws="no_fencing", controlled=0) as night:
        night.hire("a", "b")
        frozen = night.busy_worker()
        night.spring(frozen, "freeze", "before_sends")
        night.stop_play()
        night.wait_until_settled()
        with night.reader(night.cluster.wallet) as reader:
            ends = reader.ends()
            frozen.process.send_signal(signal.SIGCONT)
            wait_for(lambda: reader.ends() != ends, "the woken worker's commit")
        with pytest.raises(AssertionError, match="not those of `settle`"):
            night.judge()


def test_a_ledger_of_nothing_but_an_abort_recovers_and_only_read_committed_hides_it(
    kafka, tmp_path
):
    def read_uncommitted():
        consumer = KafkaConsumer(**night.cluster.client_options(), consumer_timeout_ms=1000)
        consumer.assign([TopicPartition(night.cluster.wallet, at) for at in range(3)])
        consumer.seek_to_beginning()
        values = [record.value + b"\n" for record in consumer]
        consumer.close()
        return b"".join(values)

    with Night(kafka, tmp_path, rate=1000, controlled=PITS) as night:
        wait_for(lambda: len(night.events) > 600, "play")
        night.stop_play()
        (tmp_path / "a.trap").write_text("kill before_commit")
        assert night.hire("a").process.wait(60) == -signal.SIGKILL
        night.judge()
        with pytest.raises(AssertionError, match="not those of `settle`"):
            night.judge(read_uncommitted)


def test_three_brokers_lose_a_leader_and_the_transaction_coordinator(java, tmp_path):
    def leader(topic):
        with admin(night.cluster) as client:
            return client.describe_topics([topic])[0]["partitions"][0]

    with (
        LocalKafka(tmp_path / "kafka", free_ports(3)) as kafka,
        Night(kafka, tmp_path, rate=100, controlled=PITS) as night,
    ):
        configure(night.cluster, night.cluster.meters, min_insync_replicas="1")
        worker = night.hire("a")
        worker.wait_for_log(f"--topic {night.cluster.meters} --add-config min.insync.replicas=2")
        assert len(worker.alarms("weak_topic_setting")) == 1
        night.busy_worker()
        for topic in (night.cluster.ledger, "__transaction_state"):
            wait_for(lambda topic=topic: len(leader(topic)["isr_nodes"]) == 3, "three replicas")
            node = kafka.nodes[leader(topic)["leader_id"] - 1]
            with night.holds_waiting():
                node.process.kill()
                node.process.wait()
                time.sleep(0.5)
                night.wait_until_recovered()
            if topic != "__transaction_state":
                kafka.start(node)
        night.judge()
