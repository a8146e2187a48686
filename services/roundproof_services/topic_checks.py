"""A service that follows a topic looks now and then whether it is still the same one."""

import logging

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import Behind
from roundproof_client.topics import Topic, find_topics
from roundproof_client.trimmed.notes import trimmed_away
from roundproof_schemas.errors import Unfinished, Unsafe

CHECK_SECONDS = 10
_log = logging.getLogger("roundproof.topics")


def is_still_there(cluster: Cluster, topic: Topic, *, may_grow: bool = False) -> bool:
    """A quiet topic and a lost broker look alike, so only an answer from Kafka counts."""
    try:
        (now,) = find_topics(cluster, topic.name)
    except Unfinished as error:
        _log.warning("%s", error)
        return False
    if now.id != topic.id or (now.partitions != topic.partitions and not may_grow):
        raise Unsafe(f"The topic {topic.name} was made again, or given more partitions.")
    return True


def what_is_missing(cluster: Cluster, behind: Behind) -> Unsafe:
    (topic,) = find_topics(cluster, cluster.ledger)
    return Unsafe(f"{trimmed_away(cluster, topic, behind.partition)} {behind.reason}".strip())
