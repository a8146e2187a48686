"""`audit`: write each pit's ledger again from its events, and compare it byte for byte.

The second writing goes through the same writer as the first, into a store that keeps indexes but
no entries. So one comparison checks every verdict, amount, link and hash, and what is left in
that store is what the file's indexes should be.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from roundproof_ledger.errors import FileChanged, ResultsMissing
from roundproof_ledger.first_controls import Roots
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.sources import Progress, Source, reading
from roundproof_ledger.store.database import open_scratch
from roundproof_ledger.store.index_check import (
    RebuiltIndexes,
    check_checksums,
    check_definitions,
    every_pit_named,
)
from roundproof_ledger.store.store import Store
from roundproof_replay.audit.arrival_notices import unsent_forwards
from roundproof_replay.audit.entry_verifier import EntryVerifier
from roundproof_replay.audit.parallel import cores, for_each_pit
from roundproof_replay.audit.roots import check_root
from roundproof_replay.findings import CheckVerdict, Finding, Notice, finding_of, verdict_of
from roundproof_replay.trust import Trust
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput, Tampered, Unfinished

ENTRIES_PER_STEP = 1000
WORTH_A_PROCESS = 30_000
"""Entries. Fewer are audited sooner than another process starts."""
RETRIES = 2
"""Of a file that changed under a reader who cannot lock it."""
_NOT_IN_JSON = "findings", "notices", "forwards", "first_break"


@dataclass(slots=True)
class PitAudit:
    pit: str
    entries: int = 0
    """How many were found to be right."""
    events: int = 0
    root: str | None = None
    covered: int = 0
    """How many of them a trusted checkpoint covers."""
    signed_by: str | None = None
    rooted_in: str | None = None
    """The name of the given root that signed its first controls."""
    findings: list[Finding] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    forwards: int = 0
    """How many of its records say that they were forwarded to it."""
    first_break: int | None = None
    """The first entry whose offset does not follow the one before, as happens at a restore."""


@dataclass(slots=True)
class Audit:
    pits: list[PitAudit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    @property
    def verdict(self) -> CheckVerdict:
        return verdict_of(self.findings)

    def as_json(self, scope: list[str]) -> dict[str, Any]:
        pits = [
            asdict(pit)
            | {"not_covered": pit.entries - pit.covered, "verdict": verdict_of(pit.findings)}
            for pit in self.pits
        ]
        return {
            "verdict": self.verdict,
            "entries": sum(pit.entries for pit in self.pits),
            "events": sum(pit.events for pit in self.pits),
            "pits": [{name: pit[name] for name in pit if name not in _NOT_IN_JSON} for pit in pits],
            "findings": [asdict(finding) for finding in self.findings],
            "notices": [asdict(notice) for notice in self.notices],
            "scope": scope,
        }


def audit(
    source: Source,
    pit: str | None = None,
    trust: Trust | None = None,
    progress: Progress = lambda _: None,
    if_verified: Callable[[Store], None] = lambda _: None,
    roots: Roots = (),
) -> Audit:
    """`if_verified` is given the very entries that were audited. A pipe has no others to give."""

    def attempt() -> Audit:
        with reading(source, pit) as store:
            report = audit_store(store, pit, trust, progress)
            if roots:
                _check_roots(store, report, roots)
            if not report.findings:
                if_verified(store)
            return report

    try:
        for _ in range(RETRIES):
            with suppress(FileChanged):
                return attempt()
        return attempt()
    except (Tampered, Unfinished) as error:
        return Audit(findings=[finding_of(error)])


def audit_store(store: Store, pit: str | None, trust: Trust | None, progress: Progress) -> Audit:
    check_definitions(store)
    signed = [checkpoint.pit for checkpoint in trust.checkpoints] if trust else []
    pits = sorted({*every_pit_named(store), *signed})
    if pit and pit not in pits:
        raise BadInput(f"There is no pit {pit} in this ledger.")
    reports = _audit_pits(store, [pit] if pit else pits, trust, progress)
    findings = [finding for report in reports for finding in report.findings]
    notices = [notice for report in reports for notice in report.notices]
    if not findings:
        check_checksums(store, pit)
    if trust and not reports:
        findings.append(Finding("incomplete", "The ledger is empty, so no checkpoint covers it."))
    if not pit and any(report.forwards for report in reports):
        sizes = {each.pit: each.entries for each in reports if each.forwards or ":" in each.pit}
        notices += unsent_forwards(store, sizes)
    return Audit(reports, findings, notices)


def _check_roots(store: Store, report: Audit, roots: Roots) -> None:
    for pit in (each for each in report.pits if not each.findings and ":" not in each.pit):
        match check_root(store, pit.pit, roots):
            case Finding() as finding:
                pit.findings.append(finding)
                report.findings.append(finding)
            case Notice() as notice:
                report.notices.append(notice)
            case name:
                pit.rooted_in = name


def _audit_pits(
    store: Store, pits: list[str], trust: Trust | None, progress: Progress
) -> list[PitAudit]:
    sizes = store.sizes()
    largest_first = sorted(pits, key=lambda pit: -sizes.get(pit, 0))
    beside_the_largest = sum(sizes.get(pit, 0) for pit in largest_first[1:])
    file = store.path
    if beside_the_largest < WORTH_A_PROCESS or cores() == 1 or not (file and store.is_read_only):
        return [audit_pit(store, pit, progress, trust) for pit in pits]
    reports = for_each_pit(partial(_audit_in_file, file, trust), largest_first, progress)
    return sorted(reports, key=lambda report: report.pit)


def _audit_in_file(path: Path, trust: Trust | None, pit: str, progress: Progress) -> PitAudit:
    with Store.reading(path) as store:
        return audit_pit(store, pit, progress, trust)


def scope_of(report: Audit, say: Words) -> list[str]:
    """What a `verified` proves, and what it does not."""
    if report.findings:
        return []
    lines = [say("scope.audited")]
    lines += [
        say("scope.rooted", pit=each.pit, root=each.rooted_in)
        for each in report.pits
        if each.rooted_in
    ]
    if not any(pit.signed_by for pit in report.pits):
        return [*lines, say("scope.self_consistent"), say("scope.scanner")]
    for pit in report.pits:
        if pit.signed_by:
            lines.append(say("scope.signed", size=pit.covered, pit=pit.pit, signer=pit.signed_by))
        if pit.entries > pit.covered:
            lines.append(say("scope.not_covered", count=pit.entries - pit.covered, pit=pit.pit))
    return [*lines, say("scope.scanner")]


def audit_pit(store: Store, pit: str, progress: Progress, trust: Trust | None = None) -> PitAudit:
    """A pit's audit stops at its first wrong entry: nothing after that has a sound start."""
    report = PitAudit(pit)
    with closing(open_scratch()) as scratch:
        rebuilt = RebuiltIndexes(scratch, store)
        try:
            report.findings = _compare_entries(store, EntryVerifier(rebuilt), report, progress)
            report.findings = report.findings or _compare_indexes(rebuilt, pit)
            if not report.findings:
                _compare_checkpoints(store, Tree(rebuilt, pit), report, trust)
        except (Tampered, Unfinished) as error:
            report.findings = [finding_of(error)]
    return report


