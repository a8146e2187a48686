"""All of one pit's volumes. Each is audited by itself, and so proves the state of the next."""

from contextlib import closing, suppress
from functools import partial

from roundproof_ledger.errors import VolumeDamaged, VolumeMissing
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.store.store import Store
from roundproof_ledger.store.temporary.large import LargeDict
from roundproof_ledger.volumes.documents import Bookmark
from roundproof_ledger.volumes.pit_volumes import PitVolumes
from roundproof_ledger.volumes.reindexing import entries_without_index
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_replay.audit.deciding import decide
from roundproof_replay.audit.parallel import Job, Jobs
from roundproof_replay.audit.report import FileFinding, PitAudit
from roundproof_replay.audit.volumes.manifests import Manifests
from roundproof_replay.audit.volumes.signers import Signers
from roundproof_replay.audit.volumes.volume import Since, Volume, VolumeAudit
from roundproof_replay.findings import Notice, verdict_of
from roundproof_schemas.errors import BrokenInvariant


class Series:
    def __init__(
        self, volumes: Volumes, pit: str, since: Checkpoint | None, signers: Signers
    ) -> None:
        self._volumes, self._pit, self._since, self._signers = volumes, pit, since, signers
        self.newest: PitVolumes | None = None
        self.checkpoint: Checkpoint | None = None
        """In the newest manifest."""
        self._base: PitVolumes | None = None
        """The volumes that lie wholly under `since`."""
        self._work: list[tuple[Volume, Job[VolumeAudit]]] = []
        self._jobs = Jobs(lambda _: None)

    def share_out(
        self, report: PitAudit, jobs: Jobs, seen: Bookmark | None, *, ends_there: bool = False
    ) -> None:
        """Check the manifests, and make a job of each volume that has entries to decide."""
        older, bookmarks = partial(PitVolumes, self._volumes, self._pit), list[Bookmark]()
        manifests = Manifests(self._volumes, report, self._signers)
        for manifest, bookmark in manifests.walk(seen, ends_there=ends_there):
            if not self.newest:
                self.newest = older(bookmark)
                self.checkpoint = Checkpoint.parse(manifest.checkpoint)
            if bookmark.last <= report.since:
                self._base = older(bookmark)
                break
            bookmarks.append(bookmark)
        since = None
        if self._since:
            report.rests_on = "manifest"
            since = self._anchored(self._since, bookmarks, report, may_go_on=ends_there)
        self._jobs = jobs
        for volume in (Volume(self._volumes, self._pit, each, since) for each in bookmarks[::-1]):
            self._work.append((volume, jobs.add(volume.audit)))

    def audit(self, report: PitAudit) -> None:
        undecided, has_sound_state = [], True
        before = self._base.bookmark.volume if self._base else 0
        with closing(LargeDict()) as rounds:
            for volume, job in self._work:
                result = self._jobs.result(job)
                with report.noting():
                    if not self._are_new(result.new_rounds, rounds):
                        result = volume.audit(self._jobs.progress, asks_of_every_round=True)
                for round_id in result.rounds:
                    rounds.put(round_id)
                if result.failure and not report.findings:
                    raise BrokenInvariant(result.failure)
                report.join(result.files)
                if has_sound_state:
                    report.join(result.part)
                has_start = has_sound_state and volume.bookmark.volume == before + 1
                if result.has_entries and not (has_start and _was_decided(volume, result)):
                    undecided.append(volume.bookmark.volume)
                before = volume.bookmark.volume
                has_sound_state &= not result.has_wrong_index
                report.volumes += 1
        if undecided:
            self._decide_without_indexes(report, undecided)
        if self.checkpoint and not report.findings:
            if report.entries < self.checkpoint.size:
                raise BrokenInvariant(f"The audit of pit {self._pit} left out a volume.")
            report.root = self.checkpoint.root.hex()

    def _anchored(
        self, since: Checkpoint, bookmarks: list[Bookmark], report: PitAudit, *, may_go_on: bool
    ) -> Since | None:
        """Nothing is decided unless the volumes extend the checkpoint."""
        if self._base and self._base.last == since.size:
            since.check_is(self._base.root(since.size))
            return Since(since, self._base.bookmark)
        if bookmarks:
            with suppress(VolumeDamaged, VolumeMissing):  # That volume's own audit checks it too.
                since.check_is(PitVolumes(self._volumes, self._pit, bookmarks[-1]).root(since.size))
            return Since(since, bookmarks[-1])
        if not (may_go_on or report.findings):
            since.check_size(self._base.last if self._base else 0)
        return None

    def _are_new(self, round_ids: set[str], known: LargeDict) -> bool:
        """Asking the whole index of each round would cost more with every volume.

        Only what precedes the audit is asked, and in order, so that no page is read twice.
        """
        return not any(
            known.get(each) is not None or (self._base and self._base.row("rounds", each))
            for each in sorted(round_ids)
        )

    def _decide_without_indexes(self, report: PitAudit, undecided: list[int]) -> None:
        """Otherwise whoever forged an entry could hide it by spoiling an index."""
        part = PitAudit(self._pit)
        if not self._since and all(each.verdict != "mismatch" for each in report.findings):
            with part.noting(), Store.scratch() as store:
                rows = entries_without_index(self._volumes, self._pit, undecided[-1])
                if decide(store, rows, part, self._jobs.progress):
                    return
            if verdict_of(report.findings) != "tampered":  # A newer format's file is not damaged.
                part.findings = [
                    each for each in part.findings if not isinstance(each, FileFinding)
                ]
            report.join(PitAudit(self._pit, findings=part.findings))
        numbers = f"{undecided[0]:,} to {undecided[-1]:,}"
        remark = (
            f"Damage to earlier files kept some entries of pit {self._pit} from being decided "
            f"again. They lie among volumes {numbers}."
        )
        report.remarks.append(Notice(remark, self._pit))


def _was_decided(volume: Volume, result: VolumeAudit) -> bool:
    """To its end, or to an entry that is wrong."""
    is_wrong = any(not isinstance(each, FileFinding) for each in result.part.findings)
    return is_wrong or result.part.entries == volume.bookmark.last
