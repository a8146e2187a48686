"""Filing a store's new entries under their hours. The rows follow from the entries alone."""

from collections.abc import Iterable

from roundproof_ledger.codec import decode_at
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.recorded import event_in
from roundproof_ledger.store.hold_index import hold_row
from roundproof_ledger.store.hours.index import (
    BLOCK_BITS,
    Filed,
    HourKey,
    filed_in,
    save_hours,
    start_hours,
)
from roundproof_ledger.store.hours.times import (
    ANY_HOUR,
    Hours,
    Matter,
    Timed,
    buckets_between,
    hours_of,
)
from roundproof_ledger.store.reader import LedgerReader
from roundproof_schemas.entries import (
    Entry,
    EventEntry,
    InstructionEntry,
    JackpotEntry,
    ResultEntry,
    RevisionEntry,
)
from roundproof_schemas.events import RulesPublished

_REMEMBERED_EVENTS = 20_000
_ENTRIES_PER_SAVE = 10_000


class HourFiler:
    """`take` reads nothing. What needs an earlier entry waits for `save`, which follows theirs."""

    def __init__(self, store: LedgerReader) -> None:
        start_hours(store.sql)
        self._store = store
        self._spans: dict[HourKey, list[int]] = {}
        self._runs: dict[tuple[str, int, Hours], list[int]] = {}
        """The span of each block's events that have the same hours. Most blocks have one."""
        self._sizes: dict[str, int] = {}
        self._waiting: list[ResultEntry] = []
        self._timed: dict[tuple[str, int], Timed] = {}
        self._openings: dict[tuple[str, str | None], Timed] = {}

    def catch_up(self) -> None:
        """With what was written by release 1, or by a worker."""
        for pit, size in self._store.sizes().items():
            if (start := self._filed(pit).size + 1) <= size:
                for seq, data in self._store.entries(pit, start):
                    self.take([decode_at(data, pit, seq)])
                    if seq % _ENTRIES_PER_SAVE == 0:
                        self.save()
        self.save()

    def take(self, entries: Iterable[Entry]) -> None:
        sizes, runs = self._sizes, self._runs
        for entry in entries:
            sizes[entry.pit] = seq = entry.seq
            if type(entry) is EventEntry:
                hours, last = hours_of(entry), seq + entry.caused
                if run := runs.get(key := (entry.pit, seq - 1 >> BLOCK_BITS, hours)):
                    run[1] = last
                else:
                    runs[key] = [seq, last]
                if last > seq:
                    self._timed[entry.pit, seq] = Timed(seq, last, *hours)
                elif entry.type == "round_opened" and entry.verdict == "accepted":
                    self._openings[entry.pit, entry.round] = Timed(seq, last, *hours)
            elif type(entry) is InstructionEntry:
                if (hold := entry.instruction.hold) and hold != entry.instruction.id:
                    self._waiting.append(entry)
            elif isinstance(entry, JackpotEntry | RevisionEntry):
                self._waiting.append(entry)

    def save(self) -> None:
        if not self._sizes:
            return
        sizes, waiting, self._sizes, self._waiting = self._sizes, self._waiting, {}, []
        figures = {pit: self._filed(pit).figures for pit in sizes}
        self._file_runs()
        for entry in waiting:
            if isinstance(entry, InstructionEntry):
                self._take_posting(entry)
            else:
                self._take_figures(entry, figures[entry.pit])
                figures[entry.pit] = entry.seq
        filed = {pit: Filed(size, figures[pit]) for pit, size in sizes.items()}
        save_hours(self._store.sql, self._spans, filed)
        self._spans.clear()
        if len(self._timed) > _REMEMBERED_EVENTS:
            self._timed.clear()
        if len(self._openings) > _REMEMBERED_EVENTS:
            self._openings.clear()

    def _filed(self, pit: str) -> Filed:
        filed, older = filed_in(self._store, pit), self._store.volumes_of(pit)
        return (
            Filed(older.last, older.state.figures) if older and filed.size < older.last else filed
        )

    def _file_runs(self) -> None:
        for (pit, _, (dated, arrived)), (first, last) in self._runs.items():
            run = Timed(first, last, dated, arrived)
            for hour in set(run.hours):
                self._file(pit, "events", 0, hour, run)
            if arrived is None:
                self._file(pit, "unstamped", 0, ANY_HOUR, run)
        self._runs.clear()

    def _take_posting(self, entry: InstructionEntry) -> None:
        pit = entry.pit
        row = hold_row(self._store, pit, entry.instruction.hold or "")
        if row and isinstance(begun := self._entry(pit, row.begun), InstructionEntry):
            self._bridge(entry, "holds", self._event(pit, begun.cause).hours)

    def _take_figures(self, entry: JackpotEntry | RevisionEntry, before: int | None) -> None:
        pit = entry.pit
        # Figures are their event's first result. A pit's first are bridged from the start of time.
        self._bridge(entry, "jackpot", self._event(pit, before - 1).hours if before else (0, 0))
        if isinstance(entry, JackpotEntry):
            if entry.rules == entry.cause and self._names_a_currency(pit, entry.cause):
                self._file(pit, "currencies", 0, ANY_HOUR, self._event(pit, entry.cause))
        elif entry.revision == 1:
            self._bridge(entry, "rounds", self._opening_of(entry).hours)

    def _opening_of(self, end: RevisionEntry) -> Timed:
        if timed := self._openings.pop((end.pit, end.round), None):
            return timed
        head = self._store.head(end.pit)
        return self._event(end.pit, (head and self._store.opened_in(head, end.round)) or end.cause)

    def _names_a_currency(self, pit: str, seq: int) -> bool:
        entry = self._entry(pit, seq)
        if not (isinstance(entry, EventEntry) and entry.rules):
            return True
        return bool(_currencies_in(entry) - _currencies_in(self._entry(pit, entry.rules)))

    def _bridge(self, result: ResultEntry, matter: Matter, earlier: tuple[int, int]) -> None:
        """Within one hour there is no need, since whoever asks for it reads both events."""
        timed = self._event(result.pit, result.cause)
        if earlier == timed.hours:
            return
        for one, other in set(zip(earlier, timed.hours, strict=True)):
            for level, bucket in buckets_between(one, other) if one != other else ():
                self._file(result.pit, matter, level, bucket, timed)

    def _file(self, pit: str, matter: Matter, level: int, bucket: int, timed: Timed) -> None:
        key = pit, matter, level, bucket, timed.first - 1 >> BLOCK_BITS
        if span := self._spans.get(key):
            span[1] = max(span[1], timed.last)
        else:
            self._spans[key] = [timed.first, timed.last]

    def _event(self, pit: str, seq: int) -> Timed:
        if timed := self._timed.get((pit, seq)):
            return timed
        if not isinstance(entry := self._entry(pit, seq), EventEntry):
            raise MisshapenEntry(pit, seq, "it is named as an event, and is not one")
        return Timed.of(entry)

    def _entry(self, pit: str, seq: int) -> Entry:
        return decode_at(self._store.data(pit, seq), pit, seq)


def _currencies_in(entry: Entry) -> set[str]:
    event = event_in(entry)
    return set(event.rules.currencies) if isinstance(event, RulesPublished) else set()
