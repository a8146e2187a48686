"""One pit of a ledger file, on every core.

Each process takes a stretch, and starts from the state that the file suggests. Its work counts only
if that is the very state in which the stretch before was shown to end. At the first stretch that
does not count, the audit goes on as it does on one core, so the findings are the same.
"""

from contextlib import closing, suppress
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from roundproof_ledger.codec import is_result
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.checks.stretches import Stretch, StretchIndexes
from roundproof_ledger.store.database import open_scratch, plain_errors
from roundproof_ledger.store.store import Store
from roundproof_replay.audit.deciding import decide, is_whole
from roundproof_replay.audit.parallel import Job, Jobs
from roundproof_replay.audit.report import PitAudit
from roundproof_replay.audit.since import OldEntries
from roundproof_schemas.errors import RoundproofError

SHORTEST, LONGEST = 4_000, 50_000
"""In entries. Stretches get shorter as the work runs out, so that all cores end together."""


class Audited(NamedTuple):
    part: PitAudit
    stretch: Stretch


def share_out(
    store: Store, pit: str, start: int, since: Checkpoint | None, key: bytes, jobs: Jobs
) -> list[Job[Audited | None]]:
    """Of the entries after `start`. None, where other processes cannot or need not help."""
    if jobs.processes == 1 or not store.is_read_only or not (file := store.path):
        return []
    ends, size = [start], store.size_of(pit)
    with suppress(RoundproofError), plain_errors(file):  # The audit will meet it in its place.
        while ends[-1] < size:
            length = min(max(jobs.entries // (2 * jobs.processes), SHORTEST), LONGEST)
            end = min(ends[-1] + length, size)
            while end < size and is_result(store.data(pit, end + 1)):
                end += 1
            jobs.entries -= end - ends[-1]
            ends.append(end)
    work = partial(_audit_stretch, file, pit, since, key)
    return [jobs.add(partial(work, *each)) for each in pairwise(ends)]


def _audit_stretch(
    file: Path,
    pit: str,
    since: Checkpoint | None,
    key: bytes,
    start: int,
    end: int,
    progress: Progress,
) -> Audited | None:
    """None if anything is amiss. That may be the fault of a wrong start, so nothing is said."""
    part = PitAudit(pit, entries=start, since=start)
    with suppress(Exception), Store.reading(file) as store, closing(open_scratch()) as scratch:
        rebuilt = StretchIndexes(scratch, store, key)
        if since:
            rebuilt.check_only_new(OldEntries(since, Tree(store, pit), part.remarks).prove)
        rebuilt.resume(pit, start, end)
        rows = store.entries(pit, start + 1) if start else store.entries(pit)
        is_right = decide(rebuilt, islice(rows, end - start), part, progress)
        if is_right and part.entries == end and is_whole(rebuilt, part):
            return Audited(part, rebuilt.stretch(pit))
    return None
