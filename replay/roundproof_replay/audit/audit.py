"""`audit`: write each pit's ledger again from its events, and compare it byte for byte."""

from collections.abc import Callable
from contextlib import closing, suppress

from roundproof_ledger.errors import FileChanged, NoVolumes, StoreAway, VolumeDamaged, VolumeMissing
from roundproof_ledger.first_controls import Roots
from roundproof_ledger.sources import Progress, Source, reading
from roundproof_ledger.store.checks.indexes import (
    check_checksums,
    check_definitions,
    every_pit_named,
)
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.location_store import LocationStore
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_replay.audit.arrival_notices import unsent_forwards
from roundproof_replay.audit.parallel import Jobs
from roundproof_replay.audit.pit_auditor import PitAuditor
from roundproof_replay.audit.report import Audit as Audit
from roundproof_replay.audit.report import FileFinding
from roundproof_replay.audit.report import PitAudit as PitAudit
from roundproof_replay.audit.roots import check_root
from roundproof_replay.audit.volumes.signers import Signers
from roundproof_replay.audit.volumes.unfinished import note_unfinished
from roundproof_replay.audit.volumes.watermarks import check_watermarks
from roundproof_replay.findings import Finding, Notice, finding_of
from roundproof_replay.trust import Trust
from roundproof_schemas.errors import BadInput, Tampered, Unfinished

RETRIES = 2
"""Of a file that changed under a reader who cannot lock it."""


def audit(
    source: Source,
    pit: str | None = None,
    trust: Trust | None = None,
    progress: Progress = lambda _: None,
    if_verified: Callable[[Store, Audit], None] = lambda *_: None,
    roots: Roots = (),
) -> Audit:
    """`if_verified` is given the very entries that were audited. A pipe has no others to give."""

    def attempt() -> Audit:
        with reading(source, pit) as store:
            report = audit_store(store, pit, trust, progress)
            if isinstance(store, LocationStore):
                note_unfinished(store.volumes, pit, report)
                if not (report.pits or report.findings):  # Its pits' folders are empty.
                    raise NoVolumes(store.volumes.url)
            if roots:
                _check_roots(store, report, roots, trust)
            if not report.findings:
                if_verified(store, report)
            return report

    try:
        for _ in range(RETRIES):
            with suppress(FileChanged):
                return attempt()
        return attempt()
    except StoreAway:
        raise
    except NoVolumes as none:
        empty = LocationStore(Volumes.at(none.url))
        with closing(empty.sql):
            report = audit_store(empty, None, trust, progress)
        if not report.pits:  # No watermark or checkpoint says that there ever were any.
            raise
        return report
    except (VolumeDamaged, VolumeMissing) as error:
        return Audit(findings=[FileFinding.of(error, None)])
    except (Tampered, Unfinished) as error:
        return Audit(findings=[finding_of(error)])


def audit_store(store: Store, pit: str | None, trust: Trust | None, progress: Progress) -> Audit:
    """Of a location, only finished volumes count. Raises `StoreAway`."""
    check_definitions(store)
    pits, signers = _pits_in(store, pit, trust), Signers(trust)
    since = {each.pit: each.size for each in trust.since} if trust else {}
    entries = sum(max(store.size_of(each) - since.get(each, 0), 0) for each in pits)
    with closing(Jobs(progress, entries)) as jobs:
        auditors = [PitAuditor(store, each, trust, signers, jobs) for each in pits]
        jobs.start()
        reports = [auditor.finish() for auditor in auditors]
    findings = [finding for each in reports for finding in each.findings]
    report = Audit(reports, findings, [notice for each in reports for notice in each.notices])
    if isinstance(store, LocationStore):
        check_watermarks(store, pit, signers, report)
    elif not (findings or since):
        check_checksums(store, pit)
    if trust and trust.policy and not pit:
        report.absent_pits = sorted(trust.policy.pits - set(pits))
    if trust and not reports:
        findings.append(Finding("incomplete", "The ledger is empty, so no checkpoint covers it."))
    if not (pit or since) and any(each.tally.forwards for each in reports):
        sizes = {
            each.pit: each.entries for each in reports if each.tally.forwards or ":" in each.pit
        }
        with suppress(VolumeDamaged, VolumeMissing):  # It is a finding already.
            report.notices += unsent_forwards(store, sizes)
    return report


def audit_pit(store: Store, pit: str, progress: Progress, trust: Trust | None = None) -> PitAudit:
    """In this process alone. Raises `StoreAway`."""
    return PitAuditor(store, pit, trust, Signers(trust), Jobs(progress)).finish()


def _pits_in(store: Store, only: str | None, trust: Trust | None) -> list[str]:
    signed = [each.pit for each in (*trust.checkpoints, *trust.since)] if trust else []
    if isinstance(store, LocationStore):
        held = store.pits()
        if only and only not in held and store.volumes.highest(only):
            held.append(only)  # Its first volume is unfinished.
    else:
        held = every_pit_named(store)
    pits = sorted({*held, *signed})
    if only and only not in pits:
        raise BadInput(f"There is no pit {only} in this ledger.")
    return [only] if only else pits


def _check_roots(store: Store, report: Audit, roots: Roots, trust: Trust | None) -> None:
    since = {each.pit: each for each in trust.since} if trust else {}
    for pit in (each for each in report.pits if not each.findings and ":" not in each.pit):
        match check_root(store, pit.pit, roots, since.get(pit.pit)):
            case Finding() as finding:
                pit.findings.append(finding)
                report.findings.append(finding)
            case Notice() as notice:
                report.notices.append(notice)
            case name:
                pit.rooted_in = name
