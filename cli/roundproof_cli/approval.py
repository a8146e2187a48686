"""What every approved change has in common: show it, ask, and send it or write it on."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from typer import Exit

from roundproof_cli.live_sources import place_and_copy
from roundproof_cli.passphrases import load_key
from roundproof_cli.render.amendments import answer_line, preview_lines
from roundproof_cli.render.requests import signed_lines, unmasked
from roundproof_cli.render.terminal import progress, show, write_file
from roundproof_ledger.store.search.index import CASE
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_services.amendments.amendments import Amendments, Answer, Route, Trial
from roundproof_services.amendments.preview import preview_of
from roundproof_services.amendments.requests import check_replaceable, request_lines


@contextmanager
def routed(
    ledger: Path | None,
    kafka: str | None,
    prefix: str,
    volumes: str | None,
    trust: list[str] | None,
    keys: list[Path] | None,
    out: Path | None,
) -> Iterator[Route]:
    place, copy = place_and_copy(ledger, kafka, volumes, trust)
    if trust and copy is None:
        raise BadInput("--trust vouches for volumes: give it with --kafka and --volumes.")
    if str(out) == "-":
        raise BadInput("--out takes a file, since the request is shown on standard output.")
    if out:
        check_replaceable(out)
    signers = [load_key(path) for path in dict.fromkeys(keys or ())]
    with progress("entries read") as advance:
        yield Route(place, prefix, signers, out is not None, advance, copy)


def approval(
    route: Route, reason: str, requested_by: str | None, approved_by: str | None
) -> dict[str, Any]:
    """A name that is not given is that of a key, in their order."""
    names = (each.verifier.name for each in route.signers)
    others = (name for name in names if name not in (requested_by, approved_by))
    requested_by = next(others, None) if requested_by is None else requested_by
    approved_by = next(others, None) if approved_by is None else approved_by
    if requested_by is None or approved_by is None:
        raise BadInput(f"Give --{'requested' if requested_by is None else 'approved'}-by NAME.")
    if not all(text.strip() for text in (reason, requested_by, approved_by)):
        raise BadInput("The reason and both names must not be blank.")
    return {"reason": reason, "requested_by": requested_by, "approved_by": approved_by}


def carry_out(amendments: Amendments, tried: list[Trial], yes: bool, out: Path | None) -> None:
    """Ends with status 1 if anything is refused, now or when its case was first made."""
    fresh = [trial for trial in tried if not trial.is_repeat]
    answers = [trial.answer for trial in tried if trial.is_repeat]
    for trial in (trial for trial in tried if trial.is_repeat):
        when = f"That was when case {_case_of(trial)} was first made; nothing more is paid."
        show(f"{answer_line(trial.answer)} {when}")
    if fresh:
        show(*map(unmasked, _lines_of(amendments, fresh)))
        if not out and (needs := _needs(fresh)):
            raise BadInput(
                f"Nothing was sent, since it also needs the signature of {needs}. Give --out FILE, "
                "and pass that on for `roundproof approve`."
            )
        if not yes:
            _ask()
        if out:
            _write_on(fresh, out)
            return
        decided = amendments.record(fresh)
        show(*map(answer_line, decided))
        answers += decided
    _conclude(answers, tried)


def _lines_of(amendments: Amendments, tried: list[Trial]) -> Iterator[str]:
    if signed := [trial for trial in tried if trial.recorded.event.v != 1]:
        yield from signed_lines(signed)
    for trial in tried:
        if trial.recorded.entry.type in ("rules_published", "controls_published"):
            from roundproof_cli.render.terms import new_terms_lines  # It loads the mathematics.

            yield from new_terms_lines(trial)
    yield from preview_lines(preview_of(amendments.store, trial) for trial in tried)


def _write_on(tried: list[Trial], out: Path) -> None:
    write_file(out, request_lines(tried), is_checked=True)
    if needs := _needs(tried):
        then = f"It needs the signature of {needs}: roundproof approve {out} --key KEY"
    else:
        then = "It has every signature, so `roundproof approve`, or `publish`, can send it."
    show(f"Nothing was sent. The signed request is in {out}. {then}")


def _conclude(answers: list[Answer], tried: list[Trial]) -> None:
    if any(each.code == "id_conflict" for each in answers):
        raise Unfinished(
            f"Case {_case_of(tried[0])} had been sent before, and that attempt may have paid. This "
            "one paid nothing. Run the same command again to see its verdict; do not make a new "
            "case."
        )
    codes = {each.code for each in answers if each.code}
    if codes - {"not_authorised", "malformed"}:  # Those two leave the case free.
        show("To try again after a refusal, use a new case.")
    if codes:
        raise Exit(1)


def _needs(tried: list[Trial]) -> str:
    return " and ".join(dict.fromkeys(who for trial in tried for who in trial.standing.needs))


def _case_of(trial: Trial) -> str:
    return trial.recorded.entry.id.removeprefix(CASE)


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
