"""A restore from start to end: audit the sources, fill the topics, and say how far they reach."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import check_partitions, find_topics
from roundproof_ledger.recorded import event_in
from roundproof_ledger.sources import Progress
from roundproof_replay.trust import Trust
from roundproof_schemas.fields import utc_text
from roundproof_services.restore.draining import check_drained
from roundproof_services.restore.sources import PitCopy, longest_copies
from roundproof_services.restore.target import Target


class Destination(NamedTuple):
    cluster: Cluster
    partitions: int | None = None
    replication: int | None = None
    keep: timedelta | None = None
    """How much of what volumes hold is copied. With None, all of it."""


@dataclass(frozen=True, slots=True)
class Reach:
    """How far one pit was restored."""

    pit: str
    entries: int
    last_event_at: str | None
    open_rounds: int
    wallet_seqs: dict[str, int]
    """The last instruction's, by operator."""
    source: str
    signed_by: str | None
    not_covered: int
    """How many of its last entries no trusted checkpoint covers."""
    left_in_volumes: int
    """How many of its first entries were not copied."""


@dataclass(frozen=True, slots=True)
class Restored:
    changed: bool
    partitions: int
    pits: list[Reach]


def restore(
    sources: Sequence[Path],
    to: Destination,
    trust: Trust | None = None,
    leaving: Cluster | None = None,
    auditing: Progress = lambda _: None,
    writing: Progress = lambda _: None,
) -> Restored:
    """`leaving` is the cluster of a planned move, which must be drained."""
    check_partitions(to.cluster, to.partitions)  # A wrong address should not wait for the audit.
    with ExitStack() as stack:
        pits = longest_copies(stack, sources, trust, auditing, to.keep)
        target = Target(to.cluster, pits, writing)
        if changed := not target.is_filled():
            if leaving:
                check_drained(leaving, pits)
            target.fill(to.partitions, to.replication)
        (ledger,) = find_topics(to.cluster, to.cluster.ledger)
        return Restored(changed, ledger.partitions, list(map(_reach_of, pits)))


def _reach_of(copy: PitCopy) -> Reach:
    store, head, signed = copy.store, copy.head, copy.signed
    newest_first = (store.entry(head, seq) for seq in range(head.size, 1, -1))
    last_event = None if ":" in head.pit else next(filter(None, map(event_in, newest_first)), None)
    return Reach(
        pit=head.pit,
        entries=head.size,
        last_event_at=utc_text(last_event.at) if last_event else None,
        open_rounds=head.open_rounds,
        wallet_seqs=dict(sorted(head.wallet_seqs.items())),
        source=str(copy.path),
        signed_by=signed.signer if signed else None,
        not_covered=head.size - (signed.checkpoint.size if signed else 0),
        left_in_volumes=copy.left_out,
    )
