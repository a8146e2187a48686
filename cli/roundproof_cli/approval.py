"""What every approved change has in common: show it, ask, do it, and report the verdict."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from typer import Exit

from roundproof_cli.render.amendments import answer_line, preview_lines
from roundproof_cli.render.terminal import show
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_services.amendments.amendments import Amendments, Trial
from roundproof_services.amendments.preview import preview_of


def approval(reason: str, requested_by: str, approved_by: str) -> dict[str, Any]:
    if not all(text.strip() for text in (reason, requested_by, approved_by)):
        raise BadInput("The reason and both names must not be blank.")
    return {"reason": reason, "requested_by": requested_by, "approved_by": approved_by}


def carry_out(amendments: Amendments, tried: list[Trial], case: str, yes: bool) -> None:
    """Ends with status 1 if anything is refused, now or when its case was first made."""
    if not case.strip():
        raise BadInput("The case must not be blank.")
    fresh = [trial for trial in tried if not trial.is_repeat]
    answers = [trial.answer for trial in tried if trial.is_repeat]
    for line in map(answer_line, answers):
        show(f"{line} That was when case {case} was first made; nothing more is paid.")
    if fresh:
        show(*preview_lines(preview_of(amendments.store, trial) for trial in fresh))
        if not yes:
            _ask()
        decided = amendments.record(fresh)
        show(*map(answer_line, decided))
        answers += decided
    if any(each.code == "id_conflict" for each in answers):
        raise Unfinished(
            f"Case {case} had been sent before, and that attempt may have paid. This one paid "
            "nothing. Run the same command again to see its verdict; do not make a new case."
        )
    if any(each.code for each in answers):
        show("To try again after a refusal, use a new case.")
        raise Exit(1)


def _ask() -> None:
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer and sys.stderr.isatty():  # Standard input held a list, so ask the terminal.
        with suppress(OSError), Path("/dev/tty").open() as terminal:
            answer = terminal.readline()
    if not answer:
        raise BadInput("Nobody answered, so nothing was done. In a script, give --yes.")
    if answer.strip().lower() not in ("y", "yes"):
        raise Unfinished("Nothing was done.")
