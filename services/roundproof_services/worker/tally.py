"""What a transaction held, for its metrics and alarms.

It is counted as the entries are written. Holding them all until the commit would cost more than
counting them, since by then they have left the processor's cache.
"""

from collections import Counter

from roundproof_ledger.recorded import RecordedEvent, recorded_events
from roundproof_schemas.entries import (
    Entry,
    EventEntry,
    ForwardEntry,
    InstructionEntry,
    MalformedEntry,
    RecordEntry,
)
from roundproof_schemas.events import APPROVED_TYPES
from roundproof_schemas.verdicts import Code, Verdict


class Tally:
    def __init__(self) -> None:
        self.accepted = 0
        self.others: Counter[tuple[Verdict, Code | None]] = Counter()
        """Duplicates and refusals."""
        self.instructions = 0
        self.pits: dict[str, int] = {}
        """The last `seq` of each."""
        self.approved: list[RecordedEvent] = []
        self.not_authorised: list[EventEntry] = []
        self.holds_begun: list[InstructionEntry] = []
        self.forwarded: Counter[str] = Counter()
        """By the pit that they went to."""
        self.without_pit: list[MalformedEntry] = []
        self.of_new_pits: list[MalformedEntry] = []
        self.first_record: RecordEntry | None = None
        self.last_pit = ""

    @property
    def records(self) -> int:
        return self.accepted + self.others.total() + self.forwarded.total()

    def add(self, entries: list[Entry]) -> None:
        """Each event comes with all that it caused."""
        for place, entry in enumerate(entries):
            self.pits[entry.pit] = entry.seq
            if type(entry) is EventEntry:
                if entry.verdict != "accepted":
                    self.others[entry.verdict, entry.code] += 1
                    if entry.code == "not_authorised":
                        self.not_authorised.append(entry)
                    continue
                self.accepted += 1
                if entry.type in APPROVED_TYPES:
                    self.approved += recorded_events(entries[place : place + 1 + entry.caused])
            elif type(entry) is InstructionEntry:
                self.instructions += 1
                if entry.instruction.hold == entry.instruction.id:
                    self.holds_begun.append(entry)
            elif type(entry) is ForwardEntry:
                self.forwarded[entry.to_pit] += 1
            elif type(entry) is MalformedEntry:
                self.others["refused", "malformed"] += 1
                if ":" in entry.pit:
                    (self.without_pit if entry.engine == 1 else self.of_new_pits).append(entry)
        if self.first_record is None:
            self.first_record = next(each for each in entries if isinstance(each, RecordEntry))
        self.last_pit = entries[-1].pit
