"""A pit's last volume, where it has files and no manifest. Nothing in it says why."""

import time

from roundproof_ledger.volumes import names
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_replay.audit.report import Audit, FileFinding, PitAudit, is_named

PATIENCE_SECONDS = 3.0
"""For an archiver that is at work."""
_PAUSE_SECONDS = 0.2


def note_unfinished(volumes: Volumes, only: str | None, report: Audit) -> None:
    location, deadline = volumes.location, time.monotonic() + PATIENCE_SECONDS
    for pit in [only] if only else volumes.pits():
        number = volumes.highest(pit)
        manifest = names.file_of(pit, number, names.MANIFEST)
        finding = _finding_of(volumes, pit, number)
        if not number or is_named(finding, report.findings):
            continue
        while (size := location.size_of(manifest)) is None and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)
        if size is None:
            if not (of_pit := next((each for each in report.pits if each.pit == pit), None)):
                report.pits.append(of_pit := PitAudit(pit))
            of_pit.findings.append(finding)
            report.findings.append(finding)


def _finding_of(volumes: Volumes, pit: str, number: int) -> FileFinding:
    url = volumes.url_of(names.file_of(pit, number, names.MANIFEST))
    problem = (
        f"{url} is missing, though that volume has other files, so its entries were not audited. "
        "Either an archiver has yet to finish it, or the manifest was deleted."
    )
    return FileFinding("incomplete", problem, pit, url=url)
