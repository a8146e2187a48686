"""The end of one pit's ledger, and its rows in the indexes. It follows from the entries alone."""

from dataclasses import dataclass, field

from roundproof_ledger.errors import ResultsMissing
from roundproof_ledger.proofs.merkle import extend_edge, root_of_edge
from roundproof_schemas.entries import (
    Entry,
    EventEntry,
    Figures,
    InstructionEntry,
    ResultEntry,
    RevisionEntry,
)

LOWEST_STORED_LEVEL = 4
"""Smaller subtrees are hashed again from at most 16 entries, which is cheaper than storing them."""


@dataclass(slots=True)
class RoundRow:
    """A round's line in the index. None leaves a column as it is."""

    last: int
    opened: int | None = None
    status: str | None = None


@dataclass(slots=True)
class Head:
    pit: str
    secret: bytes
    size: int = 0
    edge: list[bytes] = field(default_factory=list)
    """The complete subtrees that make up its Merkle tree, largest first."""
    rules: int | None = None
    """The `seq` of the current rules."""
    figures: int | None = None
    """The `seq` of the entry with the jackpot's latest figures."""
    open_rounds: int = 0
    results_due: int = 0
    """How many results of the last event are still to come."""
    jackpot: Figures | None = None
    wallet_seqs: dict[str, int] = field(default_factory=dict)
    unit: tuple[str, int] | None = None
    """The base currency and its decimals, once they have been looked up."""

    saved_size: int = 0
    new_leaves: list[bytes] = field(default_factory=list)
    unsaved_rounds: dict[str, RoundRow] = field(default_factory=dict)
    unsaved_nodes: list[tuple[str, int, int, bytes]] = field(default_factory=list)
    unsaved_operators: set[str] = field(default_factory=set)
    unsaved_holds: list[InstructionEntry] = field(default_factory=list)

    @property
    def root(self) -> bytes:
        self.extend_tree()
        return root_of_edge(self.edge)

    def check_whole(self) -> None:
        if self.results_due:
            raise ResultsMissing(self.pit, self.size)

    def advance(self, entry: Entry) -> None:
        """Its leaf goes in `new_leaves`, once it is sealed."""
        self.size = seq = self.size + 1
        if type(entry) is EventEntry:
            row = self._row(entry.round, seq)
            self.results_due = entry.caused
            if entry.type == "round_opened" and entry.verdict == "accepted":
                row.opened, row.status = seq, "open"
                self.open_rounds += 1
        elif isinstance(entry, ResultEntry):
            self._take_result(entry, self._row(entry.round, seq))

    def extend_tree(self) -> None:
        """Every entry must be sealed by now."""
        leaves, self.new_leaves = self.new_leaves, []
        for level, start, hashes in extend_edge(self.edge, self.size - len(leaves), leaves):
            if level >= LOWEST_STORED_LEVEL:
                self.unsaved_nodes += [
                    (self.pit, level, *each) for each in enumerate(hashes, start)
                ]

    def _row(self, round_id: str | None, last: int) -> RoundRow:
        row = self.unsaved_rounds.get(round_id or "")
        if row is None:
            row = self.unsaved_rounds[round_id or ""] = RoundRow(last)
        row.last = last
        return row

    def _take_result(self, entry: ResultEntry, row: RoundRow) -> None:
        self.results_due -= 1
        if isinstance(entry, InstructionEntry):
            self.wallet_seqs[entry.instruction.operator] = entry.instruction.seq
            self.unsaved_operators.add(entry.instruction.operator)
            if entry.instruction.hold:
                self.unsaved_holds.append(entry)
            return
        self.jackpot, self.figures, self.rules = entry.after, entry.seq, entry.rules
        if isinstance(entry, RevisionEntry):
            row.status = "voided" if entry.action == "void" else "closed"
            self.open_rounds -= entry.revision == 1
