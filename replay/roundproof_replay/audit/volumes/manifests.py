"""A pit's manifests, newest first: each is whole, is signed, and follows the one before."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from roundproof_ledger.errors import VolumeDamaged, VolumeMissing
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.notes import trusted_signer
from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.documents import Bookmark, Manifest, Sealed
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_replay.audit.report import FileFinding, PitAudit
from roundproof_replay.audit.volumes.signers import Signers
from roundproof_schemas.errors import RoundproofError
from roundproof_schemas.signed.keys import Verifier


class Manifests(NamedTuple):
    volumes: Volumes
    report: PitAudit
    signers: Signers

    def walk(self, seen: Bookmark | None, *, ends_there: bool) -> Iterator[Sealed]:
        """Those that can be read. `seen` is one that the caller has met, and that must be here."""
        later, is_vouched_for = None, False
        for number in self._numbers(seen.volume if seen else 0, ends_there):
            sealed = None
            with self.report.noting():
                sealed = self._read(number)
                if seen and seen.volume == number and sealed.bookmark != seen:
                    raise self._damaged(number, "is not the manifest that was there before")
            is_linked = bool(sealed and later and self._leads_to(sealed, later))
            if sealed is None:
                self._look_for_its_files(number)
            elif not (is_linked and is_vouched_for):  # A trusted one vouches for all before it.
                is_vouched_for = self.signers.accepts(
                    sealed.manifest.signer, self._url(number), self.report.pit
                )
            later = sealed.manifest if sealed else None
            if sealed:
                yield sealed

    def _numbers(self, seen: int, ends_there: bool) -> Iterator[int]:
        """The highest may lack its manifest, and is then no volume yet. A gap is named once."""
        location, pit = self.volumes.location, self.report.pit
        due = seen if ends_there else None
        for number in names.numbers_in(location.names_in, names.folder_of(pit), *names.ENDINGS):
            if due is None:
                is_sealed = location.size_of(names.file_of(pit, number, names.MANIFEST)) is not None
                due = max(number if is_sealed else number - 1, seen)
            if number <= due:
                self._note_gap(number + 1, due)
                yield number
                due = number - 1
        self._note_gap(1, seen if due is None else due)

    def _read(self, number: int) -> Sealed:
        sealed = self.volumes.sealed(self.report.pit, number)
        manifest = sealed.manifest
        starts = {number == 1, manifest.first == 1, manifest.previous is None}
        if len(starts) > 1 or manifest.first > manifest.last:
            raise self._damaged(number, "does not say rightly where its volume starts")
        with suppress(ValueError, RoundproofError):
            checkpoint = Checkpoint.parse(manifest.checkpoint)
            trusted_signer(checkpoint.note, [Verifier.parse(manifest.signer)])
            if (checkpoint.pit, checkpoint.size) == (manifest.pit, manifest.last):
                return sealed
        raise self._damaged(number, "does not hold its signer's checkpoint of its last entry")

    def _leads_to(self, sealed: Sealed, later: Manifest) -> bool:
        bookmark, volume = sealed.bookmark, sealed.bookmark.volume
        if later.volume != volume + 1:
            return False
        if (later.previous, later.first) == (bookmark.manifest, bookmark.last + 1):
            return True
        problem = f"is not the manifest that {self._url(later.volume)} follows: one was replaced"
        self.report.add(FileFinding.of(self._damaged(volume, problem), self.report.pit))
        return False

    def _look_for_its_files(self, number: int) -> None:
        for ending in (names.ENTRIES, names.INDEX):
            name = names.file_of(self.report.pit, number, ending)
            if self.volumes.location.size_of(name) is None:
                self._note_missing(number, ending)

    def _note_gap(self, first: int, last: int) -> None:
        """Of volumes that have no file at all."""
        for ending in names.ENDINGS if first <= last else ():
            self._note_missing(first, ending)
        if first < last:
            url = self._url(last)
            problem = f"{url} is missing, as is every file of volumes {first:,} to {last:,}."
            self.report.add(FileFinding("tampered", problem, self.report.pit, url=url))

    def _note_missing(self, number: int, ending: str) -> None:
        self.report.add(FileFinding.of(VolumeMissing(self._url(number, ending)), self.report.pit))

    def _url(self, number: int, ending: str = names.MANIFEST) -> str:
        return self.volumes.url_of(names.file_of(self.report.pit, number, ending))

    def _damaged(self, number: int, problem: str) -> VolumeDamaged:
        return VolumeDamaged(self._url(number), problem)
