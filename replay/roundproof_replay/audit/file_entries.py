"""The entries that a ledger file holds itself, and its indexes.

They are written again through the same writer as the first time, into a store that keeps indexes
but no entries. So one comparison checks every verdict, amount, link and hash, and what is left in
that store is what the file's indexes should be.
"""

import secrets
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from typing import Any

from roundproof_ledger.errors import ResultsMissing
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.checks.indexes import Difference
from roundproof_ledger.store.checks.resuming import ResumedIndexes, compare_new_rows
from roundproof_ledger.store.checks.stretches import JoinedIndexes
from roundproof_ledger.store.database import open_scratch
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_replay.audit.deciding import decide, is_whole, pass_over
from roundproof_replay.audit.parallel import Jobs
from roundproof_replay.audit.report import PitAudit
from roundproof_replay.audit.since import OldEntries, check_start, start_under
from roundproof_replay.audit.stretches import share_out
from roundproof_replay.audit.volumes.drafts import AuditedDraft
from roundproof_replay.findings import Finding
from roundproof_schemas.errors import Tampered


class FileEntries:
    """Making one hands out its jobs."""

    def __init__(self, store: Store, pit: str, since: Checkpoint | None, jobs: Jobs) -> None:
        self._store, self._pit, self._since, self._jobs = store, pit, since, jobs
        self._data_at = partial(store.data, pit)
        self._key = secrets.token_bytes(16)
        self._older = older = store.volumes_of(pit)
        self._start = older.last if older else 0
        if since and since.size > self._start:
            since.check_size(store.size_of(pit))
            self._start = max(start_under(since, self._data_at), self._start)
        self._stretches = []
        if not (since and older):
            self._stretches = share_out(store, pit, self._start, since, self._key, jobs)

    def audit(self, report: PitAudit) -> None:
        part = PitAudit(self._pit, entries=self._start, since=self._start)
        with part.noting(), ExitStack() as stack:
            if self._since and self._older:
                rebuilt: Store = self._after_volumes(stack, self._since, self._older, part)
            else:
                rebuilt = self._after_stretches(stack, report, part)
            self._to_the_end(rebuilt, part)
        report.join(part)
        report.root = part.root

    def _after_stretches(self, stack: ExitStack, report: PitAudit, part: PitAudit) -> Store:
        scratch = stack.enter_context(closing(open_scratch()))
        rebuilt = JoinedIndexes(scratch, self._store, self._key)
        if self._since:
            self._stand_under(self._since, rebuilt, report)
        else:
            deque(rebuilt.skip_volumes(self._pit), maxlen=0)
        if self._stretches:
            rebuilt.read_ahead(self._pit)
        for job in self._stretches:
            audited = self._jobs.result(job)
            if not (audited and rebuilt.join(audited.stretch)):
                break
            part.join(audited.part)
        return rebuilt

    def _stand_under(self, since: Checkpoint, rebuilt: ResumedIndexes, report: PitAudit) -> None:
        """A temporary store was made from all of the entries, so it need take nothing as given."""
        store, pit = self._store, self._pit
        since.check_root(tree := Tree(store, pit), store.size_of(pit))
        if store.path:
            report.rests_on = "record"
            rebuilt.check_only_new(OldEntries(since, tree, report.remarks).prove)
            rebuilt.resume(pit, self._start, store.size_of(pit))
        else:
            pass_over(rebuilt, pit, islice(store.entries(pit), self._start))
        check_start(since, rebuilt.head(pit), self._data_at)

    def _after_volumes(
        self, stack: ExitStack, since: Checkpoint, older: PitVolumes, part: PitAudit
    ) -> Store:
        """The file's own rows of old rounds are not read: a trusted index answers instead."""
        old = OldEntries(since, Tree(self._store, self._pit), part.remarks)
        draft = stack.enter_context(AuditedDraft.after(older, self._pit))
        draft.read_from(self._data_at, old.prove)
        draft.stop_indexing()
        rows = self._store.entries(self._pit, older.last + 1)
        pass_over(draft, self._pit, islice(rows, self._start - older.last))
        if since.size >= older.last:
            check_start(since, draft.head(self._pit), self._data_at)
        return draft

    def _to_the_end(self, rebuilt: Store, part: PitAudit) -> None:
        store, pit = self._store, self._pit
        rows = store.entries(pit, part.entries + 1) if part.entries else store.entries(pit)
        if not decide(rebuilt, rows, part, self._jobs.progress):
            return
        if (size := store.size_of(pit)) > part.entries:
            raise Tampered(
                pit, part.entries + 1, f"is missing: the file says that there are {size}"
            )
        if not is_whole(rebuilt, part):
            raise ResultsMissing(pit, part.entries)
        if isinstance(rebuilt, JoinedIndexes) and not self._since:
            part.findings += _first_of(rebuilt.compare(pit), pit)
        else:
            part.findings += _first_of(compare_new_rows(store, rebuilt, pit, self._start), pit)
        if not part.findings and (head := rebuilt.head(pit)):
            part.root = head.root.hex()


def _first_of(differences: Iterable[Difference | None], pit: str) -> list[Finding]:
    for name, recorded, recomputed in filter(None, differences):
        if name == "lookups":
            problem = f"The search index of pit {pit} is not what its entries give."
            return [Finding("tampered", problem, pit)]
        problem = f"The index `{name}` of pit {pit} is not what its entries give."
        rows = _readable(recorded), _readable(recomputed)
        return [Finding("tampered", problem, pit, None, name, *rows)]
    return []


def _readable(row: tuple[Any, ...] | None) -> list[Any] | None:
    return None if row is None else [each.hex() if type(each) is bytes else each for each in row]
