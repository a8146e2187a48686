"""The notes that stand in for what a restore leaves in volumes, as they do after a trim."""

from collections.abc import Sequence

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import Topic
from roundproof_client.trimmed.formats import LastInstruction, LedgerNote, WalletNote
from roundproof_client.trimmed.keeping import PitAt, write_ledger_note
from roundproof_client.trimmed.records import NoteRecords
from roundproof_ledger.volumes.location_store import LocationStore
from roundproof_services.restore.lineage import Lineage
from roundproof_services.restore.sources import PitCopy


def left_out_by_note(cluster: Cluster, ledger: Topic, partition: int) -> dict[str, bytes]:
    """Each pit's root. A restore that was stopped before its first entry may have left a note."""
    note = NoteRecords(cluster, ledger, partition).note_for(0, LedgerNote)
    return {pit: each.root for pit, each in note.pits.items()} if note else {}


def write_notes(
    cluster: Cluster,
    topics: tuple[Topic, Topic],
    partition: int,
    pits: Sequence[PitCopy],
    lineage: Lineage,
) -> None:
    """Beside the ledger topic and the wallet topic. Writing them again changes nothing."""
    if not (bases := [each.base for each in pits if each.base]):
        return
    (ledger, wallet), location = topics, bases[0].volumes.url
    lasts = {
        base.pit: {
            operator: LastInstruction(base.state.wallets[operator], 0, copies)
            for operator, copies in lineage.copies_until(base).items()
        }
        for base in bases
    }
    sizes = {base.pit: base.last for base in bases}
    of_wallet = WalletNote(cut=0, location=location, sizes=sizes, lasts=lasts, is_restored=True)
    with LocationStore.standing_at(bases) as store:
        places = {pit: PitAt(store, size) for pit, size in sizes.items()}
        of_ledger = LedgerNote(cut=0, location=location, pits={})
        write_ledger_note(cluster, ledger, partition, of_ledger, places)
    NoteRecords(cluster, wallet, partition).write(of_wallet)
