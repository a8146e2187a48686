"""Comparing the two verifiers on a location that has faults."""

from tests.support.commands import run
from tests.support.verifier import _substance, run_verifier


def agreed(location, *flags, verdict=None, naming=(), in_detail=True):
    """The second verifier's report, once it has the first's status, pits and kinds of finding.

    They may differ in how many findings a file gets, and in the notice of what was not decided.
    Unless `in_detail`, only the exit status and the verdict must be the same.
    """
    first = run("audit", "--ledger", location, *flags, "--json", status=None)
    second = run_verifier("audit", location, *flags, "--json", status=None)
    both = f"{first.err}{first.out}\n{second.err}{second.out}"
    assert _gist(first, in_detail) == _gist(second, in_detail), both
    report = second.json if second.raw else {"verdict": None, "findings": []}
    assert verdict in (None, report["verdict"]), both
    problems = " ".join(finding["problem"] for finding in report["findings"])
    assert all(str(path) in problems for path in naming), problems
    return report


def _gist(ran, in_detail):
    status, report = _substance(ran)
    if not (report and in_detail):
        return status, report.get("verdict")
    findings = {str(sorted(finding.items())) for finding in report["findings"]}
    notices = [notice for notice in report["notices"] if notice["seq"]]
    return status, report | {"findings": findings, "notices": notices}
