"""Taking up an audit in the middle of a ledger file, which records no state but its last.

The state at an earlier entry is read from the entries just before it. What those do not show, such
as where an old round ended, is taken from the first later entry that says so. The caller must
prove that state, or say that it rests on the record.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from sqlite3 import Connection

from roundproof_ledger.codec import decode_at, instruction_in, secret_in
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.checks.indexes import Difference, RebuiltIndexes
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.hours.index import Filed, save_hours
from roundproof_ledger.store.reader import RoundPlace
from roundproof_ledger.store.store import Store
from roundproof_schemas.entries import (
    EventEntry,
    InstructionEntry,
    JackpotEntry,
    LinkedEntry,
    MalformedEntry,
    RevisionEntry,
)
from roundproof_schemas.errors import RoundproofError

LOOK_BACK = 4096
"""The most entries that are read to prove an operator's last number."""
_OPERATORS = "SELECT count(*) FROM wallets WHERE pit = ?"
_NEW_ROWS = (
    ("rounds", ("pit", "round"), "last > :start"),
    ("nodes", ("pit", "level", "position"), "(position + 1) << level > :start"),
    ("wallets", ("pit", "operator"), "TRUE"),
)


class ResumedIndexes(RebuiltIndexes):
    def __init__(self, scratch: Connection, checked: Store, key: bytes) -> None:
        super().__init__(scratch, checked, key)
        self._start = 0
        self._prove: Callable[[int, bytes], None] | None = None
        self._ends: dict[str, int] = {}
        """The last entry before the start, of each round that was met on the way back."""
        self._taken: dict[str, RoundPlace] = {}

    def check_only_new(self, prove: Callable[[int, bytes], None]) -> None:
        """`prove` is given each entry that is read. Indexes that need all entries are not made."""
        self._prove = prove
        self._indexer = self._hours = None

    def resume(self, pit: str, start: int, end: int) -> None:
        """After entry `start`, which ends an event's results, to go on as far as `end`."""
        if not start:
            return
        self.has_every_round, self._start = False, start
        edge = Tree(self._checked, pit).edge(start)
        head = self._heads[pit] = Head(pit, secret_in(self.data(pit, 1), pit), start, edge)
        head.saved_size = start
        standing = self._look_back(head, self._numbering_said(pit, end))
        last = self._checked.last_of(Head(pit, head.secret), "")
        chain = (entry.seq for entry in self.walk_back(head, None, last, "prev"))
        self._take(pit, "", max(standing, next((seq for seq in chain if seq <= start), 0)))
        if self._hours:
            save_hours(self.sql, {}, {pit: Filed(start, head.figures)})

    def data(self, pit: str, seq: int) -> bytes:
        data = super().data(pit, seq)
        if self._prove:
            self._prove(seq, data)
        return data

    def _older_round_row(self, pit: str, round_id: str) -> RoundPlace | None:
        entry = self.expected
        return self._take(pit, round_id, entry.prev if entry and entry.round == round_id else None)

    def _take(self, pit: str, round_id: str, said: int | None) -> RoundPlace | None:
        """Where a round stood at the start, if its last entry there is said to be this one."""
        last = self._ends.get(round_id, said)
        if round_id not in self._taken and last and last <= self._start:
            opened = self._checked.opened_in(Head(pit, b""), round_id)
            is_old = type(opened) is int and opened <= self._start
            self._taken[round_id] = last, opened if is_old else None, None
        return self._taken.get(round_id)

    def _numbering_said(self, pit: str, end: int) -> dict[str, int]:
        """By the first instruction of each operator who has one before `end`."""
        (operators,) = self._checked.sql.execute(_OPERATORS, (pit,)).fetchone()
        said: dict[str, int] = {}
        for seq, data in islice(self._checked.entries(pit, self._start + 1), end - self._start):
            if len(said) >= operators:
                break
            if instruction_in(data or b""):
                with suppress(RoundproofError):  # The audit will meet it in its place.
                    if isinstance(entry := decode_at(data, pit, seq), InstructionEntry):
                        said.setdefault(entry.instruction.operator, entry.instruction.seq - 1)
        return said

    def _look_back(self, head: Head, said: dict[str, int]) -> int:
        """To the jackpot's latest figures. Gives an entry of no round that is surely in force."""
        found, standing, has_rules = head.wallet_seqs, 0, True
        for seq in range(head.size, 1, -1):
            wants_numbers = self._prove and head.size - seq < LOOK_BACK and said.keys() - found
            if not has_rules or (head.figures and standing and not wants_numbers):
                break
            entry = self.entry(head, seq)
            if isinstance(entry, LinkedEntry):
                self._ends.setdefault(entry.round or "", seq)
            if isinstance(entry, InstructionEntry):
                found.setdefault(entry.instruction.operator, entry.instruction.seq)
            elif isinstance(entry, JackpotEntry | RevisionEntry):
                if not head.figures:
                    head.jackpot, head.figures, head.rules = entry.after, seq, entry.rules
            elif isinstance(entry, EventEntry | MalformedEntry):
                standing = max(standing, entry.controls or 0, (entry.rules or -1) + 1)
                has_rules = bool(entry.rules)
            else:
                has_rules = False  # A stray ledger.
        if has_rules:  # Otherwise nobody was paid before.
            head.wallet_seqs = {name: seq for name, seq in said.items() if seq > 0} | found
        return standing


def compare_new_rows(checked: Store, rebuilt: Store, pit: str, start: int) -> Iterator[Difference]:
    """Those that the entries after `start` gave, in the indexes that a writer relies on."""
    rebuilt.save()
    if head := rebuilt.head(pit):
        head.extend_tree()
        due = pit, head.size, b"".join(head.edge), head.rules, head.figures
        query = "SELECT pit, size, edge, rules, figures FROM pits WHERE pit = ?"
        if (found := checked.sql.execute(query, (pit,)).fetchone()) != due:
            yield Difference("pits", found, due)
    for table, keys, which in _NEW_ROWS:
        same_key = f"SELECT * FROM {table} WHERE {' AND '.join(f'{key} = ?' for key in keys)}"
        rows = f"SELECT * FROM {table} WHERE pit = :pit AND {which}"
        for row in rebuilt.sql.execute(rows, {"pit": pit, "start": start}):
            found = checked.sql.execute(same_key, row[: len(keys)]).fetchone()
            known = len(row) - (row[-1] is None)  # A round's status, if only an old entry gave it.
            if found is None or found[:known] != row[:known]:
                yield Difference(table, found, row)
