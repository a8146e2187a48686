"""Reading the ledger topic into an archive: up to now, or for as long as it runs."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from operator import call
from pathlib import Path
from typing import NamedTuple

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import Behind
from roundproof_client.reader import TopicReader
from roundproof_client.restored.plans import check_finished, plan_of
from roundproof_client.restored.rejoining import NotInTopic, find_in_topic, held_in
from roundproof_client.topics import Topic, find_topics, log_starts
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.notes import notes_of
from roundproof_ledger.errors import VolumeTrouble
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import Tampered, Unfinished, Unsafe
from roundproof_services.alarms import raise_alarm
from roundproof_services.archiver.archive import Archive, Unsound
from roundproof_services.archiver.freshness import FreshnessFile
from roundproof_services.archiver.shelving import (
    RETRY_SECONDS,
    Shelving,
    VolumePlan,
    point_at_volumes,
)
from roundproof_services.monitoring import Heartbeat, announce
from roundproof_services.topic_checks import CHECK_SECONDS, is_still_there, what_is_missing
from roundproof_services.transaction_monitor import TransactionMonitor

_Opened = tuple[Archive, TopicReader, Shelving | None]
_log = logging.getLogger("roundproof.archiver")


class Archived(NamedTuple):
    entries: int
    volumes: int = 0


def run_archiver(
    cluster: Cluster,
    ledger: Path,
    signer: Signer | None,
    *,
    every: float = 1,
    following: Heartbeat | None = None,
    progress: Progress = lambda _: None,
    plan: VolumePlan | None = None,
) -> Archived:
    """Commits, and signs, at most once in `every` seconds. Gives what is new."""
    if following:
        announce("archiver")
    (topic,) = find_topics(cluster, cluster.ledger)
    opened = partial(_opened, cluster, topic, ledger, signer, plan, progress)

    def run() -> Archived:
        with opened({}) as (archive, reader, shelving):
            _catch_up(archive, reader, every, progress)
            if following:
                _log.info("The archive is up to date, and following.")
                with TransactionMonitor(cluster, topic) as monitor:
                    check = partial(is_still_there, cluster, topic)
                    freshness = FreshnessFile(ledger, monitor)
                    _follow(archive, reader, every, following, check, freshness)
            if shelving:
                shelving.finish()
            return Archived(archive.entries, shelving.count if shelving else 0)

    def run_in_spite_of_trims() -> Archived:
        """A trim may overtake its reader, and volumes then have what it missed."""
        while True:
            starts = log_starts(cluster, topic)
            try:
                return run()
            except Unsafe:
                if log_starts(cluster, topic) == starts:
                    raise
                _log.info("The topic was trimmed while it was being read.")

    try:
        return (_in_spite_of_volumes if following else call)(run_in_spite_of_trims)
    except VolumeTrouble:
        raise
    except Behind as behind:
        raise_alarm(
            "archive_stopped", f"The archive is too far behind partition {behind.partition}."
        )
        raise what_is_missing(cluster, behind) from None
    except (Tampered, Unsafe) as error:
        raise_alarm("archive_stopped", str(error))
        rest = ""
        if isinstance(error, Unsound):
            _keep_what_is_sound(opened, error, every, progress)
            rest = " It holds every entry before that, and all of the other partitions."
        raise Tampered(
            None, None, f"The archive has stopped, and signed none of that.{rest}"
        ) from error


def _in_spite_of_volumes(run: Callable[[], Archived]) -> Archived:
    """An entry of an old round cannot be audited without that round, so the archive waits."""
    while True:
        try:
            return run()
        except VolumeTrouble as trouble:
            raise_alarm("volumes_away", f"{trouble} The archive needs old entries, and waits.")
            time.sleep(RETRY_SECONDS)


@contextmanager
def _opened(
    cluster: Cluster,
    topic: Topic,
    ledger: Path,
    signer: Signer | None,
    plan: VolumePlan | None,
    progress: Progress,
    stops: Mapping[int, int],
) -> Iterator[_Opened]:
    with Store.writing(ledger) as store, ExitStack() as stack:
        if plan:
            point_at_volumes(store, plan)
        if store.rejoined_topic != topic.id and (restore := plan_of(cluster, topic)):
            check_finished(cluster, topic, restore)
            _rejoin(cluster, topic, store, progress)
        archive = Archive(store, topic.partitions, signer, stops)
        archive.check_what_it_holds(progress, plan.other_keys if plan else ())
        notes = notes_of(cluster, topic, LedgerNote) if store.rejoined_topic else {}
        archive.join(topic.id, log_starts(cluster, topic), notes, plan.trusted if plan else None)
        shelving = None
        if plan:
            archive.commit()
            shelving = stack.enter_context(Shelving(plan, ledger, store, topic))
            archive.after_commit = shelving.let_go
        starts = {number: each.start for number, each in enumerate(archive.followers)}
        with TopicReader(cluster, topic, starts) as reader:
            yield archive, reader, shelving


def _rejoin(cluster: Cluster, topic: Topic, store: Store, progress: Progress) -> None:
    pits = held_in([store])
    try:
        found = find_in_topic(cluster, topic, pits, progress, allows_strays=True) if pits else {}
        store.rejoin(topic.id, found)
    except NotInTopic as lack:
        raise Unsafe(
            f"{lack} that this archive holds from before the restore. If nothing has been played "
            "since, restore again into new topics, with this file among the sources. Otherwise "
            "keep it as evidence, and archive to a new one."
        ) from None


def _keep_what_is_sound(
    opened: Callable[[Mapping[int, int]], AbstractContextManager[_Opened]],
    fault: Unsound,
    every: float,
    progress: Progress,
) -> None:
    """The remedy is a restore from this file, so it must lack nothing that a worker committed."""
    stops = {fault.partition: fault.offset}
    while True:
        try:
            with opened(stops) as (archive, reader, _):
                return _catch_up(archive, reader, every, progress)
        except Unsound as another:
            raise_alarm("archive_stopped", str(another))
            stops[another.partition] = another.offset


def _catch_up(archive: Archive, reader: TopicReader, every: float, progress: Progress) -> None:
    for partition, end in reader.ends().items():
        archive.followers[partition].check_length(end)
    committed_at = time.monotonic()
    for records in reader.catch_up():
        archive.take(records)
        progress(len(records))
        if time.monotonic() - committed_at > every:
            archive.commit()
            committed_at = time.monotonic()
    for follower in archive.followers:
        follower.check_compared()
    archive.check_nothing_waits()
    archive.commit()


def _follow(
    archive: Archive,
    reader: TopicReader,
    every: float,
    heartbeat: Heartbeat,
    check: Callable[[], bool],
    freshness: FreshnessFile,
) -> None:
    committed_at, checked_at, reading = time.monotonic(), 0.0, _Reading(reader)
    while True:
        archive.take(reader.poll())
        if time.monotonic() - committed_at > every:
            archive.commit()
            freshness.committed(reader)
            committed_at = time.monotonic()
        if time.monotonic() - checked_at > CHECK_SECONDS:
            if check() and reading.is_going_on():
                heartbeat.beat()
            checked_at = time.monotonic()


class _Reading:
    """A broker may answer for the topic and yet give none of one partition's records."""

    def __init__(self, reader: TopicReader) -> None:
        self._reader = reader
        self._behind_at: dict[int, int] = {}

    def is_going_on(self) -> bool:
        """Whether each partition that had records waiting at the last call has moved since."""
        try:
            ends, positions = self._reader.ends(), self._reader.positions()
        except Unfinished as error:
            _log.warning("%s", error)
            return False
        has_moved = all(positions[at] != was for at, was in self._behind_at.items())
        self._behind_at = {at: now for at, now in positions.items() if now < ends[at]}
        return has_moved
