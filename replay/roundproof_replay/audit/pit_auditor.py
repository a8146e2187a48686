"""One pit's audit: its volumes, then what the file itself holds, and then its checkpoints."""

from contextlib import nullcontext, suppress

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.location_store import LocationStore
from roundproof_replay.audit.file_entries import FileEntries
from roundproof_replay.audit.parallel import Jobs
from roundproof_replay.audit.report import PitAudit
from roundproof_replay.audit.volumes.drafts import tree_of
from roundproof_replay.audit.volumes.series import Series
from roundproof_replay.audit.volumes.signers import Signers
from roundproof_replay.trust import NotWitnessed, Signed, Trust
from roundproof_schemas.errors import Tampered, Unfinished


class PitAuditor:
    """Making one hands out its jobs. Make them for all pits, and finish them in the same order."""

    def __init__(
        self, store: Store, pit: str, trust: Trust | None, signers: Signers, jobs: Jobs
    ) -> None:
        self._store, self._trust, self._signers = store, trust, signers
        self._report = report = PitAudit(pit)
        self._since: Signed | None = None
        self._series: Series | None = None
        self._file: FileEntries | None = None
        with report.noting():
            self._since = trust.start_of(pit) if trust else None
            since = self._since.checkpoint if self._since else None
            report.entries = report.since = since.size if since else 0
            if isinstance(store, LocationStore):
                self._series = Series(store.volumes, pit, since, signers)
                self._series.share_out(report, jobs, seen=store.bookmark_of(pit))
                return
            if older := store.volumes_of(pit):
                self._series = Series(older.volumes, pit, since, signers)
                self._series.share_out(report, jobs, seen=older.bookmark, ends_there=True)
            self._file = FileEntries(store, pit, since, jobs)

    def finish(self) -> PitAudit:
        report = self._report
        report.findings += self._signers.findings_of(report.pit)
        if self._series:
            with report.noting():
                self._series.audit(report)
        if self._file:
            self._file.audit(report)
        if not report.findings:
            with report.noting():
                self._compare_checkpoints()
        if report.findings:
            report.root = None
        return report

    def _compare_checkpoints(self) -> None:
        report, series = self._report, self._series
        if self._file or not (series and series.newest):
            self._compare_with(Tree(self._store, report.pit))
        else:
            with tree_of(series.newest) as tree:
                self._compare_with(tree)

    def _compare_with(self, tree: Tree) -> None:
        report = self._report
        if kept := Checkpoint.latest(self._store, report.pit):
            self._check(kept, tree)
        for signed in sorted(self._signed(kept), key=lambda each: each.checkpoint.size):
            self._check(signed.checkpoint, tree)
            report.covered, report.signed_by = signed.checkpoint.size, signed.signer
            report.cosignatures = signed.cosignatures

    def _signed(self, kept: Checkpoint | None) -> list[Signed]:
        """Under --trust a pit must have one, unless it holds no money or --since is given."""
        pit, trust = self._report.pit, self._trust
        if not trust:
            return []
        signed = [self._since] if self._since else []
        is_given = any(each.pit == pit for each in trust.checkpoints)
        if trust.policy:
            may_lack_one = not is_given and (":" in pit or bool(signed))
            with suppress(NotWitnessed) if may_lack_one else nullcontext():
                signed += trust.signed_for(self._store, pit)
            return signed
        if self._series and self._series.checkpoint:
            signed.append(trust.believe(self._series.checkpoint))
        is_excused = ":" in pit or bool(trust.since or signed)
        if is_given or not is_excused:
            signed += trust.signed_for(self._store, pit)
        elif kept and (trust.since or signed):
            with suppress(Unfinished):  # Another key's.
                signed.append(trust.believe(kept))
        return signed

    def _check(self, checkpoint: Checkpoint, tree: Tree) -> None:
        """After --since not all of the tree was checked, so a proof leads to the audited root."""
        report, root = self._report, bytes.fromhex(self._report.root or "")
        checkpoint.check_size(report.entries)
        if checkpoint.size == report.entries:
            checkpoint.check_is(root)
        elif self._since and checkpoint.size == report.since:
            checkpoint.check_is(self._since.checkpoint.root)
        elif not tree.extends(checkpoint.size, checkpoint.root, report.entries, root):
            checkpoint.check_root(tree, report.entries)
            problem = f"does not extend the checkpoint at {checkpoint.size}"
            raise Tampered(report.pit, report.entries, problem)
