"""The draft of a volume, as an audit makes it: by deciding its events again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.drafts import Draft
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.reader import RoundPlace
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_replay.audit.since import DataAt


class AuditedDraft(Draft):
    """It keeps no entries, and reads its own from the record. A wrong one fails there anyway."""

    def __init__(self, pit: str, before: PitVolumes | None) -> None:
        super().__init__(pit, before)
        self.rounds: set[str] = set()
        """All that its entries name."""
        self.new_rounds: set[str] = set()
        self.asks_of_every_round = True
        """If not, a round is new where the record says so, and the caller must check that."""
        self._recorded: DataAt | None = None
        self._prove: Callable[[int, bytes], None] | None = None

    def read_from(self, recorded: DataAt, prove: Callable[[int, bytes], None] | None) -> None:
        """`prove` is given each entry that is read from earlier volumes."""
        self._recorded, self._prove = recorded, prove

    def stop_indexing(self) -> None:
        self._indexer = self._hours = None

    def data(self, pit: str, seq: int) -> bytes:
        if self._recorded and seq >= self.first:
            return self._recorded(seq)
        data = super().data(pit, seq)
        if self._prove:
            self._prove(seq, data)
        return data

    def _save_entries(self, rows: list[tuple[str, int, bytes]]) -> None:
        pass

    def _save_rounds(self, head: Head) -> None:
        self.rounds.update(head.unsaved_rounds)
        super()._save_rounds(head)

    def _older_round_row(self, pit: str, round_id: str) -> RoundPlace | None:
        if round_id in self.new_rounds:
            return None
        entry = self.expected
        is_said_to_be_new = entry and entry.round == round_id and entry.prev is None
        is_taken_as_new = is_said_to_be_new and not self.asks_of_every_round
        row = None if is_taken_as_new else super()._older_round_row(pit, round_id)
        if round_id and not (row or self.asks_of_every_round):
            self.new_rounds.add(round_id)
        return row


@contextmanager
def tree_of(older: PitVolumes) -> Iterator[Tree]:
    with Store.scratch() as store:
        store.lean_on(older)
        yield Tree(store, older.pit)
