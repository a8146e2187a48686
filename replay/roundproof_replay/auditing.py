"""`audit`: write each pit's ledger again from its events, and compare it byte for byte.

The second writing goes through the same book as the first, into a shadow store that keeps indexes
but no entries. So one comparison checks every verdict, amount, link and hash, and what is left in
the shadow is what the file's indexes should be.
"""

from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from sqlite3 import Connection
from typing import Any

from roundproof_ledger import drafts
from roundproof_ledger.book import Book, Sealed
from roundproof_ledger.database import open_scratch
from roundproof_ledger.seals import (
    WRONG_SHAPE,
    Entry,
    checked_leaf,
    decode_at,
    expecting_shape,
    received_in,
    salt_of,
    secret_in,
)
from roundproof_ledger.sources import Progress, Source, reading
from roundproof_ledger.store import Store
from roundproof_replay.findings import (
    Finding,
    Outcome,
    differences,
    finding_of,
    mismatch,
    results_are_missing,
    verdict_of,
)
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput, MalformedEvent, Tampered, Unfinished
from roundproof_schemas.parsing import MAX_EVENT_BYTES, parse_event

ENTRIES_PER_STEP = 4096
_INDEXES = {
    "pits": "SELECT * FROM pits WHERE pit = ?",
    "rounds": "SELECT * FROM rounds WHERE pit = ? ORDER BY round",
    "open_rounds": (
        "SELECT opened, round FROM rounds INDEXED BY open_rounds "
        "WHERE pit = ? AND status = 'open' ORDER BY opened"
    ),
    "nodes": "SELECT * FROM nodes WHERE pit = ? ORDER BY level, position",
    "wallets": "SELECT * FROM wallets WHERE pit = ? ORDER BY operator",
}
_KEPT_OF_MALFORMED = ("text", "base64", "length", "sha256")
_FORWARD_FIELDS = ("partition", "offset", "arrived_ms", "to_pit", "to_partition")


@dataclass(slots=True)
class PitAudit:
    pit: str
    entries: int = 0
    """How many were found to be right."""
    events: int = 0
    root: str | None = None
    findings: list[Finding] = field(default_factory=list)


