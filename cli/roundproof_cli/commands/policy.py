"""The policy command."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_cli.passphrases import load_key
from roundproof_cli.render.terminal import progress, warn, write_file
from roundproof_ledger.proofs.checkpoints import DEFAULT_ORIGIN, Checkpoint, checked_origin
from roundproof_ledger.proofs.keys import all_verifiers
from roundproof_ledger.proofs.policy_text import policy_text
from roundproof_ledger.sources import reading
from roundproof_schemas.errors import BadInput
from roundproof_schemas.fields import PIT_PATTERN

commands = Typer()


@commands.command(
    epilog="Example: roundproof policy --ledger archive.ledger --origin ledger.example.com "
    "--trust audit.pub --witness 'KEY https://witness.example' --out audit.policy"
)
def policy(
    origin: Annotated[
        str | None,
        Option(
            metavar="NAME", help="As the archiver has it. Else that of the ledger's checkpoints."
        ),
    ] = None,
    trust: Annotated[
        list[str] | None,
        Option(metavar="KEY", help="The archiver's verifier key, or its file; may repeat."),
    ] = None,
    key: Annotated[
        Path | None, Option(metavar="FILE", help="Its private key, in place of --trust.")
    ] = None,
    witnesses: Annotated[
        list[str] | None,
        Option(
            "--witness",
            metavar="'[NAME] KEY [URL]'",
            help="A witness's key. An archiver needs its URL too; may repeat.",
        ),
    ] = None,
    quorum: Annotated[
        str | None,
        Option(metavar="N|any|all|none", help="How many must cosign. Else more than half."),
    ] = None,
    pits: Annotated[
        list[str] | None,
        Option(
            "--pit", metavar="PIT", help="This pit; may repeat. With a ledger, beside its pits."
        ),
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="Else standard output.")] = Path("-"),
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
) -> None:
    """Write a policy: a log for each of a ledger's pits, and the witnesses that must cosign."""
    keys = [*all_verifiers(trust), *([load_key(key).verifier] if key else [])]
    if not keys:
        raise BadInput(
            "Give the archiver's verifier key as --trust. One in the ledger proves nothing."
        )
    if wrong := [pit for pit in pits or () if not re.fullmatch(PIT_PATTERN, pit)]:
        raise BadInput(f"{wrong[0]!r} is no pit's name.")
    held: dict[str, Checkpoint | None] = {}
    if ledger or kafka or not pits:
        with (
            progress("entries read") as advance,
            reading(options.source_of(ledger, kafka, prefix, advance), None) as store,
        ):
            held = {pit: Checkpoint.latest(store, pit) for pit in store.pits() if ":" not in pit}
    if not (names := sorted({*held, *(pits or ())})):
        raise BadInput("The ledger has no pit yet. Name each that it will have with --pit.")
    origin = checked_origin(_origin_in(held) if origin is None else origin)
    write_file(out, [policy_text(origin, names, keys, witnesses or [], quorum).encode()])
    if not witnesses:
        warn("The policy has no witness, so it proves no more than the key does. Give --witness.")


def _origin_in(held: dict[str, Checkpoint | None]) -> str:
    found = {each.origin.rpartition("/")[0] for each in held.values() if each}
    if len(found) != 1 or DEFAULT_ORIGIN in found:
        raise BadInput(
            "Give --origin NAME, and the same to the archiver. The ledger's checkpoints do not "
            "have one origin of their own to take it from."
        )
    return found.pop()
