"""Writing a ledger again from its events, and comparing.

Only what cannot be worked out is taken from the record: a pit's secret and source, a record's bytes
and where it arrived, and the wording of a `reason`. Each must have the form that a worker gives it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from roundproof_ledger.arrival_order import ArrivalOrder
from roundproof_ledger.codec import decode_at
from roundproof_ledger.engines import ENGINES
from roundproof_ledger.entry_builder import KeptRecord
from roundproof_ledger.errors import MisshapenEntry
from roundproof_ledger.store.copying import check_hash
from roundproof_ledger.store.store import NewEntries, Store
from roundproof_ledger.writer import LedgerWriter
from roundproof_replay.audit.tally import OUT_OF_ORDER, Tally
from roundproof_replay.findings import Finding, differences, finding_of, mismatch
from roundproof_schemas.entries import (
    Entry,
    EventEntry,
    ForwardEntry,
    GenesisEntry,
    MalformedEntry,
    RecordEntry,
    SourcePartition,
)
from roundproof_schemas.errors import MalformedEvent, RoundproofError
from roundproof_schemas.events import Event
from roundproof_schemas.fields import PIT_PATTERN
from roundproof_schemas.parsing import MAX_EVENT_BYTES, TOO_LARGE, usable_pit
from roundproof_schemas.validation_errors import without_hint

_OTHER_HOME = (
    "forwards a record to a partition that is not its pit's, unless a restore changed that"
)
_OTHER_BYTES = "has its fields spelt or ordered otherwise than Roundproof writes them"
_OTHER_REASON = "is malformed, but gives another reason than this version of Roundproof does"
_Input = tuple[Entry, Event | MalformedEvent | None]


class EntryVerifier:
    """Takes recorded entries in order, and says whether they are what we would write."""

    def __init__(self, store: Store, tally: Tally | None = None) -> None:
        self.store = store
        self.tally = tally or Tally()
        self.uncompared = NewEntries([], [])
        """Written again and not yet compared."""
        self.right = 0
        """How many were, of those that were last checked. It holds even if the check raised."""
        self._arrivals: dict[str, ArrivalOrder] = {}
        self._writer = LedgerWriter(store)
        self._unconfirmed: list[tuple[Entry, str]] = []

    def resume(self, pit: str) -> None:
        """So that the next record's offset is compared with that of the store's last."""
        if head := self.store.head(pit):
            last = self.store.cause_at(head, head.size)
            if isinstance(last, RecordEntry):
                self._arrival_order(pit).follows(last.origin)

    def check(self, pit: str, start: int, recorded: list[bytes]) -> tuple[int, list[Finding]]:
        """A pit's next entries, from `start` on. Gives how many are right, and what is wrong.

        All are decoded, then parsed, decided and sealed, which is faster than singly. So a
        later entry may fail first, and its fault counts only if all before it are right.
        """
        decided, self.right = len(self.uncompared.data), 0
        fault: Finding | Exception | None = None
        try:
            for entry, event in self._inputs(pit, start + decided, recorded[decided:]):
                if problem := self._write_again(entry, event):
                    fault = mismatch(entry, problem)
                    break
        except Exception as error:  # An old round may have been loaded from a wrong entry.
            fault = error
        new = self.store.take_new()
        entries, data = self.uncompared.entries + new.entries, self.uncompared.data + new.data
        right = self.right = _count_alike(recorded, data)
        self.uncompared = NewEntries(entries[right:], data[right:])
        self.tally.events += sum([entry.kind == "event" for entry in entries[:right]])
        self._keep_notices(before=start + right)
        if right == len(recorded):
            if isinstance(fault, Exception):
                raise fault
            return right, []
        return right, self._findings(pit, start + right, recorded[right], fault)

    def _inputs(self, pit: str, start: int, recorded: list[bytes]) -> Iterator[_Input]:
        """The entries that no event caused, each with its event if it holds one."""
        entries, at = [], 0
        with suppress(RoundproofError):  # It is met again, as the first that was not written.
            while at < len(recorded):
                entries.append(entry := decode_at(recorded[at], pit, start + at))
                at += 1 + entry.caused if isinstance(entry, EventEntry) else 1
        return zip(entries, list(map(_event_in, entries)), strict=True)

    def _findings(
        self, pit: str, seq: int, data: bytes, fault: Finding | Exception | None
    ) -> list[Finding]:
        """Of the first entry that is wrong. An edit is told from a wrong decision by its hash."""
        try:
            entry = decode_at(data, pit, seq)
        except MisshapenEntry as misshapen:
            check_hash(self.store, pit, seq, data)
            return [finding_of(misshapen)]
        check_hash(self.store, pit, seq, data)
        if self.uncompared.entries:
            return differences(entry, self.uncompared.entries[0]) or [mismatch(entry, _OTHER_BYTES)]
        if isinstance(fault, Exception):
            raise fault
        return [fault or mismatch(entry, _OTHER_BYTES)]

    def _write_again(self, entry: Entry, event: Event | MalformedEvent | None) -> str | None:
        """Gives why it cannot be done, if so."""
        if entry.seq == 1:
            return self._start_again(entry) if isinstance(entry, GenesisEntry) else "starts no pit"
        if not isinstance(entry, RecordEntry):
            return f"is of the kind {entry.kind}, and no event caused it"
        origin = entry.origin
        order = self._arrivals.get(entry.pit) or self._arrival_order(entry.pit)
        if not order.follows(origin):
            self._notice(entry, OUT_OF_ORDER)
        if origin and origin.forwarded:
            self.tally.forwards += 1
        if isinstance(entry, EventEntry):
            if event is None or isinstance(event, MalformedEvent):
                return f"should be refused as malformed: {event}"
            if event.pit != entry.pit:
                return f"holds an event of pit {event.pit}"
            self.store.expected = entry
            try:
                written = self._writer.record(event, entry.text.encode(), origin)
            except MalformedEvent as error:
                return f"should be refused as malformed: {error}"
            return None if written.caused == entry.caused else "miscounts what it caused"
        if isinstance(entry, MalformedEntry):
            return self._refuse_again(entry)
        return self._forward_again(entry, order.source)

    def _start_again(self, genesis: GenesisEntry) -> str | None:
        pit, source = genesis.pit, genesis.source
        if source and source.partition >= source.partitions:
            return "names a partition that its topics do not have"
        if not (re.fullmatch(PIT_PATTERN, pit) or (source and pit == f"stray:{source.partition}")):
            return "has a name that no pit can have"
        self._writer.start_pit(pit, bytes.fromhex(genesis.secret), source)
        return None

    def _forward_again(self, entry: ForwardEntry, source: SourcePartition | None) -> str | None:
        from roundproof_client.connection.clients import partition_of  # Few ledgers need a client.

        if ":" not in entry.pit or not source or entry.partition != source.partition:
            return "is a forward, outside the stray ledger of its partition"
        home = entry.to_partition
        if not re.fullmatch(PIT_PATTERN, entry.to_pit) or home == source.partition:
            return "forwards a record to no other partition's pit"
        if home != partition_of(entry.to_pit, source.partitions):
            self._notice(entry, _OTHER_HOME)
        self._writer.record_forward(entry.pit, entry.origin, entry.to_pit, home)
        return None

    def _refuse_again(self, entry: MalformedEntry) -> str | None:
        value = entry.base64 or (None if entry.text is None else entry.text.encode())
        kept, reason = KeptRecord.of(value), "it has no value"
        is_stray = ":" in entry.pit
        is_of_a_new_pit = is_stray and entry.engine == 2
        if len(value or b"") == MAX_EVENT_BYTES < (entry.length or 0) and entry.sha256:
            kept, reason = KeptRecord(value, entry.length, entry.sha256), TOO_LARGE
        else:
            # A key is recorded only where it is not the pit.
            pit = usable_pit(value, (entry.pit if entry.key is None else entry.key).encode())
            if not (pit if is_of_a_new_pit else pit == (None if is_stray else entry.pit)):
                return f"holds a record of {f'pit {pit}' if pit else 'no pit'}"
            try:
                if value is not None and not is_of_a_new_pit:
                    ENGINES[entry.engine].parse(value)
                    return "is refused as malformed, and is a well-formed event"
            except MalformedEvent as error:
                reason = without_hint(error)
        if not (is_of_a_new_pit or entry.reason.startswith(reason)):
            self._notice(entry, _OTHER_REASON)  # Its words come from libraries, which change.
        self._writer.record_malformed(
            entry.pit, entry.reason, kept, entry.origin, is_of_a_new_pit=is_of_a_new_pit
        )
        return None

    def _arrival_order(self, pit: str) -> ArrivalOrder:
        return self._arrivals.setdefault(pit, ArrivalOrder(self.store.source_of(pit)))

    def _notice(self, entry: Entry, what: str) -> None:
        self._unconfirmed.append((entry, what))

    def _keep_notices(self, before: int) -> None:
        for entry, what in self._unconfirmed:
            if entry.seq < before:
                self.tally.notice(what, entry.pit, entry.seq)
        self._unconfirmed.clear()


def _event_in(entry: Entry) -> Event | MalformedEvent | None:
    if not isinstance(entry, EventEntry):
        return None
    try:
        return ENGINES[entry.engine].parse(entry.text.encode())
    except MalformedEvent as error:
        return error


def _count_alike(recorded: list[bytes], written: list[bytes]) -> int:
    """From the start."""
    common = min(len(recorded), len(written))
    if recorded[:common] == written[:common]:
        return common
    return next(at for at in range(common) if recorded[at] != written[at])
