"""Filling the topics, or finding that they need no filling or must not be touched."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import aclosing
from functools import partial
from hashlib import sha256

from roundproof_client.connection.clients import home_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.reader import TopicReader, first_records
from roundproof_client.restored.headers import is_copy
from roundproof_client.restored.plans import RestorePlan, is_finished, plan_in, plan_of
from roundproof_client.restored.rejoining import Held, NotInTopic, find_in_topic
from roundproof_client.topics import Topic, create_topics, existing_topics, find_topics, log_starts
from roundproof_client.trimmed.notes import has_notes
from roundproof_ledger.sources import Progress
from roundproof_schemas.errors import Unfinished, Unsafe
from roundproof_services.restore.copies import Place, transactions
from roundproof_services.restore.lineage import Lineage
from roundproof_services.restore.notes import left_out_by_note, write_notes
from roundproof_services.restore.sources import PitCopy
from roundproof_services.status import workers_of
from roundproof_services.worker.kafka.kafka_log import KafkaLog
from roundproof_services.worker.kafka.log import LogTrouble
from roundproof_services.worker.safety import check_history, check_topics, topic_ids

TRANSACTION_SECONDS = 60
TRIES = 5


class Target:
    def __init__(self, cluster: Cluster, pits: Sequence[PitCopy], progress: Progress) -> None:
        self._cluster, self._pits, self._progress = cluster, pits, progress
        heads = "".join(
            f"{each.head.pit} {each.head.size} {each.head.root.hex()}\n" for each in pits
        )
        heads += "".join(f"{each.head.pit} after {each.left_out}\n" for each in pits if each.base)
        self._digest = sha256(heads.encode()).hexdigest()
        self._lineage = Lineage(pits)
        self._is_guarded = False

    def is_filled(self) -> bool:
        """Whether it holds every entry already. Raises if it holds anything else."""
        cluster, topics = self._cluster, existing_topics(self._cluster)
        ledger, wallet = topics.get(cluster.ledger), topics.get(cluster.wallet)
        if not (ledger and _was_written(cluster, ledger)):
            if wallet and _was_written(cluster, wallet):
                raise self._taken(f"{wallet.name} has instructions")
            return False
        plan = plan_of(cluster, ledger)
        if plan and not is_finished(cluster, ledger, plan):
            if plan.digest != self._digest:
                raise self._taken(f"{ledger.name} is half restored, from other sources or --keep")
            return False
        try:
            held = {each.head.pit: Held(each.store, each.head) for each in self._pits}
            find_in_topic(cluster, ledger, held, self._progress)
        except NotInTopic as lack:
            raise self._taken(str(lack)) from None
        check_history(cluster, check_topics(cluster))  # A mirror has the entries too.
        return True

    def fill(self, partitions: int | None, replication: int | None) -> None:
        """No worker starts without the meters topic, so that is made only after the plan."""
        cluster = self._cluster
        self._check_no_worker()
        create_topics(cluster, partitions, replication, except_for=cluster.meters)
        events, ledger, wallet = find_topics(
            cluster, cluster.events, cluster.ledger, cluster.wallet
        )
        by_partition = defaultdict(list)
        for each in self._pits:
            by_partition[home_of(each.head.pit, ledger.partitions)].append(each)
        ids = topic_ids(events, ledger, wallet)
        plan = RestorePlan(self._digest, ledger.partitions, ids, max(by_partition))
        self._check_notes(ledger, by_partition)
        for partition, pits in sorted(by_partition.items()):
            write_notes(cluster, (ledger, wallet), partition, pits, self._lineage)
            _with_retries(partial(self._fill, ledger, partition, pits, plan, replication))

    async def _fill(
        self,
        ledger: Topic,
        partition: int,
        pits: list[PitCopy],
        plan: RestorePlan,
        replication: int | None,
    ) -> None:
        """Under the workers' own transactional id, so that no two writers can both commit."""
        async with aclosing(KafkaLog(self._cluster, partition, TRANSACTION_SECONDS)) as log:
            await log.fence()
            if done := self._last_copied(ledger, partition, plan):
                self._after_the_plan(replication)
            for transaction in transactions(pits, plan, self._lineage, done):
                await log.send(transaction)
                await log.commit()
                self._after_the_plan(replication)
                self._progress(len(transaction.entries))

    def _check_notes(self, ledger: Topic, by_partition: Mapping[int, list[PitCopy]]) -> None:
        for partition in range(ledger.partitions) if has_notes(self._cluster, ledger) else ():
            bases = filter(None, (each.base for each in by_partition.get(partition, ())))
            due = {base.pit: base.root(base.last) for base in bases}
            if left_out_by_note(self._cluster, ledger, partition) not in ({}, due):
                raise self._taken(f"{ledger.name} was begun with other sources or --keep")

    def _after_the_plan(self, replication: int | None) -> None:
        """From now on no worker will start. One may have started until now."""
        if not self._is_guarded:
            create_topics(self._cluster, None, replication)
            check_topics(self._cluster)
            self._check_no_worker()
            self._is_guarded = True

    def _last_copied(self, ledger: Topic, partition: int, plan: RestorePlan) -> Place | None:
        with TopicReader(self._cluster, ledger, {partition: 0}) as reader:
            last = reader.last_records().get(partition)
            if last is None:
                return None
            first = next(reader.between({partition: reader.span(partition)}, at_most=1))
        if plan_in(first) != plan or not is_copy(last.headers):
            raise self._taken(f"Partition {partition} of {ledger.name} has others' records")
        entry = entry_in(last)
        return entry.pit, entry.seq

    def _check_no_worker(self) -> None:
        if workers := workers_of(self._cluster):
            raise Unsafe(
                f"The worker {workers[0]['client_id']} is running on these topics. Stop every "
                "worker, and run this again. One that was killed counts until its session ends."
            )

    def _taken(self, why: str) -> Unsafe:
        return Unsafe(
            f"{why}, so the topics of prefix {self._cluster.prefix} hold another ledger, and were "
            "left as they are. Restore under a new --prefix, or to another cluster."
        )


def _was_written(cluster: Cluster, topic: Topic) -> bool:
    """One that a trim has emptied is not new."""
    return bool(first_records(cluster, topic)) or any(log_starts(cluster, topic).values())


def _with_retries(fill: Callable[[], Coroutine[None, None, None]]) -> None:
    """A new topic may have no leader yet. Each try finds out anew how far the last one got."""
    for tries_left in reversed(range(TRIES)):
        try:
            return asyncio.run(fill())
        except LogTrouble as trouble:
            if not tries_left:
                raise Unfinished(
                    f"The restore stopped ({trouble}); run it again to go on."
                ) from None
            time.sleep(0.5)
    return None
