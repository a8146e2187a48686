"""Taking entries into an archive. Each is written again from its event, and must be the same.

With a key, every commit of the file is signed. So on a restart the last checkpoint vouches for all
that the file holds, and a file that it does not vouch for is audited before anything is signed.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping

from roundproof_client.follower import Follower, entry_in
from roundproof_client.reader import Record
from roundproof_client.restored.headers import is_copy
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_ledger.errors import NewerEntry, VolumeTrouble
from roundproof_ledger.proofs.checkpoints import Checkpoint, origin_of
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.notes import trusted_signer
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.copying import check_newer
from roundproof_ledger.store.store import Position, Store
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_replay.audit.audit import audit_pit
from roundproof_replay.audit.entry_verifier import EntryVerifier
from roundproof_replay.findings import Finding
from roundproof_schemas.entries import Entry, EventEntry
from roundproof_schemas.errors import Tampered, Unfinished
from roundproof_schemas.signed.keys import Verifier


class Unsound(Tampered):
    """One partition cannot be archived from `offset` on. The store's transaction is spoilt."""

    def __init__(self, cause: Tampered, partition: int, offset: int) -> None:
        super().__init__(None, None, str(cause))
        self.partition = partition
        self.offset = offset


class Archive:
    def __init__(
        self, store: Store, partitions: int, signer: Signer | None, stops: Mapping[int, int]
    ) -> None:
        """`stops` has the offset at which to leave each partition that is unsound."""
        self._stops = stops
        self.followers = [Follower(store, partition) for partition in range(partitions)]
        self.entries = 0
        self.after_commit: list[Callable[[list[Checkpoint]], None]] = []
        """Each is given the checkpoints that the commit signed."""
        self.store = store
        self._signer = signer
        self._verifier = EntryVerifier(store)
        self._waiting: dict[int, list[tuple[Entry, Record]]] = defaultdict(list)
        self._positions: dict[int, Position] = {}
        self._unsigned: set[str] = set()

    def check_what_it_holds(self, progress: Progress, others: Collection[Verifier] = ()) -> None:
        """What one of the `others` has signed is not audited again."""
        if not self._signer:
            return
        for pit in self.store.pits():
            if not self._is_vouched_for(pit, [self._signer.verifier]):
                if not self._is_vouched_for(pit, others):
                    _stop_at(audit_pit(self.store, pit, progress).findings)
                self._unsigned.add(pit)
            elif not self._is_under(pit, origin_of(pit, self._signer.origin)):
                self._unsigned.add(pit)

    def join(
        self,
        topic_id: str,
        starts: Mapping[int, int],
        notes: Mapping[int, LedgerNote | None],
        trusted: TrustedVolumes | None,
    ) -> None:
        """Take what the topic lacks from volumes. Their signer has audited it."""
        before = self.store.sizes()
        for partition, follower in enumerate(self.followers):
            deque(follower.join(topic_id, starts[partition], trusted), maxlen=0)
            deque(follower.take_left_out(topic_id, notes.get(partition), trusted), maxlen=0)
        self.store.save()
        self._unsigned |= {pit for pit, _ in self.store.sizes().items() - before.items()}

    def take(self, records: Iterable[Record]) -> None:
        """An event goes in together with its results, so a reader never sees half of a close."""
        for record in records:
            partition = record.partition
            if record.offset >= self._stops.get(partition, math.inf):
                continue
            start = self._waiting[partition][0][1] if partition in self._waiting else record
            try:
                self._take(record)
            except VolumeTrouble:
                raise
            except Tampered as error:
                raise Unsound(error, partition, start.offset) from error

    def check_nothing_waits(self) -> None:
        """Call this where the topic's committed records end."""
        for group in self._waiting.values():
            entry, record = group[0]
            cause = Tampered(entry.pit, entry.seq, "was committed without all of its results")
            raise Unsound(cause, record.partition, record.offset)

    def commit(self) -> None:
        for partition, position in self._positions.items():
            self.followers[partition].move_to(position)
        signed = list(filter(None, map(self._sign, sorted(self._unsigned))))
        self.store.commit()
        self._positions.clear()
        self._unsigned.clear()
        for tell in self.after_commit:
            tell(signed)

    def _take(self, record: Record) -> None:
        if not self.followers[record.partition].is_new(record.offset, record.value):
            return
        entry = self._entry_in(record)
        if is_copy(record.headers) and self._holds(entry, record.value):
            self._positions[record.partition] = Position(record.offset, entry.pit, entry.seq)
            return
        group = self._waiting[record.partition]
        group.append((entry, record))
        first, _ = group[0]
        if not isinstance(first, EventEntry) or len(group) > first.caused:
            self._take_group(self._waiting.pop(record.partition))
        elif len(group) == 1:  # No results may ever follow a stranger's copy of an event.
            head = self.store.head(entry.pit)
            if entry.seq != (due := head.size + 1 if head else 1):
                raise Tampered(entry.pit, due, f"should come next, but entry {entry.seq} does")

    def _entry_in(self, record: Record) -> Entry:
        try:
            return entry_in(record)
        except NewerEntry as newer:
            head = self.store.head(newer.pit)
            check_newer(newer, record.value, *((head.secret, head.size) if head else (None, 0)))
            raise

    def _holds(self, entry: Entry, data: bytes) -> bool:
        """From before the restore, which may have had more from other sources."""
        head = self.store.head(entry.pit)
        return bool(
            head and entry.seq <= head.size and self.store.data(entry.pit, entry.seq) == data
        )

    def _take_group(self, group: list[tuple[Entry, Record]]) -> None:
        pit = group[0][0].pit
        head = self.store.head(pit)
        start, (_, last) = head.size + 1 if head else 1, group[-1]
        _stop_at(self._verifier.check(pit, start, [record.value for _, record in group])[1])
        self._positions[last.partition] = Position(last.offset, pit, start + len(group) - 1)
        self._unsigned.add(pit)
        self.entries += len(group)

    def _is_vouched_for(self, pit: str, keys: Collection[Verifier]) -> bool:
        head, last = self.store.head(pit), Checkpoint.latest(self.store, pit)
        if not (head and last and keys):
            return False
        try:
            trusted_signer(last.note, list(keys))
        except Unfinished:
            return False  # The key is new.
        return (last.pit, last.size, last.root) == (pit, head.size, head.root)

    def _is_under(self, pit: str, origin: str) -> bool:
        return bool((last := Checkpoint.latest(self.store, pit)) and last.origin == origin)

    def _sign(self, pit: str) -> Checkpoint | None:
        head, last = self.store.head(pit), Checkpoint.latest(self.store, pit)
        if not (head and self._signer):
            return None
        if last and not Tree(self.store, pit).extends(last.size, last.root, head.size, head.root):
            raise Tampered(pit, head.size, f"does not extend the checkpoint at {last.size}")
        signed = Checkpoint.sign(pit, head.size, head.root, self._signer)
        signed.keep(self.store)
        return signed


def _stop_at(findings: list[Finding]) -> None:
    if findings:
        first = findings[0]
        values = f" ({first.field}: recorded {first.recorded!r}, recomputed {first.recomputed!r})"
        raise Tampered(
            None, None, first.problem.removesuffix(".") + values * bool(first.field) + "."
        )
