"""Watermarks against the pits that they speak of. They also show what once was there."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from roundproof_ledger.errors import UnknownVersion, VolumeDamaged, VolumeMissing
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.documents import MarkedPit, Watermark
from roundproof_ledger.volumes.location_store import LocationStore
from roundproof_ledger.volumes.watermarks import watermark_at
from roundproof_replay.audit.report import Audit, FileFinding, PitAudit, is_named
from roundproof_replay.audit.volumes.cuts import Cuts
from roundproof_replay.audit.volumes.signers import Signers
from roundproof_replay.findings import finding_of


def check_watermarks(
    store: LocationStore, only: str | None, signers: Signers, report: Audit
) -> None:
    """Call this once the pits are audited."""
    check = _Watermarks(store, only, signers, report)
    for topic_id, partition in names.partitions_in(store.volumes.location.names_in):
        check.partition(topic_id, partition)
    report.findings += signers.findings_of(None)


class _Watermarks:
    def __init__(
        self, store: LocationStore, only: str | None, signers: Signers, report: Audit
    ) -> None:
        self._volumes, self._only = store.volumes, only
        self._signers, self._report = signers, report
        self._pits = {each.pit: each for each in report.pits}
        self._cuts = Cuts(store, [each.pit for each in report.pits if not each.findings])
        self._sealed = lru_cache(4096)(store.volumes.sealed)
        self._lost: set[str] = set()
        """Pits that lack a volume which a watermark names. Saying so once is enough."""

    def partition(self, topic_id: str, partition: int) -> None:
        """Newest first, and under --since only back to the checkpoints."""
        later: tuple[Watermark, str] | None = None
        for watermark, url in self._readable(topic_id, partition):
            self._signers.accepts(watermark.signer, url, None)
            for pit, marked in watermark.pits.items():
                if self._only in (None, pit) and pit not in self._lost:
                    self._check_volume(url, pit, marked)
            if later and not _are_in_order(watermark, later[0]):
                self._note(VolumeDamaged(url, f"contradicts {later[1]}"))
            if problem := self._problem_with(watermark):
                self._note(VolumeDamaged(url, problem))
            later = watermark, url
            since = {pit: each.since for pit in watermark.pits if (each := self._pits.get(pit))}
            behind = [watermark.pits[pit].size <= size for pit, size in since.items() if size]
            if behind and all(behind):
                return

    def _readable(self, topic_id: str, partition: int) -> Iterator[tuple[Watermark, str]]:
        folder, due = names.watermark_folder(topic_id, partition), 0

        def url_of(number: int) -> str:
            return self._volumes.url_of(names.numbered(folder, number, names.WATERMARK))

        for number in names.numbers_in(self._volumes.location.names_in, folder, names.WATERMARK):
            if number < due:
                self._note(VolumeMissing(url_of(due)))
            due = number - 1
            try:
                watermark = watermark_at(self._volumes, topic_id, partition, number)
            except (VolumeDamaged, VolumeMissing) as error:
                self._note(error)
            except UnknownVersion as error:
                self._report.findings.append(finding_of(error))
            else:
                yield watermark, url_of(number)
        if due:
            self._note(VolumeMissing(url_of(due)))

    def _check_volume(self, url: str, pit: str, marked: MarkedPit) -> None:
        its_url = self._volumes.url_of(names.file_of(pit, marked.held_by.volume, names.MANIFEST))
        try:
            manifest, bookmark = self._sealed(pit, marked.held_by.volume)
            if bookmark != marked.held_by:
                raise VolumeDamaged(its_url, f"is not the manifest that {url} names")
        except (VolumeDamaged, VolumeMissing) as error:
            self._lost.add(pit)
            self._note(error, pit)
        except UnknownVersion:
            self._lost.add(pit)  # The pit's own audit says so.
        else:
            if not manifest.first <= marked.size <= manifest.last:
                self._note(VolumeDamaged(url, f"gives pit {pit} a size that is not in its volume"))

    def _problem_with(self, watermark: Watermark) -> str | None:
        with suppress(VolumeDamaged, VolumeMissing):  # Under --since, old files may be so.
            return self._cuts.problem_with(watermark)
        return None

    def _note(self, error: VolumeDamaged | VolumeMissing, pit: str | None = None) -> None:
        if is_named(finding := FileFinding.of(error, pit), self._report.findings):
            return
        self._report.findings.append(finding)
        if pit is not None:
            if pit not in self._pits:
                self._pits[pit] = PitAudit(pit)
                self._report.pits.append(self._pits[pit])
            self._pits[pit].findings.append(finding)


def _are_in_order(one: Watermark, other: Watermark) -> bool:
    """Two archivers may write theirs in either order, but no pit shrinks as the offset rises."""
    low, high = sorted((one, other), key=lambda each: each.offset)
    before, after = ({pit: its.size for pit, its in each.pits.items()} for each in (low, high))
    if low.offset == high.offset:
        return before == after
    return all(size <= after.get(pit, 0) for pit, size in before.items()) and (
        before.get(high.pit, 0) < after[high.pit]
    )
