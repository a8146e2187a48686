"""What an audit reports: of each pit, and of a part of one that is joined to the rest."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from roundproof_ledger.errors import StoreAway, VolumeDamaged, VolumeMissing
from roundproof_ledger.proofs.witnesses import Cosignature
from roundproof_ledger.volumes.names import INDEX
from roundproof_replay.audit.tally import Tally
from roundproof_replay.findings import CheckVerdict, Finding, Notice, finding_of, verdict_of
from roundproof_replay.witnessed import witnessed_by
from roundproof_schemas.errors import Tampered, Unfinished


@dataclass(frozen=True, slots=True)
class FileFinding(Finding):
    """Of one file in a location. However many reads meet it, it is reported once."""

    url: str = ""

    @classmethod
    def of(cls, error: VolumeDamaged | VolumeMissing, pit: str | None) -> "FileFinding":
        """Nothing in a location is ever deleted, so a missing file is no mere gap in a copy."""
        return cls("tampered", str(error), pit, url=error.url)


@dataclass(slots=True)
class PitAudit:
    pit: str
    entries: int = 0
    """Up to this one, all that were checked are right."""
    since: int = 0
    """Up to this one, they were taken on a checkpoint's word."""
    rests_on: Literal["entries", "manifest", "record"] = "entries"
    """What vouches for the state at `since`, where no single entry can."""
    volumes: int = 0
    root: str | None = None
    covered: int = 0
    """Up to this one, a trusted checkpoint covers them."""
    signed_by: str | None = None
    cosignatures: Sequence[Cosignature] = ()
    rooted_in: str | None = None
    """The name of the given root that signed its first controls."""
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Notice] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    @property
    def checked(self) -> int:
        return max(self.entries - self.since, 0)

    @property
    def events(self) -> int:
        return self.tally.events

    @property
    def notices(self) -> list[Notice]:
        return [*self.tally.notices, *self.remarks]

    @property
    def first_break(self) -> int | None:
        """The first entry whose offset does not follow the one before, as happens at a restore."""
        return self.tally.first_break

    def add(self, finding: Finding) -> None:
        if finding not in self.findings and not is_named(finding, self.findings):
            self.findings.append(finding)

    def join(self, part: "PitAudit") -> None:
        """Its entries count only if it starts where the right ones end. Its findings always do."""
        if part.since <= self.entries <= part.entries:
            self.entries = part.entries
            self.tally.add(part.tally)
        for finding in part.findings:
            self.add(finding)
        self.remarks += [each for each in part.remarks if each not in self.remarks]

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Bad evidence ends the block with a finding. A store that is away says nothing of it."""
        try:
            yield
        except StoreAway:
            raise
        except (VolumeDamaged, VolumeMissing) as error:
            self.add(FileFinding.of(error, self.pit))
        except (Tampered, Unfinished) as error:
            self.add(finding_of(error))

    def as_json(self) -> dict[str, Any]:
        covered = min(max(self.covered - self.since, 0), self.checked)
        return {
            "pit": self.pit,
            "entries": self.checked,
            "events": self.events,
            "root": self.root,
            "covered": covered,
            "signed_by": self.signed_by,
            **witnessed_by(self.cosignatures),
            "rooted_in": self.rooted_in,
            "not_covered": self.checked - covered,
            "verdict": verdict_of(self.findings),
        } | ({"since": self.since} if self.since else {})


@dataclass(slots=True)
class Audit:
    pits: list[PitAudit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    absent_pits: list[str] = field(default_factory=list)
    """Those of the policy that the ledger lacks. They may not have opened yet."""

    @property
    def verdict(self) -> CheckVerdict:
        return verdict_of(self.findings)

    @property
    def faults_only_indexes(self) -> bool:
        """Of volumes, whose entries files give them again."""
        return bool(self.findings) and all(
            isinstance(each, FileFinding) and each.url.endswith(INDEX) for each in self.findings
        )

    def as_json(self, scope: list[str]) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "entries": sum(pit.checked for pit in self.pits),
            "events": sum(pit.events for pit in self.pits),
            "pits": [pit.as_json() for pit in self.pits],
            "findings": [_fields_of(Finding, each) for each in self.findings],
            "notices": [_fields_of(Notice, each) for each in self.notices],
            "scope": scope,
        }


def is_named(finding: Finding, others: list[Finding]) -> bool:
    """Whether one of them is about the same file."""
    return isinstance(finding, FileFinding) and any(
        isinstance(each, FileFinding) and each.url == finding.url for each in others
    )


def _fields_of(kind: type[Finding | Notice], item: object) -> dict[str, Any]:
    return {each.name: getattr(item, each.name) for each in fields(kind)}
