"""The audit of one volume, from the state that the volume before records. Any process can do it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from roundproof_ledger.errors import StoreAway, VolumeDamaged
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.sources import Progress
from roundproof_ledger.store.database import plain_errors
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.blocks import Block
from roundproof_ledger.volumes.documents import Bookmark, Manifest
from roundproof_ledger.volumes.indexes import Index, IndexFile
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.reindexing import blocks_under, volumes_before
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_replay.audit.deciding import decide, is_whole, pass_over
from roundproof_replay.audit.report import FileFinding, PitAudit
from roundproof_replay.audit.since import OldEntries, check_start, start_under
from roundproof_replay.audit.volumes.drafts import AuditedDraft, tree_of
from roundproof_replay.audit.volumes.large_files import mapped
from roundproof_schemas.errors import Tampered


class Since(NamedTuple):
    checkpoint: Checkpoint
    held_by: Bookmark


@dataclass(slots=True)
class VolumeAudit:
    files: PitAudit
    """Only findings: of its two files against their hashes."""
    part: PitAudit
    """All that rests on the volumes before."""
    rounds: set[str] = field(default_factory=set)
    new_rounds: set[str] = field(default_factory=set)
    """Those of them that were taken as new."""
    has_entries: bool = False
    has_wrong_index: bool = False
    """Though it is the one that was signed."""
    failure: str | None = None
    """A bug of ours, unless the volumes before are wrong."""

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            with self.part.noting(), plain_errors("A temporary file"):
                yield
        except StoreAway:
            raise
        except Exception as error:
            self.failure = str(error) or repr(error)


class Volume(NamedTuple):
    volumes: Volumes
    pit: str
    bookmark: Bookmark
    since: Since | None

    def audit(self, progress: Progress, *, asks_of_every_round: bool = False) -> VolumeAudit:
        result = VolumeAudit(PitAudit(self.pit), PitAudit(self.pit))
        manifest, blocks, index = None, None, None
        with ExitStack() as stack:
            with result.files.noting():
                manifest = self.volumes.manifest(self.pit, self.bookmark)
                blocks = blocks_under(self.volumes, manifest)
            with result.files.noting():
                if manifest:
                    index = mapped(stack, self.volumes, self._name(names.INDEX), manifest.index)
            if not (manifest and blocks):
                return result
            result.has_entries = True
            with result.catching():
                before = volumes_before(self.volumes, manifest)
                draft = stack.enter_context(AuditedDraft.after(before, self.pit))
                draft.asks_of_every_round = asks_of_every_round
                result.rounds, result.new_rounds = draft.rounds, draft.new_rounds
                if self._decide(stack, draft, blocks, result.part, progress):
                    self._check_end(draft, manifest, result.part)
                    if index is not None:
                        self._check_index(Index(draft, blocks), manifest, index, result)
        self._name_the_file(result.part)
        return result

    def _decide(
        self,
        stack: ExitStack,
        draft: AuditedDraft,
        blocks: list[Block],
        part: PitAudit,
        progress: Progress,
    ) -> bool:
        lines, first = [line for block in blocks for line in block.lines], draft.first
        rows, prove = enumerate(lines, first), None

        def data_at(seq: int) -> bytes:
            if not first <= seq < first + len(lines):
                raise Tampered(self.pit, seq, "is not in the volume that should hold it")
            return lines[seq - first]

        if self.since:
            older = PitVolumes(self.volumes, self.pit, self.since.held_by)
            tree = stack.enter_context(tree_of(older))
            prove = OldEntries(self.since.checkpoint, tree, part.remarks).prove
        draft.read_from(data_at, prove)
        part.entries = part.since = first - 1
        if self.since and (since := self.since.checkpoint).size >= first - 1:
            if since.size >= first:
                part.entries = part.since = start_under(since, data_at)
                pass_over(draft, self.pit, islice(rows, part.since - first + 1))
            check_start(since, draft.head(self.pit), data_at)
        return decide(draft, rows, part, progress)

    def _check_end(self, draft: AuditedDraft, manifest: Manifest, part: PitAudit) -> None:
        if not is_whole(draft, part):
            raise self._damaged(names.ENTRIES, "ends before all the results of its last event")
        if draft.end.root != Checkpoint.parse(manifest.checkpoint).root:
            raise self._damaged(names.MANIFEST, "has a checkpoint that its entries do not give")

    def _check_index(
        self, due: Index, manifest: Manifest, data: bytes, result: VolumeAudit
    ) -> None:
        root = manifest.runs[-1].root
        try:
            due.check(IndexFile(data, root, manifest.state))
        except (ValueError, RecursionError) as error:
            result.has_wrong_index = True
            raise self._damaged(names.INDEX, f"is wrong: {error}") from None
        if manifest.runs != due.runs_with(root):
            result.has_wrong_index = True
            raise self._damaged(names.MANIFEST, "lists other runs than its volumes have")

    def _name_the_file(self, part: PitAudit) -> None:
        where = f" It is in {self.volumes.url_of(self._name(names.ENTRIES))}."
        part.findings = [
            replace(each, problem=each.problem + where)
            if not isinstance(each, FileFinding) and each.seq and each.seq > part.since
            else each
            for each in part.findings
        ]

    def _name(self, ending: str) -> str:
        return names.file_of(self.pit, self.bookmark.volume, ending)

    def _damaged(self, ending: str, problem: str) -> VolumeDamaged:
        return VolumeDamaged(self.volumes.url_of(self._name(ending)), problem)
