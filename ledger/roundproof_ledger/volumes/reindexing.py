"""Reading volumes without their indexes, and making those again from the entries files."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress

from roundproof_ledger.codec import decode_at
from roundproof_ledger.errors import NoVolumes, VolumeDamaged, VolumeMissing
from roundproof_ledger.sources import FileSource, Progress, Strays, copied
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.drafts import Draft
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.blocks import Block, blocks_in
from roundproof_ledger.volumes.cosigned import cosigned_names
from roundproof_ledger.volumes.documents import Manifest, hash_of
from roundproof_ledger.volumes.indexes import Index
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_ledger.volumes.watermarks import watermark_at
from roundproof_schemas.errors import Unfinished


def blocks_under(volumes: Volumes, manifest: Manifest) -> list[Block]:
    name = names.file_of(manifest.pit, manifest.volume, names.ENTRIES)
    with volumes.unpacking(name):
        blocks = list(blocks_in(volumes.whole(name, manifest.entries)))
        if sum(len(block.lines) for block in blocks) != manifest.last - manifest.first + 1:
            raise ValueError("it has another number of lines than its manifest says")
    return blocks


def volumes_before(volumes: Volumes, manifest: Manifest) -> PitVolumes | None:
    return PitVolumes(volumes, manifest.pit, manifest.before) if manifest.before else None


def entries_without_index(volumes: Volumes, pit: str, last: int) -> Iterator[tuple[int, bytes]]:
    """Up to the end of this volume. Not even a manifest is read, so nothing vouches for them."""
    first = 1
    for name in (names.file_of(pit, volume, names.ENTRIES) for volume in range(1, last + 1)):
        with volumes.unpacking(name):
            for _, lines in blocks_in(volumes.location.read(name)):
                yield from enumerate(lines, first)
                first += len(lines)


class EntriesFiles(FileSource):
    """A location read as if it were an export, with each pit's latest checkpoint."""

    def open(self, stack: ExitStack, pit: str | None, strays: Strays | None = None) -> Store:
        volumes = Volumes.at(self.path)
        newest = [sealed.manifest for sealed in map(volumes.latest, volumes.pits()) if sealed]
        entries = (
            (decode_at(data, each.pit, seq), data)
            for each in newest
            for seq, data in entries_without_index(volumes, each.pit, each.volume)
        )
        store = copied(stack, entries, None, self._progress)
        for each in newest:
            store.keep_note(each.pit, each.checkpoint)
        return store


def reindex_location(old: Volumes, new: Volumes, progress: Progress) -> tuple[int, int]:
    """Copy every file as it is, and make again each index that is lost or damaged.

    The manifests stay as they were signed, so all that leans on `old` can lean on `new`. Gives how
    many entries there are, and how many indexes were made.
    """
    names_in = old.location.names_in
    watermarks = [  # First, so that none names a volume that was finished too late to be copied.
        (place, number)
        for place in names.partitions_in(names_in)
        for number in names.numbers_in(names_in, names.watermark_folder(*place), names.WATERMARK)
    ]
    cosigned = [name for pit in old.pits() for name in cosigned_names(old, pit)]
    newest = [sealed.manifest for sealed in map(old.latest, old.pits()) if sealed]
    if not newest:
        raise NoVolumes(old.url)
    new.location.prepare()
    made = 0
    for last in newest:
        for volume in range(1, last.volume + 1):
            manifest = old.sealed(last.pit, volume).manifest
            made += _copy_volume(old, new, manifest)
            progress(manifest.last - manifest.first + 1)
    for place, number in reversed(watermarks):
        watermark_at(old, *place, number)
        name = names.numbered(names.watermark_folder(*place), number, names.WATERMARK)
        _put(new, name, old.location.read(name))
    for name in reversed(cosigned):
        _put(new, name, old.location.read(name))
    return sum(each.last for each in newest), made


def _copy_volume(old: Volumes, new: Volumes, manifest: Manifest) -> bool:
    """Whether its index had to be made."""
    entries, index, itself = (
        names.file_of(manifest.pit, manifest.volume, ending)
        for ending in (names.ENTRIES, names.INDEX, names.MANIFEST)
    )
    if before := volumes_before(old, manifest):
        old.manifest(before.pit, before.bookmark)
    blocks, kept = blocks_under(old, manifest), None
    with suppress(VolumeDamaged, VolumeMissing):
        kept = old.whole(index, manifest.index)
    content = kept or _index_of(volumes_before(new, manifest), manifest.pit, blocks)
    if hash_of(content) != manifest.index.sha256:
        raise Unfinished(
            f"{old.url_of(index)} cannot be made byte for byte, as another version of zstd or "
            "Roundproof packed it. Write new volumes with `roundproof archive --ledger "
            f"{old.url} --key KEY --volumes LOCATION`."
        )
    _put(new, entries, b"".join(block.frame for block in blocks))
    _put(new, index, content)
    _put(new, itself, old.location.read(itself))
    return kept is None


def _index_of(before: PitVolumes | None, pit: str, blocks: list[Block]) -> bytes:
    lines = (line for block in blocks for line in block.lines)
    with Draft.after(before, pit) as draft:
        for seq, data in enumerate(lines, draft.first):
            copy_entry(draft, decode_at(data, pit, seq), data)
        return Index(draft, blocks).file().data


def _put(volumes: Volumes, name: str, content: bytes) -> None:
    location = volumes.location
    if location.size_of(name) is None:
        location.create(name, content)
    if location.read(name) != content:
        problem = "is not what it should be, and is never replaced: give a new location as --out"
        raise VolumeDamaged(volumes.url_of(name), problem)
