"""Deciding a stretch of one pit's entries again, from wherever a store stands."""

from collections.abc import Iterable, Iterator
from itertools import islice

from roundproof_ledger.codec import decode_at
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.store import ROWS_PER_SAVE, Store
from roundproof_replay.audit.entry_verifier import EntryVerifier
from roundproof_replay.audit.report import PitAudit
from roundproof_schemas.errors import Tampered

ENTRIES_PER_STEP = 1000
Rows = Iterator[tuple[int, bytes]]


def decide(store: Store, rows: Rows, report: PitAudit, progress: Progress) -> bool:
    """Whether all are right. It stops at the first that is not: nothing later has a sound start.

    `rows` follow `report.entries`, where the store stands. The last event may yet lack results.
    """
    pit, verifier = report.pit, EntryVerifier(store, report.tally)
    verifier.resume(pit)
    while step := list(islice(rows, ENTRIES_PER_STEP)):
        start = report.entries + 1
        in_sequence = [data or b"" for at, (seq, data) in enumerate(step, start) if seq == at]
        try:
            right, findings = verifier.check(pit, start, in_sequence)
        finally:
            report.entries += verifier.right
        report.findings += findings
        if findings:
            return False
        if len(in_sequence) < len(step):
            raise Tampered(pit, report.entries + 1, "is missing")
        store.save()
        progress(right)
    return True


def is_whole(store: Store, report: PitAudit) -> bool:
    """Whether the record has all that was written again."""
    head = store.head(report.pit)
    return head is None or head.size == report.entries


def pass_over(store: Store, pit: str, rows: Iterable[tuple[int, bytes]]) -> None:
    """Entries that a checkpoint covers. They are hashed and indexed, and not decided again."""
    for seq, data in rows:
        copy_entry(store, decode_at(data, pit, seq), data)
        if seq % ROWS_PER_SAVE == 0:
            store.save()
    store.save()
