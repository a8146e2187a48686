import subprocess

from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import TopicReader
from roundproof_client.topics import find_topics, read_settings
from roundproof_sandbox.processes import free_ports, stop
from tests.cli.test_commands import check_demo
from tests.support.commands import COMMAND, run, run_process


def test_kafka_run_says_ready_and_keeps_its_records_from_run_to_run(java, tmp_path):
    (port,) = free_ports(1)
    cluster = Cluster.at(f"127.0.0.1:{port}")
    command = [*COMMAND, "kafka", "run", "--dir", tmp_path / "käfka data", "--port", str(port)]
    stored = []
    for _ in range(2):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as kafka:
            try:
                assert kafka.stdout.readline() == b"ready\n"
                assert run("status", "--kafka", cluster.kafka, "--json").json["pits"] == []
                run("simulate", "--rounds", 2, "--rate", 1000, "--kafka", cluster.kafka)
                (topic,) = find_topics(cluster, cluster.events)
                with TopicReader(cluster, topic, "oldest") as reader:
                    stored.append(sum(map(len, reader.until_now())))
            finally:
                stop(kafka)
        assert kafka.returncode == 0
    assert topic.partitions == 6
    assert stored[1] == 2 * stored[0] > 0


def test_topics_are_created_once_and_keep_their_records_for_ever(broker):
    where = "--kafka", broker.address, "--prefix", "theirs"
    assert "topics create" in run("audit", *where, status=3).err
    assert "theirs.meters" in run("topics", "create", *where, "--partitions", 2).out
    assert "exist already" in run("topics", "create", *where).out
    assert (
        "only a restore changes it"
        in run("topics", "create", *where, "--partitions", 3, status=2).err
    )
    settings = read_settings(Cluster.at(broker.address), "theirs.events", "theirs.meters")
    assert settings["theirs.events"]["retention.ms"] == "-1"
    assert settings["theirs.events"]["message.timestamp.type"] == "LogAppendTime"
    assert settings["theirs.meters"]["cleanup.policy"] == "compact"


def test_the_kafka_demo_runs_in_a_folder_that_has_had_a_demo(java, tmp_path):
    run_process("demo", cwd=tmp_path)
    ran = run_process("demo", "--kafka", "local", cwd=tmp_path)
    assert "through Apache Kafka and a Faust worker" in ran.out
    check_demo(ran, tmp_path)
