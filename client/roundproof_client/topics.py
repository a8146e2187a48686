"""The four topics: the settings that keep a record for years, and finding them on a cluster."""

import time
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType, OffsetSpec
from kafka.errors import TopicAlreadyExistsError, UnknownTopicOrPartitionError, for_code

from roundproof_client.connection.clients import PATIENCE_SECONDS, admin
from roundproof_client.connection.cluster import Cluster
from roundproof_schemas.errors import BadInput, Unfinished

DEFAULT_PARTITIONS = 6
KEEP_FOR_EVER = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    id: str
    """Kafka gives a topic that is deleted and made again a new one."""
    partitions: int
    replication: int
    """Of the partition that has the most replicas."""


def topic_settings(cluster: Cluster) -> dict[str, dict[str, str]]:
    return {
        # The broker's clock gives an arrival time that no producer can set.
        cluster.events: KEEP_FOR_EVER | {"message.timestamp.type": "LogAppendTime"},
        cluster.ledger: KEEP_FOR_EVER,
        cluster.wallet: KEEP_FOR_EVER,
        cluster.meters: {"cleanup.policy": "compact"},
    }


def create_topics(
    cluster: Cluster,
    partitions: int | None = None,
    replication: int | None = None,
    *,
    except_for: str | None = None,
) -> list[str]:
    """Create whichever topics are missing and name them. Existing ones are left as they are."""
    with admin(cluster) as client:
        existing = _describe(client, list(topic_settings(cluster)))
        partitions = _agreed_partitions(existing, partitions)
        brokers = len(client.describe_cluster()["brokers"])
        replication = replication or min(3, brokers)
        if replication > brokers:
            raise BadInput(f"Replication {replication} needs as many brokers; there are {brokers}.")
        missing = {
            name: _shape(partitions, replication, settings)
            for name, settings in topic_settings(cluster).items()
            if name not in existing and name != except_for
        }
        if missing:
            _create(client, missing)
        return list(missing)


def create_beside(cluster: Cluster, other: Topic, name: str, settings: dict[str, str]) -> Topic:
    """With the other's partitions and replication, unless it exists by now."""
    with admin(cluster) as client:
        _create(client, {name: _shape(other.partitions, other.replication, settings)})
        return _describe(client, [name])[name]


def topic_if_any(cluster: Cluster, name: str) -> Topic | None:
    with admin(cluster) as client:
        return _describe(client, [name]).get(name)


def log_starts(cluster: Cluster, topic: Topic) -> dict[int, int]:
    """By partition: the first offset that has not been deleted."""
    wanted = {TopicPartition(topic.name, at): OffsetSpec.EARLIEST for at in range(topic.partitions)}
    with admin(cluster) as client:
        found = client.list_partition_offsets(wanted)
    return dict(sorted((each.partition, start.offset) for each, start in found.items()))


def existing_topics(cluster: Cluster) -> dict[str, Topic]:
    with admin(cluster) as client:
        return _describe(client, list(topic_settings(cluster)))


def check_partitions(cluster: Cluster, wanted: int | None) -> None:
    _agreed_partitions(existing_topics(cluster), wanted)


def find_topics(cluster: Cluster, *names: str) -> list[Topic]:
    """The topics of these names, in this order."""
    with admin(cluster) as client:
        found = _describe(client, list(names))
    for name in names:
        if name not in found:
            raise Unfinished(
                f"Kafka at {cluster.kafka} has no topic {name}: check the prefix, or run "
                f"`roundproof topics create --kafka {cluster.kafka}`."
            )
    return [found[name] for name in names]


def read_settings(cluster: Cluster, *names: str) -> dict[str, dict[str, str]]:
    """Each topic's settings in effect, whether its own or the broker's defaults."""
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
    with admin(cluster) as client:
        described = client.describe_configs(resources, config_filter="all")["topic"]
    if hidden := [name for name in names if not described.get(name)]:
        raise Unfinished(f"Kafka did not give the settings of {hidden[0]}: allow DescribeConfigs.")
    return {
        name: {setting: each["value"] for setting, each in described[name].items()}
        for name in names
    }


def mending_command(cluster: Cluster, topic: str, settings: dict[str, str]) -> str:
    changes = ",".join(f"{name}={value}" for name, value in settings.items())
    return (
        f"kafka-configs.sh --bootstrap-server {cluster.kafka} --alter --topic {topic} "
        f"--add-config {changes}"
    )


def _agreed_partitions(existing: dict[str, Topic], wanted: int | None) -> int:
    for topic in existing.values():
        wanted = wanted or topic.partitions
        if topic.partitions != wanted:
            raise BadInput(
                f"The topic {topic.name} exists with {topic.partitions} partitions, not {wanted}; "
                "all four topics need the same count, and only a restore changes it."
            )
    return wanted or DEFAULT_PARTITIONS


def _shape(partitions: int, replication: int, settings: dict[str, str]) -> dict[str, Any]:
    durable = {
        "min.insync.replicas": str(max(1, replication - 1)),
        "unclean.leader.election.enable": "false",
    }
    shape = {"num_partitions": partitions, "replication_factor": replication}
    return shape | {"configs": settings | durable}


def _create(client: KafkaAdminClient, topics: dict[str, Any]) -> None:
    for result in client.create_topics(topics, raise_errors=False)["topics"]:
        if result["error_code"] not in (0, TopicAlreadyExistsError.errno):
            raise for_code(result["error_code"])(result["error_message"])
    deadline = time.monotonic() + PATIENCE_SECONDS
    while len(_describe(client, list(topics))) < len(topics):
        if time.monotonic() > deadline:
            raise Unfinished("The topics were created, but the brokers do not list them yet.")
        time.sleep(0.05)


def _describe(client: KafkaAdminClient, names: list[str]) -> dict[str, Topic]:
    found = {}
    for topic in client.describe_topics(names):
        if topic["error_code"] == 0:
            name, partitions = topic["name"], topic["partitions"]
            replication = max((len(each["replica_nodes"]) for each in partitions), default=0)
            found[name] = Topic(name, str(topic.get("topic_id")), len(partitions), replication)
        elif topic["error_code"] != UnknownTopicOrPartitionError.errno:
            raise for_code(topic["error_code"])(topic["name"])
    return found
