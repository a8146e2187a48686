"""An archiver's run: opening its file, and what it does when something stops its reading."""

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
from roundproof_ledger.store.bookmarks import recorded_location
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import Tampered, Unsafe
from roundproof_services.alarms import raise_alarm
from roundproof_services.archiver.archive import Archive, Unsound
from roundproof_services.archiver.cosigning import Cosigning
from roundproof_services.archiver.freshness import FreshnessFile
from roundproof_services.archiver.reading import catch_up, follow
from roundproof_services.archiver.shelving import (
    RETRY_SECONDS,
    Shelving,
    VolumePlan,
    point_at_volumes,
)
from roundproof_services.monitoring import Heartbeat, announce
from roundproof_services.topic_checks import is_still_there, what_is_missing
from roundproof_services.transaction_monitor import TransactionMonitor
from roundproof_services.witnessing.witnessing import Witnessing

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
    witnessing: Witnessing | None = None,
) -> Archived:
    """Commits, and signs, at most once in `every` seconds. Gives what is new."""
    if following:
        announce("archiver")
    (topic,) = find_topics(cluster, cluster.ledger)
    opened = partial(_opened, cluster, topic, ledger, signer, plan, witnessing, progress)

    def run() -> Archived:
        with opened({}) as (archive, reader, shelving), ExitStack() as stack:
            catch_up(archive, reader, every, progress)
            if shelving:
                shelving.caught_up()
            if witnessing and following:
                stack.enter_context(Cosigning(witnessing, archive).following(ledger))
            elif witnessing:
                Cosigning(witnessing, archive).once()
            elif any(any(archive.store.cosigned_notes(pit)) for pit in archive.store.pits()):
                _log.warning("Nothing more is cosigned unless the archiver has its --policy.")
            if following:
                _log.info("The archive is up to date, and following.")
                with TransactionMonitor(cluster, topic) as monitor:
                    check = partial(is_still_there, cluster, topic)
                    freshness = FreshnessFile(ledger, monitor)
                    follow(archive, reader, every, following, check, freshness)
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
    witnessing: Witnessing | None,
    progress: Progress,
    stops: Mapping[int, int],
) -> Iterator[_Opened]:
    with Store.writing(ledger) as store, ExitStack() as stack:
        if plan:
            point_at_volumes(store, plan)
        elif location := recorded_location(store.sql):
            _log.warning("Nothing more is sealed unless the archiver has --volumes %s.", location)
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
            shelving = stack.enter_context(Shelving(plan, ledger, store, topic, witnessing))
            archive.after_commit.append(shelving.after_commit)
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
                return catch_up(archive, reader, every, progress)
        except Unsound as another:
            raise_alarm("archive_stopped", str(another))
            stops[another.partition] = another.offset
