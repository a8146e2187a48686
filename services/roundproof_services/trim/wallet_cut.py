"""Checking a wallet partition's oldest records against volumes, and finding its cut."""

from collections.abc import Iterator

import msgspec

from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import Record
from roundproof_client.restored.headers import COPY, restored_topic_in
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import LastInstruction, WalletNote
from roundproof_ledger.codec import instruction_in
from roundproof_ledger.sources import Progress
from roundproof_services.delivery.sequencing import Identity
from roundproof_services.delivery.unsent import Unsent
from roundproof_services.trim.cuts import NOT_SEALED, TOO_YOUNG, Cut
from roundproof_services.trim.edges import Edge, records_and_edges
from roundproof_services.trim.held import Held, pit_of

_identity_in = msgspec.json.Decoder(Identity).decode


def wallet_cut(
    cluster: Cluster,
    topic: Topic,
    base: WalletNote,
    held: Held,
    unsent: Unsent,
    until_ms: int,
    progress: Progress,
) -> tuple[Cut, WalletNote]:
    """`base` is the note of the present log start."""
    partition = held.watermark.partition
    cut, why = Cut(topic.name, partition, base.cut, base.cut), None
    sizes, lasts = dict(base.sizes), {pit: dict(each) for pit, each in base.lasts.items()}
    is_restored = base.is_restored
    streams: dict[str, Iterator[tuple[int, bytes]]] = {}
    since: list[tuple[Record, Identity, int]] = []
    for each in records_and_edges(cluster, topic, partition, base.cut):
        if isinstance(each, Edge):
            for record, to, seq in since:
                of_pit, sizes[to.pit] = lasts.setdefault(to.pit, {}), seq
                of_pit[to.operator] = _last(record, to.seq, of_pit.get(to.operator))
            since.clear()
            cut.move_to(each.offset)
            continue
        if (pit := pit_of(each)) not in streams:
            streams[pit] = _instructions(held, pit, base.sizes.get(pit, 0))
        if each.timestamp > until_ms or not (found := next(streams[pit], None)):
            why = TOO_YOUNG if each.timestamp > until_ms else NOT_SEALED
            break
        if found[1] != each.value:
            raise held.lacks(topic, each)
        identity = _identity_in(each.value)
        if why := unsent.why_needed(identity.operator, partition, each.offset):
            break
        is_restored |= restored_topic_in(each.headers) is not None
        since.append((each, identity, found[0]))
        cut.count()
        progress(1)
    cut.stop(why)
    return cut, WalletNote(
        cut=cut.offset,
        location=held.volumes.url,
        sizes=sizes,
        lasts=lasts,
        is_restored=is_restored,
        has_deliverer=unsent.has_deliverer,
    )


def _instructions(held: Held, pit: str, after: int) -> Iterator[tuple[int, bytes]]:
    """Each with the `seq` of its entry."""
    return ((seq, text) for seq, data in held.entries(pit, after) if (text := instruction_in(data)))


def _last(record: Record, seq: int, before: LastInstruction | None) -> LastInstruction:
    copies = before.copies if before else {}
    if kind := dict(record.headers).get(COPY[0]):
        copies = copies | {kind.decode(errors="replace"): seq}
    return LastInstruction(seq, record.offset, copies)
