"""What a restore set out to write, and whether it has."""

from contextlib import suppress

import msgspec

from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import Record, TopicReader, first_records
from roundproof_client.restored.headers import LAST_COPY, PLAN, is_copy
from roundproof_client.topics import Topic
from roundproof_ledger.codec import decode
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


def plan_of(
    cluster: Cluster, ledger: Topic, *, uncommitted_too: bool = False
) -> RestorePlan | None:
    """None unless a restore has begun to fill this topic."""
    firsts = first_records(cluster, ledger, uncommitted_too=uncommitted_too)
    return next(filter(None, map(plan_in, firsts.values())), None)


def is_finished(cluster: Cluster, ledger: Topic, plan: RestorePlan) -> bool:
    """Read from the end. A stranger's record says nothing either way."""
    with_copies: set[int] = set()
    with TopicReader(cluster, ledger, {plan.last_partition: 0}) as reader:
        for record in reader.back_until(with_copies.__contains__):
            if LAST_COPY in record.headers or _is_a_worker_s(record):
                return True
            if is_copy(record.headers):
                with_copies.add(record.partition)
    return False


def _is_a_worker_s(record: Record) -> bool:
    """No worker writes until the restore has finished."""
    with suppress(Tampered):
        return not is_copy(record.headers) and decode(record.value) is not None
    return False


def check_finished(cluster: Cluster, ledger: Topic, plan: RestorePlan) -> None:
    if not is_finished(cluster, ledger, plan):
        raise half_restored(cluster.ledger)


def half_restored(topic: str) -> Unsafe:
    return Unsafe(
        f"A restore into {topic} has not finished, so it lacks entries. If `roundproof restore` "
        "is not still running, run it again with the same sources."
    )
