"""The keygen command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from roundproof_cli.passphrases import VARIABLE, new_passphrase
from roundproof_cli.render.terminal import show_bytes
from roundproof_ledger.proofs.keys import Signer

commands = Typer()


@commands.command(epilog="Example: roundproof keygen --name audit.example.com --out audit.key")
def keygen(
    name: Annotated[str, Option("--name", metavar="NAME", help="Who signs, with no spaces.")],
    out: Annotated[Path, Option(metavar="FILE", help="A new file for the private key.")],
    with_passphrase: Annotated[
        bool,
        Option(
            "--passphrase",
            help=f"Lock it with one that you type, or that {VARIABLE} or {VARIABLE}_FILE gives.",
        ),
    ] = False,
) -> None:
    """Make a signing key, and print the verifier key to give to those who check."""
    signer = Signer.create(name, out, new_passphrase() if with_passphrase else None)
    show_bytes([f"{signer.verifier}\n".encode()])
