"""What there is to restore: of each pit, the longest audited copy, if no other contradicts it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.sources import FileSource, Progress, reading
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.location_store import LocationStore
from roundproof_ledger.volumes.locations import is_location
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_replay.audit.audit import audit_store
from roundproof_replay.findings import verdict_of
from roundproof_replay.trust import Signed, Trust
from roundproof_schemas.errors import BadInput, Tampered, Unfinished
from roundproof_services.restore.volumes import bases_of, check_none_leads, take_unfinished
from roundproof_services.worker.directory import files_in, lock_of


class PitCopy(NamedTuple):
    path: Path
    store: Store
    head: Head
    first_break: int | None
    signed: Signed | None = None
    """The largest trusted checkpoint that any source has of it."""
    base: PitVolumes | None = None
    """The volumes whose entries are left out of Kafka."""

    @property
    def left_out(self) -> int:
        return self.base.last if self.base else 0


def longest_copies(
    stack: ExitStack,
    sources: Sequence[Path],
    trust: Trust | None,
    progress: Progress,
    keep: timedelta | None = None,
) -> list[PitCopy]:
    """In the order of their names. They can be read until `stack` ends, and do not grow."""
    stores: dict[Path, Store] = {}
    for path in dict.fromkeys(file for source in sources for file in _files_of(source)):
        with _about(path):
            stores[path] = stack.enter_context(reading(FileSource(path)))
    bases = bases_of(stores.values(), keep, trust) if trust and keep is not None else {}
    copies: defaultdict[str, list[PitCopy]] = defaultdict(list)
    for path, store in stores.items():
        with _about(path):
            breaks = _audited(store, trust, bases, progress)
            for head in filter(None, map(store.head, store.pits())):
                base = bases.get(head.pit)
                first_break = (base and base.state.first_break) or breaks.get(head.pit)
                copies[head.pit].append(PitCopy(path, store, head, first_break, base=base))
    if not copies:
        raise BadInput("The sources hold no entries, so there is nothing to restore.")
    for checkpoint in trust.checkpoints if trust else ():
        if checkpoint.pit not in copies:
            raise Unfinished(f"A checkpoint is of pit {checkpoint.pit}, which no source holds.")
    longest = [_longest(copies[pit], trust) for pit in sorted(copies)]
    if trust:
        _check_unsigned(longest, copies)
    check_none_leads(stores.values(), {each.head.pit: each.head.size for each in longest})
    return longest


def _files_of(source: Path) -> list[Path]:
    if not source.is_dir() or is_location(source):
        return [source]
    if not (files := files_in(source)) and not lock_of(source).exists():  # A spare has no files.
        raise BadInput(
            f"{source} is no worker's directory: it has no file partition-N.ledger. Nor does it "
            "hold volumes."
        )
    return files


@contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except Tampered as error:
        raise Tampered(None, None, f"{path} does not pass its audit. {error}") from None
    except Unfinished as error:
        raise Unfinished(f"{path} cannot be audited to its end. {error}") from None


def _audited(
    store: Store, trust: Trust | None, bases: Mapping[str, PitVolumes], progress: Progress
) -> dict[str, int | None]:
    """From each pit's base on. Gives the first break in its offsets that the audit met."""
    starts = (
        base if store.size_of(pit) >= base.last else store.volumes_of(pit)
        for pit, base in bases.items()
    )
    since = [Checkpoint.parse(each.manifest.checkpoint) for each in starts if each]
    from_bases = Trust(trust.keys, since=since) if trust and since else None
    report = audit_store(store, None, from_bases, progress)
    if findings := report.findings:
        if verdict_of(findings) == "incomplete":
            raise Unfinished(findings[0].problem)
        problem = next(each.problem for each in findings if each.verdict != "incomplete")
        raise Tampered(None, None, problem)
    later = take_unfinished(store) if isinstance(store, LocationStore) else {}
    return later | {each.pit: each.first_break for each in report.pits if each.first_break}


def _longest(copies: list[PitCopy], trust: Trust | None) -> PitCopy:
    longest = max(copies, key=lambda each: each.head.size)
    pit, tree = longest.head.pit, Tree(longest.store, longest.head.pit)
    for other in copies:
        if tree.root(other.head.size) != other.head.root:
            raise _fork(longest, other)
    if (base := longest.base) and tree.root(base.last) != base.root(base.last):
        raise Tampered(None, None, f"{longest.path} and {base.url} are of different histories.")
    if trust is None:
        return longest
    kept = [Checkpoint.latest(each.store, pit) for each in copies]
    given = [each for each in trust.checkpoints if each.pit == pit]
    signed = [trust.believe(each) for each in (*given, *kept) if each]
    for each in signed:
        each.checkpoint.check_root(tree, longest.head.size)
    return longest._replace(signed=max(signed, key=lambda s: s.checkpoint.size, default=None))


def _check_unsigned(longest: list[PitCopy], copies: Mapping[str, list[PitCopy]]) -> None:
    """A pit may be younger than the last checkpoints. But an archiver signs all that it holds."""
    is_any_signed = any(each.signed for each in longest)
    archives = {
        each.path
        for pit in copies
        for each in copies[pit]
        if each.store.note(pit) is not None and not isinstance(each.store, LocationStore)
    }
    for pit in (each.head.pit for each in longest if not each.signed):
        may_be_new = is_any_signed and archives.isdisjoint(each.path for each in copies[pit])
        if not may_be_new and ":" not in pit:  # A stray ledger holds no money.
            raise Unfinished(
                f"No source has a checkpoint of pit {pit}, so --trust proves nothing of it."
            )


def _fork(one: PitCopy, other: PitCopy) -> Tampered:
    pit = one.head.pit
    pairs = zip(one.store.entries(pit), other.store.entries(pit), strict=False)
    seq = next(ours[0] for ours, theirs in pairs if ours != theirs)
    return Tampered(
        None,
        None,
        f"The copies of pit {pit} fork: {one.path} and {other.path} differ from entry {seq} on. "
        "Find out which history the wallets were paid from, and leave the other source out.",
    )
