"""`audit --since`: what ties the state that it starts from to the checkpoint.

The holder of a ledger can hash anything. So each old entry that a decision relies on is proved to
lie under the checkpoint's root, and so is the edge of the tree that the new entries extend.
"""

from collections import deque
from collections.abc import Callable

from roundproof_ledger.codec import decode_at, is_result, leaf_in
from roundproof_ledger.errors import VolumeDamaged, VolumeMissing
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.merkle import extend_edge, root_of_edge
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.head import Head
from roundproof_replay.findings import Notice
from roundproof_schemas.entries import EventEntry

REMEMBERED_PROOFS = 100_000
DataAt = Callable[[int], bytes]


class OldEntries:
    def __init__(self, since: Checkpoint, tree: Tree, remarks: list[Notice]) -> None:
        self._since, self._tree, self._remarks = since, tree, remarks
        self._proved: set[int] = set()

    def prove(self, seq: int, data: bytes) -> None:
        """Of the hash that it claims, which every reader checks against its bytes."""
        since = self._since
        if seq > since.size or seq in self._proved:
            return
        try:
            since.check_inclusion(seq, leaf_in(data), self._tree.proof(seq, since.size))
        except (VolumeDamaged, VolumeMissing) as error:
            self._remark_on(error)
        if len(self._proved) > REMEMBERED_PROOFS:
            self._proved.clear()
        self._proved.add(seq)

    def _remark_on(self, error: Exception) -> None:
        """Old volumes are not this audit's subject, and may be in cold storage."""
        remark = Notice(
            f"{error} So old entries of pit {self._since.pit} were taken from the copies that a "
            "trusted manifest vouches for, and not proved under the checkpoint.",
            self._since.pit,
        )
        if remark not in self._remarks:
            self._remarks.append(remark)


def start_under(since: Checkpoint, data_at: DataAt) -> int:
    """Its size, unless it falls among an event's results. Then that event is decided again."""
    cause = since.size
    while cause > 1 and is_result(data_at(cause)):
        cause -= 1
    entry = decode_at(data_at(cause), since.pit, cause)
    is_cut = isinstance(entry, EventEntry) and cause + entry.caused > since.size
    return cause - 1 if is_cut else since.size


def check_start(since: Checkpoint, head: Head | None, data_at: DataAt) -> None:
    """That whatever goes on from this head, through these entries, extends the checkpoint."""
    if head:
        head.extend_tree()
    size, edge = (head.size, list(head.edge)) if head else (0, [])
    leaves = [leaf_in(data_at(seq)) for seq in range(size + 1, since.size + 1)]
    deque(extend_edge(edge, size, leaves), maxlen=0)
    since.check_is(root_of_edge(edge))
