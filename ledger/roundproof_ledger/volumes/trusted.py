"""A location, and the keys whose word a writer takes for what is in it."""

from collections.abc import Collection
from typing import NamedTuple

from roundproof_ledger.volumes.documents import Bookmark, Watermark, check_trusted
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_ledger.volumes.watermarks import latest_watermark
from roundproof_schemas.signed.keys import Verifier


class TrustedVolumes(NamedTuple):
    """Each method raises `UntrustedVolume` if it finds only what other keys signed."""

    volumes: Volumes
    keys: Collection[Verifier]

    def latest(self, pit: str) -> PitVolumes | None:
        return self.at(pit, sealed.bookmark) if (sealed := self.volumes.latest(pit)) else None

    def at(self, pit: str, bookmark: Bookmark) -> PitVolumes:
        older = PitVolumes(self.volumes, pit, bookmark)
        check_trusted(older.manifest, self.keys, older.url)
        return older

    def watermark(self, topic_id: str, partition: int) -> Watermark | None:
        return latest_watermark(self.volumes, topic_id, partition, self.keys)
