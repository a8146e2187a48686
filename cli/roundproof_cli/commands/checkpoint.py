"""The checkpoint command."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_cli.passphrases import load_key
from roundproof_cli.render.terminal import progress, show_bytes, warn
from roundproof_cli.render.verdicts import conclude
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.policies import Policy
from roundproof_ledger.store.store import Store
from roundproof_replay.audit.scope import what_was_checked
from roundproof_replay.checkpoints import (
    audit_and_sign,
    check_can_keep,
    keep_in_file,
    kept_checkpoint,
)
from roundproof_replay.trust import Trust
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput

commands = Typer()


@commands.command(
    epilog="Example: roundproof checkpoint --ledger night.ledger --pit main --key audit.key"
)
def checkpoint(
    pit: Annotated[str, Option("--pit", metavar="PIT")],
    key: options.Key = None,
    origin: options.Origin = None,
    policy_file: Annotated[
        Path | None,
        Option("--policy", metavar="FILE", help="Print only one that its witnesses have cosigned."),
    ] = None,
    store: Annotated[
        bool,
        Option("--store", help="Also keep it in the ledger file, for evidence and the console."),
    ] = False,
    since: options.SinceNotes = None,
    trust: options.TrustedKeys = None,
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
) -> None:
    """Audit a pit, and print a signed note of its size and hash.

    With --since, audit only what follows an earlier note, which --key or --trust must have signed.
    With --policy, have its witnesses cosign the note.
    Without --key, print the latest checkpoint that is stored in the file, or in the volumes.
    """
    source = options.source_of(ledger, kafka, prefix)
    if store and not key:
        raise BadInput("--store keeps a new checkpoint: give the --key that signs it.")
    if (since or trust) and not key:
        raise BadInput("--since and --trust are for the audit before a new checkpoint: give --key.")
    if origin is not None and not key:
        raise BadInput("--origin names a new checkpoint: give the --key that signs it.")
    policy = Policy.load(policy_file) if policy_file else None
    file = check_can_keep(options.one_of(ledger, kafka)) if store else None
    if not key:
        show_bytes([kept_checkpoint(source, pit, policy).note.encode()])
        return
    signer = load_key(key, origin)
    cosign = _cosigner(policy, signer) if policy else lambda _, signed: signed
    trusted = Trust.of([*(trust or []), *[str(signer.verifier)] * bool(since)], (), since or [])
    if trusted and (others := [each.pit for each in trusted.since if each.pit != pit]):
        raise BadInput(f"--since gives a checkpoint of pit {others[0]}, and --pit is {pit}.")
    with progress("entries audited") as advance:
        signed, report = audit_and_sign(source, pit, signer, advance, trusted, cosign)
    if signed is None:
        for finding in report.findings:
            if finding.verdict != "incomplete":
                warn(f"{finding.problem} Nothing was signed.")
        conclude(report.findings)
    if since:
        for line in (*what_was_checked(report.pits, Words()), *(n.notice for n in report.notices)):
            warn(line)
    if file:
        keep_in_file(file, signed, is_cosigned=policy is not None)
        warn(f"Stored the checkpoint of pit {pit}, at entry {signed.size:,}, in {file}.")
    show_bytes([signed.note.encode()])


def _cosigner(policy: Policy, signer: Signer) -> Callable[[Store, Checkpoint], Checkpoint]:
    from roundproof_services.witnessing.witnessing import Witnessing  # Its client is slow to load.

    return Witnessing(policy, signer).cosign
