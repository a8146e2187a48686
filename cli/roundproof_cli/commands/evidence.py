"""The evidence command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_cli.render.terminal import progress, warn, write_file
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.policies import Policy
from roundproof_ledger.sources import reading
from roundproof_replay.checkpoints import evidence_of
from roundproof_schemas.errors import BadInput

commands = Typer()


@commands.command(
    epilog="Example: roundproof evidence r42 --ledger night.ledger --checkpoint main.note "
    "--operator acme --player ann --out r42.json"
)
def evidence(
    round_id: options.RoundId,
    out: Annotated[Path, Option(metavar="FILE", help="The evidence file to write.")],
    note: Annotated[
        Path | None, Option("--checkpoint", metavar="NOTE", help="Else the archive's latest.")
    ] = None,
    policy: options.PolicyFile = None,
    operator: Annotated[str | None, Option(metavar="O", help="With --player.")] = None,
    player: Annotated[str | None, Option(metavar="P", help="Leave every other player out.")] = None,
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.WhichPit = None,
) -> None:
    """Write one file that proves a round to someone who has only the verifier key."""
    if (operator is None) != (player is None):
        raise BadInput("A player is named by both --operator and --player.")
    given = Checkpoint.load(note) if note else None
    witnesses = Policy.load(policy) if policy else None
    with (
        progress("entries read") as advance,
        reading(options.source_of(ledger, kafka, prefix, advance), pit) as store,
    ):
        only = (operator, player) if operator is not None and player is not None else None
        gathered = evidence_of(store, round_id, pit, given, only, witnesses)
        write_file(out, gathered.chunks)
    warn(f"Wrote {gathered.entries:,} entries of round {round_id} to {out}.")
    if gathered.left_out:
        warn(
            f"WARNING: {gathered.left_out} later entries of the round are left out, since the "
            "checkpoint is older than they are. Take a newer one to show them."
        )