@dataclass(slots=True)
class Audit:
    pits: list[PitAudit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def verdict(self) -> Outcome:
        return verdict_of(self.findings)

    def as_json(self, scope: list[str]) -> dict[str, Any]:
        pits = [asdict(pit) | {"verdict": verdict_of(pit.findings)} for pit in self.pits]
        return {
            "verdict": self.verdict,
            "entries": sum(pit.entries for pit in self.pits),
            "events": sum(pit.events for pit in self.pits),
            "pits": [{name: pit[name] for name in pit if name != "findings"} for pit in pits],
            "findings": [asdict(finding) for finding in self.findings],
            "scope": scope,
        }


def audit(source: Source, pit: str | None = None, progress: Progress = lambda _: None) -> Audit:
    report = Audit()
    try:
        with reading(source, pit) as store:
            indexed = [str(pit) for (pit,) in store.sql.execute("SELECT pit FROM pits")]
            pits = sorted({*store.pits(), *indexed})
            if pit and pit not in pits:
                raise BadInput(f"There is no pit {pit} in this ledger.")
            for each in [pit] if pit else pits:
                report.pits.append(audit_pit(store, each, progress))
                report.findings += report.pits[-1].findings
    except (Tampered, Unfinished) as error:
        report.findings.append(finding_of(error))
    return report


def scope_of(report: Audit, say: Words) -> list[str]:
    """What a `verified` proves, and what it does not."""
    if report.findings:
        return []
    return [say("scope.audited"), say("scope.self_consistent"), say("scope.scanner")]


def audit_pit(store: Store, pit: str, progress: Progress) -> PitAudit:
    """A pit's audit stops at its first wrong entry: nothing after that has a sound start."""
    report = PitAudit(pit)
    with closing(open_scratch()) as scratch:
        shadow = _Shadow(scratch, store)
        rewriter = Rewriter(shadow)
        try:
            report.findings = _compare_entries(store, rewriter, report, progress)
            report.findings = report.findings or _compare_indexes(store, shadow, pit)
        except (Tampered, Unfinished) as error:
            report.findings = [finding_of(error)]
        if not report.findings and (head := shadow.head(pit)):
            report.root = head.root.hex()
    return report


class _Shadow(Store):
    """It reads a past entry from the audited store, where that has already been found right."""

    def __init__(self, scratch: Connection, audited: Store) -> None:
        super().__init__(scratch)
        self.audited = audited
        self._begin()

    def data(self, pit: str, seq: int) -> bytes:
        return self.audited.data(pit, seq)

    def _save_entries(self, rows: list[tuple[str, int, bytes]]) -> None:
        pass


class Rewriter:
    """Takes one recorded entry after another, and says whether it is what the book would write."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.events = 0
        self.owed: list[Sealed] = []
        """Written again and not yet compared, last first."""
        self._book = Book(store)

    def check(self, pit: str, seq: int, data: bytes) -> list[Finding] | None:
        if not self.owed:
            entry = decode_at(data, pit, seq)
            try:
                problem = self._write_again(entry)
            except WRONG_SHAPE:
                problem = "does not have the fields that Roundproof writes"
            if problem:
                self._check_hash(pit, seq, data)
                return [mismatch(entry, problem)]
            self.owed = self._book.take_written()
            self.owed.reverse()
        expected, expected_data = self.owed.pop()
        if data == expected_data:
            return None
        entry = decode_at(data, pit, seq)
        self._check_hash(pit, seq, data)
        return differences(entry, expected) or [mismatch(entry, "is not written as we write it")]

    def _check_hash(self, pit: str, seq: int, data: bytes) -> None:
        head = self.store.head(pit)
        secret = head.secret if head else secret_in(decode_at(data, pit, seq))
        checked_leaf(data, salt_of(secret, seq), pit, seq)

    def _write_again(self, entry: Entry) -> str | None:
        pit, kind = entry["pit"], entry["kind"]
        if entry["seq"] == 1:
            self._book.start_pit(pit, secret_in(entry), entry["source"])
        elif kind == "event":
            return self._decide_again(entry)
        elif kind == "forward" and ":" in pit:
            self._book.record_forward(pit, {name: entry[name] for name in _FORWARD_FIELDS})
        else:
            return f"is of the kind {kind}, and no event caused it"
        return None

    def _decide_again(self, entry: Entry) -> str | None:
        self.events += 1
        text = received_in(entry) or b""
        try:
            if entry.get("length", 0) > MAX_EVENT_BYTES:
                raise MalformedEvent("it is too large")
            event = parse_event(text)
        except MalformedEvent as error:
            # The reason's words come from libraries, and may change with them.
            kept = {name: entry[name] for name in _KEPT_OF_MALFORMED if name in entry}
            reason = entry.get("reason", str(error))
            self._book.record_malformed(entry["pit"], reason, kept | drafts.origin_in(entry))
            return None
        if event.pit != entry["pit"]:
            return f"holds an event of pit {event.pit}"
        self._book.record(event, text, drafts.origin_in(entry))
        return None


def _compare_entries(
    store: Store, rewriter: Rewriter, report: PitAudit, progress: Progress
) -> list[Finding]:
    pit, check, count = report.pit, rewriter.check, 0
    try:
        for seq, data in store.entries(pit):
            if seq != count + 1:
                raise Tampered(pit, count + 1, "is missing")
            if findings := check(pit, seq, data or b""):
                return findings
            count = seq
            if not count % ENTRIES_PER_STEP:
                rewriter.store.save()
                progress(ENTRIES_PER_STEP)
    finally:
        report.entries, report.events = count, rewriter.events
    progress(count % ENTRIES_PER_STEP)
    (size,) = store.sql.execute("SELECT max(size) FROM pits WHERE pit = ?", (pit,)).fetchone()
    with expecting_shape(pit, count):
        if (size or 0) > count:
            raise Tampered(pit, count + 1, f"is missing: the file says that there are {size}")
    return [results_are_missing(pit, count)] if rewriter.owed else []


def _compare_indexes(store: Store, shadow: Store, pit: str) -> list[Finding]:
    shadow.save()
    for name, query in _INDEXES.items():
        rows = zip_longest(store.sql.execute(query, (pit,)), shadow.sql.execute(query, (pit,)))
        for recorded, recomputed in rows:
            if recorded != recomputed:
                problem = f"The index `{name}` of pit {pit} is not what its entries give."
                values = _readable(recorded), _readable(recomputed)
                return [Finding("tampered", problem, pit, None, name, *values)]
    return []


def _readable(row: tuple[Any, ...] | None) -> list[Any] | None:
    return None if row is None else [each.hex() if type(each) is bytes else each for each in row]
