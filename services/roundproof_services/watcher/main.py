"""Anomalies as they come, from a growing ledger file or from Kafka, counted for Prometheus."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from prometheus_client import Counter

from roundproof_analysis.anomalies.anomaly import KINDS, Anomaly
from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import Follower
from roundproof_client.reader import Record, TopicReader
from roundproof_client.topics import find_topics
from roundproof_ledger.errors import NotSqlite
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import BadInput
from roundproof_services.monitoring import Heartbeat, announce
from roundproof_services.topic_checks import CHECK_SECONDS, is_still_there

POLL_SECONDS = 1

_log = logging.getLogger("roundproof.watcher")
_raised = Counter("roundproof_watch_alarms", "Anomalies in play.", ["alarm", "pit"])


def follow(
    place: Path | str, prefix: str, pit: str | None, heartbeat: Heartbeat
) -> Iterator[list[Anomaly]]:
    """First the anomalies of the whole history, then new ones, for as long as it runs."""
    announce("watcher")
    if isinstance(place, Path):
        stores = _file_as_it_grows(place, heartbeat)
    else:
        stores = _topic_as_it_grows(Cluster.at(place, prefix), heartbeat)
    with closing(AnomalyMonitor(pit=pit, progress=heartbeat.beat)) as monitor:
        for looks, store in enumerate(stores):
            anomalies = monitor.poll(store)
            _count(anomalies, monitor.pits)
            if anomalies:
                yield anomalies
            if not looks:
                _log.info("The watch is up to date, and following.")


def _count(anomalies: list[Anomaly], pits: list[str]) -> None:
    for pit in pits:
        for kind in KINDS:
            _raised.labels(kind, pit)  # A series that starts at 1 shows no increase.
    for anomaly in anomalies:
        _raised.labels(anomaly.kind, anomaly.pit).inc()


def _file_as_it_grows(path: Path, heartbeat: Heartbeat) -> Iterator[Store]:
    while True:
        try:
            with Store.reading(path) as store:
                yield store
        except NotSqlite:
            raise BadInput(f"{path} is not a ledger file, so it cannot be followed.") from None
        heartbeat.beat()
        time.sleep(POLL_SECONDS)


def _topic_as_it_grows(cluster: Cluster, heartbeat: Heartbeat) -> Iterator[Store]:
    (topic,) = find_topics(cluster, cluster.ledger)
    starts = dict.fromkeys(range(topic.partitions), 0)
    with Store.scratch() as store, TopicReader(cluster, topic, starts) as reader:
        followers = [Follower(store, partition) for partition in starts]
        for records in reader.until_now():
            _copy(followers, records)
            store.save()
            heartbeat.beat()
        checked_at = time.monotonic()
        while True:
            yield store
            looked_at = time.monotonic()
            while time.monotonic() - looked_at < POLL_SECONDS:
                _copy(followers, reader.poll())
            store.commit()
            if time.monotonic() - checked_at > CHECK_SECONDS:
                if is_still_there(cluster, topic):
                    heartbeat.beat()
                checked_at = time.monotonic()


def _copy(followers: list[Follower], records: list[Record]) -> None:
    by_partition = defaultdict(list)
    for record in records:
        by_partition[record.partition].append(record)
    for partition, some in by_partition.items():
        followers[partition].copy(some)
