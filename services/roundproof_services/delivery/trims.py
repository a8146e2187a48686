"""Going on from where a trim has cut the wallet topic."""

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import find_topics, log_starts
from roundproof_client.trimmed.formats import WalletNote
from roundproof_client.trimmed.notes import notes_of, trimmed_away
from roundproof_services.delivery.parking import Parked
from roundproof_services.delivery.progress import Bookmark
from roundproof_services.delivery.sequencing import Seqs


def notes_ahead_of(cluster: Cluster, offsets: dict[int, int]) -> dict[int, WalletNote]:
    """Of the partitions in which reading from these offsets would miss something."""
    (topic,) = find_topics(cluster, cluster.wallet)
    starts = log_starts(cluster, topic)
    behind = [at for at, offset in offsets.items() if offset < starts[at] or not offset]
    notes = notes_of(cluster, topic, WalletNote, behind)
    for partition in (at for at, note in notes.items() if not note):
        raise trimmed_away(cluster, topic, partition)
    return {at: note for at, note in notes.items() if note}


def seqs_at_cut(note: WalletNote, operator: str) -> Seqs:
    return Seqs(note.cut, {pit: last.seq for pit, last in note.lasts_of(operator).items()})


def pass_cut(bookmark: Bookmark, operator: str, partition: int, note: WalletNote) -> None:
    """Parks if an instruction that is due has gone, as after a bookmark was lost."""
    reached = bookmark.offsets[partition]
    gone = {pit: last for pit, last in note.lasts_of(operator).items() if last.offset >= reached}
    if gone and (partition, reached) not in bookmark.accepted_gaps:
        pit = min(gone)
        raise Parked(
            f"the topic is trimmed up to instruction {gone[pit].seq} of pit {pit}, and nothing "
            f"says that all before that was sent. Give the wallet `roundproof export wallet "
            f"--ledger {note.location[:500]} --operator {operator}`, then run `redeliver "
            "--accept-gap`.",
            fault=(partition, "gap"),
        )
    bookmark.offsets[partition] = max(reached, note.cut)
