"""What volumes hold of one partition, as far as a trusted watermark goes.

Reading an entry checks only the bytes on the way to it. Kafka's copy is about to go, so each
volume that is touched is also checked whole: its manifest, its entries and its index.
"""

from collections.abc import Iterator
from contextlib import suppress

from roundproof_client.follower import entry_in
from roundproof_client.reader import Record
from roundproof_client.topics import Topic
from roundproof_ledger.errors import UntrustedVolume, VolumeDamaged
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.documents import Manifest, Watermark, check_trusted
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_schemas.errors import Tampered


class Held:
    def __init__(self, trusted: TrustedVolumes, watermark: Watermark) -> None:
        self.volumes, self._keys = trusted
        self.watermark = watermark
        self._checked: dict[tuple[str, int], Manifest] = {}

    def volumes_of(self, pit: str) -> PitVolumes:
        return PitVolumes(self.volumes, pit, self.watermark.pits[pit].held_by)

    def entries(self, pit: str, after: int, last: int | None = None) -> Iterator[tuple[int, bytes]]:
        """Nothing is read until an entry is asked for."""
        size = marked.size if (marked := self.watermark.pits.get(pit)) else 0
        last = size if last is None else min(last, size)
        while after < last:
            older = self.volumes_of(pit)
            manifest = self._checked_volume(older, older.volume_with(after + 1))
            if not manifest.first <= after + 1 <= manifest.last:
                raise VolumeDamaged(older.url, f"does not lead to entry {after + 1}")
            yield from older.entries(after + 1, min(manifest.last, last))
            after = manifest.last

    def lacks(self, topic: Topic, record: Record) -> Tampered:
        return Tampered(
            None,
            None,
            f"The volumes at {self.volumes.url} do not hold the record at offset {record.offset} "
            f"of partition {record.partition} of {topic.name}. Either no worker wrote or settled "
            "it, or they are of another ledger.",
        )

    def _checked_volume(self, older: PitVolumes, volume: int) -> Manifest:
        pit = older.pit
        if (pit, volume) not in self._checked:
            manifest = self._manifest(older, volume)
            self.volumes.whole(names.file_of(pit, volume, names.ENTRIES), manifest.entries)
            self.volumes.whole(names.file_of(pit, volume, names.INDEX), manifest.index)
            self._checked[pit, volume] = manifest
        return self._checked[pit, volume]

    def _manifest(self, older: PitVolumes, volume: int) -> Manifest:
        """One that a retired key signed is vouched for by the hash in the next."""
        manifest = older.manifest
        if volume < manifest.volume:
            own = self.volumes.sealed(older.pit, volume).manifest
            with suppress(UntrustedVolume):
                check_trusted(own, self._keys, older.url)
                return own
        while manifest.volume > volume and (before := manifest.before):
            manifest = self.volumes.manifest(older.pit, before)
        return manifest


def holds(trusted: TrustedVolumes, record: Record) -> bool:
    """Whether they have this entry at all. That is no ground for deleting it."""
    entry = entry_in(record)
    older = trusted.latest(entry.pit)
    return bool(older and entry.seq <= older.last and older.data(entry.seq) == record.value)


def pit_of(record: Record) -> str:
    return (record.key or b"").decode(errors="replace")
