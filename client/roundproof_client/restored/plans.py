"""What a restore set out to write, and whether it has."""

from contextlib import suppress

import msgspec

from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import Record, TopicReader, first_records
from roundproof_client.restored.headers import LAST_COPY, PLAN, is_copy
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.notes import notes_of
from roundproof_ledger.codec import decode
from roundproof_ledger.unmarked_formats import refuse_newer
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
    return _plan_from(dict(first.headers).get(PLAN), f"ledger partition {first.partition}")


def plan_noted(note: LedgerNote | None) -> RestorePlan | None:
    return _plan_from(note.plan if note else None, "a trimmed ledger partition")


def plan_of(
    cluster: Cluster, ledger: Topic, *, uncommitted_too: bool = False
) -> RestorePlan | None:
    """None unless a restore has begun to fill this topic."""
    firsts = first_records(cluster, ledger, uncommitted_too=uncommitted_too)
    if plan := next(filter(None, map(plan_in, firsts.values())), None):
        return plan
    # A restore's own note does not count: it is there before the restore's first record.
    notes = (note for note in notes_of(cluster, ledger, LedgerNote).values() if note and note.cut)
    return next(filter(None, map(plan_noted, notes)), None)


def _plan_from(text: bytes | str | None, place: str) -> RestorePlan | None:
    if not text:
        return None
    refuse_newer(text, f"The plan of the restore that filled {place}")
    try:
        return msgspec.json.decode(text, type=RestorePlan)
    except msgspec.DecodeError:
        raise Tampered(None, None, f"The first record of {place} has a damaged header.") from None


def is_finished(cluster: Cluster, ledger: Topic, plan: RestorePlan) -> bool:
    """Read from the end. A stranger's record says nothing either way."""
    with_copies: set[int] = set()
    with TopicReader(cluster, ledger, {plan.last_partition: 0}) as reader:
        for record in reader.back_until(with_copies.__contains__):
            if LAST_COPY in record.headers or _is_a_worker_s(record):
                return True
            if is_copy(record.headers):
                with_copies.add(record.partition)
        # A trim deletes the last copy only once a worker has written after it.
        return not with_copies and reader.span(plan.last_partition).start > 0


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
