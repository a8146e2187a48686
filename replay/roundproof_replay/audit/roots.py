"""`audit --root`: first controls prove only that their signers hold their own keys."""

from roundproof_ledger.codec import leaf_in
from roundproof_ledger.first_controls import Roots, is_rooted
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.recorded import event_in
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.store import Store
from roundproof_replay.findings import Finding, Notice, mismatch
from roundproof_schemas.events import ControlsPublished


def check_root(
    store: Store, pit: str, roots: Roots, since: Checkpoint | None
) -> Finding | Notice | str:
    """Of a pit whose entries have been verified. If all is well, gives the root's name."""
    reader = PitReader(store, pit)
    seq = min(store.controls_history(reader.head), default=None)
    if seq is None:
        return Notice(f"Pit {pit} has no controls, so no root vouches for it.", pit)
    first = reader.entry_at(seq)
    if since and seq <= since.size:
        proof = Tree(store, pit).proof(seq, since.size)
        since.check_inclusion(seq, leaf_in(store.data(pit, seq)), proof)
    event = event_in(first)
    if isinstance(event, ControlsPublished) and is_rooted(event, roots):
        return event.origin
    return mismatch(first, "holds first controls that no --root of their origin's name has signed")
