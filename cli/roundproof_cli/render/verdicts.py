"""A check's verdict, and the exit status that goes with it."""

from collections.abc import Iterator
from typing import NoReturn

from typer import Exit

from roundproof_cli.render.terminal import columns, warn
from roundproof_ledger.codec import encode
from roundproof_replay.audit.report import Audit
from roundproof_replay.findings import EXIT_STATUS, Finding, verdict_of


def of_verdict(findings: list[Finding], scope: list[str]) -> Iterator[str]:
    yield f"Verdict: {verdict_of(findings)}"
    yield from (f"  {line}" for line in scope)
    for finding in findings:
        if finding.verdict != "incomplete":
            yield f"  {finding.problem}"
        if finding.field:
            was, should_be = encode(finding.recorded).decode(), encode(finding.recomputed).decode()
            yield f"    {finding.field}: recorded {was}, recomputed {should_be}"


def of_audit(report: Audit, scope: list[str]) -> Iterator[str]:
    rows = [
        [each.pit, f"{each.events:,}", f"{each.checked:,}", verdict_of(each.findings)]
        for each in report.pits
    ]
    if rows:
        yield from columns([["pit", "events", "entries", "verdict"], *rows], right=(1, 2))
        yield ""
    yield from of_verdict(report.findings, scope)
    yield from (f"Notice: {each.notice}" for each in report.notices)


def conclude(findings: list[Finding]) -> NoReturn:
    """Why a check could not finish is an error like any other, so it goes to standard error."""
    for finding in findings:
        if finding.verdict == "incomplete":
            warn(finding.problem)
    raise Exit(EXIT_STATUS[verdict_of(findings)])