def _compare_checkpoints(store: Store, tree: Tree, report: PitAudit, trust: Trust | None) -> None:
    if kept := Checkpoint.latest(store, report.pit):
        kept.check_root(tree, report.entries)
    is_stray = ":" in report.pit  # It holds no money, so it needs no checkpoint.
    if trust and (not is_stray or any(each.pit == report.pit for each in trust.checkpoints)):
        for checkpoint, signer in trust.signed_for(store, report.pit):
            checkpoint.check_root(tree, report.entries)
            report.covered, report.signed_by = checkpoint.size, signer
    report.root = tree.root(report.entries).hex()


def _compare_entries(
    store: Store, verifier: EntryVerifier, report: PitAudit, progress: Progress
) -> list[Finding]:
    pit, rows = report.pit, store.entries(report.pit)
    try:
        while step := list(islice(rows, ENTRIES_PER_STEP)):
            start = report.entries + 1
            in_sequence = [data or b"" for at, (seq, data) in enumerate(step, start) if seq == at]
            right, findings = verifier.check(pit, start, in_sequence)
            report.entries += right
            if findings:
                return findings
            if len(in_sequence) < len(step):
                raise Tampered(pit, report.entries + 1, "is missing")
            verifier.store.save()
            progress(right)
    finally:
        report.events, report.notices = verifier.events, verifier.notices
        report.first_break = verifier.first_break
        report.forwards = sum(order.forwards for order in verifier.arrivals.values())
    count = report.entries
    if (size := store.size_of(pit)) > count:
        raise Tampered(pit, count + 1, f"is missing: the file says that there are {size}")
    if verifier.uncompared.entries:
        raise ResultsMissing(pit, count)
    return []


def _compare_indexes(rebuilt: RebuiltIndexes, pit: str) -> list[Finding]:
    for name, recorded, recomputed in filter(None, rebuilt.compare(pit)):
        if name == "lookups":
            problem = f"The search index of pit {pit} is not what its entries give."
            return [Finding("tampered", problem, pit)]
        problem = f"The index `{name}` of pit {pit} is not what its entries give."
        return [
            Finding(
                "tampered", problem, pit, None, name, _readable(recorded), _readable(recomputed)
            )
        ]
    return []


def _readable(row: tuple[Any, ...] | None) -> list[Any] | None:
    return None if row is None else [each.hex() if type(each) is bytes else each for each in row]
