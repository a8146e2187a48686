"""What a restore set out to write, and whether it has."""

import msgspec

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.reader import Record, TopicReader
from roundproof_client.restored.headers import LAST_COPY, PLAN, is_copy
from roundproof_client.topics import Topic
from roundproof_schemas.errors import Tampered, Unsafe


class RestorePlan(msgspec.Struct, frozen=True):
    """On the first record of each ledger partition that a restore fills."""

    digest: str
    """Of every pit's size and Merkle root."""
    partitions: int
    topic_ids: dict[str, str]
    last_partition: int
    """They are filled in order, so the restore is finished when this one is."""

    @property
    def header(self) -> tuple[str, bytes]:
        return PLAN, msgspec.json.encode(self)


def plan_in(first: Record) -> RestorePlan | None:
    text = dict(first.headers).get(PLAN)
    try:
        return msgspec.json.decode(text, type=RestorePlan) if text else None
    except msgspec.DecodeError:
        problem = f"The first record of ledger partition {first.partition} has a damaged header."
        raise Tampered(None, None, problem) from None


def plan_of(cluster: Cluster, ledger: Topic) -> RestorePlan | None:
    """None unless a restore has begun to fill this topic."""
    with TopicReader(cluster, ledger, "oldest") as reader:
        return next(filter(None, map(plan_in, reader.first_records().values())), None)


def is_finished(cluster: Cluster, ledger: Topic, plan: RestorePlan) -> bool:
    with TopicReader(cluster, ledger, {plan.last_partition: 0}) as reader:
        last = reader.last_records().get(plan.last_partition)
    if last and not is_copy(last.headers):
        entry_in(last)  # A worker wrote it, so it came after the restore. A stranger's raises.
        return True
    return last is not None and LAST_COPY in last.headers


def check_finished(cluster: Cluster, ledger: Topic, plan: RestorePlan) -> None:
    if not is_finished(cluster, ledger, plan):
        raise half_restored(cluster.ledger)


def half_restored(topic: str) -> Unsafe:
    return Unsafe(
        f"A restore into {topic} has not finished, so it lacks entries. If `roundproof restore` "
        "is not still running, run it again with the same sources."
    )
