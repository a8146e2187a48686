"""Anomalies as they come, from a growing ledger file or from Kafka, counted for Prometheus."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

from prometheus_client import Counter

from roundproof_analysis.anomalies.anomaly import KINDS, Anomaly
from roundproof_analysis.anomalies.monitor import AnomalyMonitor
from roundproof_analysis.anomalies.reach import Reach
from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import Follower
from roundproof_client.reader import Record, TopicReader
from roundproof_client.topics import find_topics
from roundproof_client.trimmed.notes import check_whole
from roundproof_ledger.errors import NotSqlite, StoreAway
from roundproof_ledger.store.reader import open_volumes
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.locations import is_location
from roundproof_replay.periods import Period
from roundproof_schemas.errors import BadInput
from roundproof_services.monitoring import Heartbeat, announce
from roundproof_services.topic_checks import CHECK_SECONDS, is_still_there

POLL_SECONDS = 1
LOCATION_POLL_SECONDS = 3
RETRY_SECONDS = 3

_log = logging.getLogger("roundproof.watcher")
_raised = Counter("roundproof_watch_alarms", "Anomalies in play.", ["alarm", "pit"])


def follow(
    place: Path | str, prefix: str, pit: str | None, since: Period, heartbeat: Heartbeat
) -> Iterator[list[Anomaly]]:
    """First the anomalies of the history, or of `since`, then new ones, for as long as it runs."""
    announce("watcher")
    # Volumes come long after their play, so a wait for the next must not age their open rounds.
    is_shelved = isinstance(place, Path) and is_location(place)
    monitor = AnomalyMonitor(
        Reach(since=since if since.is_bounded else None),
        pit=pit,
        progress=heartbeat.beat,
        seconds=(lambda: 0) if is_shelved else time.monotonic,
    )
    if isinstance(place, Path):
        stores = _file_as_it_grows(place, heartbeat)
    else:
        stores = _topic_as_it_grows(Cluster.at(place, prefix), heartbeat)
    is_following = False
    with closing(monitor):
        for store in stores:
            try:
                anomalies = monitor.poll(store)
            except StoreAway as away:
                _wait_for_store(away)
                continue
            _count(anomalies, monitor.pits)
            if anomalies:
                yield anomalies
            if not is_following:
                is_following = True
                _log.info("The watch is up to date, and following.")


def _wait_for_store(away: StoreAway) -> None:
    _log.warning("%s The watch waits, and goes on from where it is.", away)
    time.sleep(RETRY_SECONDS)


def _count(anomalies: list[Anomaly], pits: list[str]) -> None:
    for pit in pits:
        for kind in KINDS:
            _raised.labels(kind, pit)  # A series that starts at 1 shows no increase.
    for anomaly in anomalies:
        _raised.labels(anomaly.kind, anomaly.pit).inc()


def _file_as_it_grows(path: Path, heartbeat: Heartbeat) -> Iterator[Store]:
    """Or a location. One that has never answered is more likely mistyped than away."""
    opener, has_answered = cache(open_volumes), False
    is_shelved = is_location(path)
    while True:
        try:
            if is_shelved and not is_location(path):
                raise StoreAway(f"There is no directory of volumes at {path}.")
            with Store.reading(path, opener=opener) as store:
                has_answered = True
                yield store
        except StoreAway as away:
            if not has_answered:
                raise
            _wait_for_store(away)
            continue
        except NotSqlite:
            raise BadInput(f"{path} is not a ledger file, so it cannot be followed.") from None
        heartbeat.beat()
        time.sleep(LOCATION_POLL_SECONDS if is_shelved else POLL_SECONDS)


def _topic_as_it_grows(cluster: Cluster, heartbeat: Heartbeat) -> Iterator[Store]:
    (topic,) = find_topics(cluster, cluster.ledger)
    check_whole(cluster, topic)
    starts = dict.fromkeys(range(topic.partitions), 0)
    with Store.scratch() as store, TopicReader(cluster, topic, starts) as reader:
        followers = [Follower(store, partition) for partition in starts]
        for records in reader.catch_up():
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
