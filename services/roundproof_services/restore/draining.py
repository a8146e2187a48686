"""Before a planned move: the old cluster must have nothing left that the move would lose."""

from collections.abc import Sequence

from roundproof_client.connection.cluster import Cluster
from roundproof_client.follower import entry_in
from roundproof_client.reader import Record, TopicReader
from roundproof_client.topics import find_topics
from roundproof_client.trimmed.formats import LedgerNote, PitNote
from roundproof_client.trimmed.notes import notes_of
from roundproof_ledger.proofs.tree import Tree
from roundproof_schemas.errors import Unsafe
from roundproof_services.restore.sources import PitCopy
from roundproof_services.status import status, workers_of


def check_drained(old: Cluster, pits: Sequence[PitCopy]) -> None:
    """`pits` are about to be restored."""
    sizes = {each.head.pit: each.head.size for each in pits}
    now = status(old)
    problems = [f"the worker {each['client_id']} is running" for each in workers_of(old)]
    problems += [
        f"partition {each['partition']} has {each['lag']:,} events undecided"
        for each in now["partitions"]
        if each["lag"]
    ]
    (ledger,) = find_topics(old, old.ledger)
    with TopicReader(old, ledger, "newest") as reader:
        last_records = list(reader.last_records().values())
    notes = filter(None, notes_of(old, ledger, LedgerNote).values())
    trimmed = {pit: each for note in notes for pit, each in note.pits.items()}
    _check_same_ledger(old, last_records, trimmed, pits)
    lasts = {each.pit: each.seq for each in map(entry_in, last_records)}
    noted = {pit: each.size for pit, each in trimmed.items()}
    metered = {each["pit"]: each["last_entry"] for each in now["pits"]}
    problems += [
        f"pit {pit} has {size:,} entries, and the sources only {sizes.get(pit, 0):,}"
        for pit, size in (noted | metered | lasts).items()
        if size > sizes.get(pit, 0)
    ]
    if problems:
        raise Unsafe(
            f"The topics {old.prefix}.* at {old.kafka} are not ready to be left: "
            f"{'; '.join(problems[:10])}. Stop the game servers, let the workers catch up, stop "
            "them, and archive once more."
        )


def _check_same_ledger(
    old: Cluster, last_records: list[Record], trimmed: dict[str, PitNote], pits: Sequence[PitCopy]
) -> None:
    """Topics that were named by mistake may well be idle, while play goes on elsewhere."""
    copies = {each.head.pit: each for each in pits}

    def differs(record: Record) -> bool:
        entry = entry_in(record)
        copy = copies.get(entry.pit)
        if copy is None or entry.seq > copy.head.size:
            return False
        return copy.store.data(entry.pit, entry.seq) != record.value

    def differed(pit: str) -> bool:
        copy, note = copies.get(pit), trimmed[pit]
        if copy is None or note.size > copy.head.size:
            return False
        return Tree(copy.store, pit).root(note.size) != note.root

    is_empty = not (last_records or trimmed)
    if is_empty or any(map(differs, last_records)) or any(map(differed, trimmed)):
        raise Unsafe(
            f"The topics {old.prefix}.* at {old.kafka} do not hold the sources' ledger. Check the "
            "sources, --from-kafka and --from-prefix."
        )
