"""Sealing a pit's next volume: its entries, then its index, then its manifest.

No file is ever replaced. The entries file claims the volume's number and fixes where it ends.
Whoever finds a file already there, after a kill or beside another archiver, checks that it is what
they would have written, and goes on from it. So all who hold one history finish the same volume.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from itertools import chain, islice, takewhile

from msgspec import structs

from roundproof_ledger.codec import decode_at, is_result
from roundproof_ledger.errors import ResultsMissing, VolumeDamaged, VolumeMissing, VolumeTrouble
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.drafts import Draft
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.blocks import Block, blocks_in, blocks_of
from roundproof_ledger.volumes.documents import (
    VOLUME_FORMAT,
    File,
    Manifest,
    hash_of,
    signed,
)
from roundproof_ledger.volumes.indexes import Index, IndexFile
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.errors import Tampered

OpenLedger = Callable[[], AbstractContextManager[Store]]
"""It is opened only for a moment, since a long read keeps a file's log from shrinking."""


class Sealer:
    def __init__(self, volumes: Volumes, signer: Signer, most_entries: int) -> None:
        self.volumes = volumes
        self.signer = signer
        self.most_entries = most_entries

    def seal_next(
        self, ledger: OpenLedger, audited: Checkpoint, before: PitVolumes | None
    ) -> PitVolumes | None:
        """Of entries that `audited` covers. None if another archiver's volume goes beyond those.

        What it gives has been read back, so a file may let go of it.
        """
        pit, volume = audited.pit, before.bookmark.volume + 1 if before else 1
        name, first = names.file_of(pit, volume, names.ENTRIES), before.last + 1 if before else 1
        while True:
            claimed = self._claimed(name)
            with ledger() as store:
                blocks = claimed or list(blocks_of(self._cut(store, audited, first), first))
                last = first - 1 + sum(len(block.lines) for block in blocks)
                if last > audited.size:
                    return None
                root = _audited_root(store, audited, last)
            with Draft.after(before, pit) as draft:
                try:
                    _fill(draft, blocks, root)
                except (Tampered, ResultsMissing) as error:
                    if not claimed or isinstance(error, VolumeTrouble):
                        raise
                    problem = "holds other entries than this ledger, and will not be replaced"
                    raise VolumeDamaged(self.volumes.url_of(name), problem) from error
                entries = b"".join(block.frame for block in blocks)
                if claimed or self._create(name, entries):
                    return self._finish(draft, blocks, entries)

    def _claimed(self, name: str) -> list[Block] | None:
        with suppress(VolumeMissing), self.volumes.unpacking(name):
            if blocks := list(blocks_in(self.volumes.location.read(name))):
                return blocks
            raise ValueError("it is empty")
        return None

    def _cut(self, store: Store, audited: Checkpoint, first: int) -> list[bytes]:
        """It ends with all that an event caused, and is too long only if one event is."""
        rows = islice(store.entries(audited.pit, first), audited.size - first + 1)
        rest = (data or b"" for _, data in rows)
        lines = list(islice(rest, self.most_entries))
        if not lines:
            raise Tampered(audited.pit, first, "is missing")
        if overflow := list(takewhile(is_result, rest)):
            cause = next((at for at in range(len(lines))[::-1] if not is_result(lines[at])), 0)
            return lines[:cause] or lines + overflow
        return lines

    def _finish(self, draft: Draft, blocks: list[Block], entries: bytes) -> PitVolumes:
        pit, head, index = draft.pit, draft.end, Index(draft, blocks)
        file = self._settled_index(names.file_of(pit, index.volume, names.INDEX), index)
        manifest = Manifest(
            format=VOLUME_FORMAT,
            pit=pit,
            volume=index.volume,
            first=draft.first,
            last=head.size,
            previous=draft.before.bookmark.manifest if draft.before else None,
            checkpoint=Checkpoint.sign(pit, head.size, head.root, self.signer).note,
            entries=_described(entries),
            index=_described(file.data),
            state=file.state,
            runs=index.runs_with(file.root),
            signer=str(self.signer.verifier),
        )
        name = names.file_of(pit, index.volume, names.MANIFEST)
        if self.volumes.location.size_of(name) is None:
            self.volumes.location.create(name, signed(manifest, self.signer))
        found, bookmark = self.volumes.sealed(pit, index.volume)
        if _without_signer(found) != _without_signer(manifest):
            problem = "describes another volume than this ledger gives, and will not be replaced"
            raise VolumeDamaged(self.volumes.url_of(name), problem)
        return PitVolumes(self.volumes, pit, bookmark)

    def _settled_index(self, name: str, index: Index) -> IndexFile:
        location = self.volumes.location
        if location.size_of(name) is None and self._create(name, (file := index.file()).data):
            return file
        with self.volumes.unpacking(name):
            index.check(file := IndexFile.found(location.read(name)))
        return file

    def _create(self, name: str, content: bytes) -> bool:
        if is_new := self.volumes.location.create(name, content):
            self.volumes.whole(name, _described(content))
        return is_new


def _audited_root(store: Store, audited: Checkpoint, size: int) -> bytes:
    """The file may have been changed since its audit, so a proof leads to the checkpoint."""
    tree = Tree(store, audited.pit)
    root = tree.root(size)
    if not tree.extends(size, root, audited.size, audited.root):
        raise Tampered(audited.pit, size, "is not in the ledger that was audited")
    return root


def _fill(draft: Draft, blocks: list[Block], root: bytes) -> None:
    for seq, data in enumerate(chain.from_iterable(each.lines for each in blocks), draft.first):
        copy_entry(draft, decode_at(data, draft.pit, seq), data)
    if draft.end.root != root:
        raise Tampered(draft.pit, draft.end.size, "is not in the ledger that was audited")


def _described(content: bytes) -> File:
    return File(len(content), hash_of(content))


def _without_signer(manifest: Manifest) -> Manifest:
    """Another archiver may have a key and an origin of its own."""
    text = manifest.checkpoint.partition("\n\n")[0].partition("\n")[2]
    return structs.replace(manifest, checkpoint=text, signer="")
