"""The second verifier: building it, running it, and comparing it with `roundproof`."""

import fcntl
import functools
import os
import subprocess
import uuid

from tests.support.commands import Ran, run
from tests.support.real_parts import ROOT, missing, needs

CRATE = ROOT / "verifier"
DIST = CRATE / "dist"
SENTENCES = {"problem", "notice", "scope"}
"""The members of a report that each verifier words in its own way."""
_OF_A_REASON = "is malformed, but gives another reason"
"""Only Roundproof can give the notice that a `reason` is not in its own words."""


def built():
    """The folder that `make verifier` fills, brought up to date once in each test run."""
    needs("Rust")
    if notice := _build():
        missing(notice)
    return DIST


@functools.cache
def _build():
    """Returns what to install, if Rust cannot be had. Code that does not compile is a failure."""
    this_run = os.environ.get("PYTEST_XDIST_TESTRUNUID") or uuid.uuid4().hex
    stamp = CRATE / "target" / "tested"
    stamp.parent.mkdir(exist_ok=True)
    with stamp.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.read_text() != this_run:
            cargo = subprocess.run([CRATE / "cargo", "--version"], capture_output=True, text=True)
            if cargo.returncode:
                return f"Rust is missing: {cargo.stderr.strip()}"
            make = subprocess.run(["make", "verifier"], cwd=ROOT, capture_output=True, text=True)
            assert make.returncode == 0, make.stderr
            stamp.write_text(this_run)
    return None


def run_verifier(*arguments, stdin=b"", status=0, timeout=120, **options):
    """Runs `roundproof-verify`. `status=None` accepts any of its four, which a panic is not."""
    command = [built() / "roundproof-verify", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=timeout, **options)
    ran = Ran(done.returncode, done.stdout, done.stderr.decode())
    expected = range(4) if status is None else [status]
    assert ran.status in expected, (ran.status, ran.err, ran.out[-2000:])
    return ran


def run_both(command, source, *flags, stdin=b"", status=None):
    """Runs `audit` or `evidence` with `--json`, and `roundproof` likewise, and asserts they agree.

    Returns the second verifier's run. Bad input, which is status 2, has no report.
    """
    counterpart = {"audit": ["audit", "--ledger"], "evidence": ["verify"]}[command]
    first = run(*counterpart, source, *flags, "--json", stdin=stdin, status=None)
    second = run_verifier(command, source, *flags, "--json", stdin=stdin, status=None)
    assert _substance(first) == _substance(second), (
        f"roundproof:        {first.status} {first.err}{first.out[:3000]}\n"
        f"roundproof-verify: {second.status} {second.err}{second.out[:3000]}"
    )
    assert status in (None, second.status), (second.status, second.err, second.out[:3000])
    return second


def _substance(ran):
    report = ran.json if ran.raw else {}
    if notices := report.get("notices"):
        notices[:] = [each for each in notices if _OF_A_REASON not in each["notice"]]
    return ran.status, without_sentences(report)


def without_sentences(report):
    """Of each sentence, only whether there is one."""
    if isinstance(report, list):
        return [without_sentences(each) for each in report]
    if isinstance(report, dict):
        return {
            name: bool(value) if name in SENTENCES else without_sentences(value)
            for name, value in report.items()
        }
    return report
