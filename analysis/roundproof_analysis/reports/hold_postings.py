"""What each instruction did to its hold, for a reader that leaves out some of the pit."""

from collections.abc import Iterator

from roundproof_analysis.period_reader import PeriodReader
from roundproof_ledger.recorded import RecordedEvent
from roundproof_replay.holds import HoldAccounts, Posting
from roundproof_schemas.entries import InstructionEntry


class HoldPostings:
    def __init__(self, reader: PeriodReader) -> None:
        self._reader = reader
        self._accounts = HoldAccounts()
        self._known_at: dict[str, int] = {}
        """The `seq` up to which each account is right."""
        self.beginnings: dict[str, int] = {}
        """The `seq` of the event that began each hold."""

    def take(self, recorded: RecordedEvent) -> Iterator[Posting]:
        for entry in recorded.results:
            if isinstance(entry, InstructionEntry) and (hold := entry.instruction.hold):
                is_new = hold == entry.instruction.id
                if not (is_new or self._reader.covers(self._known_at.get(hold, 1), entry.seq)):
                    for earlier in held_until(self._reader, entry.round, entry.prev_player):
                        self._post(earlier, entry.seq)
                yield self._post(entry, entry.seq)

    def _post(self, entry: InstructionEntry, known_at: int) -> Posting:
        posting = self._accounts.post(entry)
        self._known_at[posting.account.id] = known_at
        self.beginnings.setdefault(posting.account.id, entry.cause)
        return posting


def held_until(reader: PeriodReader, round_id: str, last: int) -> list[InstructionEntry]:
    """One player's instructions that name a hold, oldest first, up to this entry of theirs."""
    entries = reader.store.chain(reader.head, round_id, last, "prev_player")
    return [
        each for each in entries if isinstance(each, InstructionEntry) and each.instruction.hold
    ]
