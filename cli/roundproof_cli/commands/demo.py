"""The demo command."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_cli.render.demo import demo_lines
from roundproof_cli.render.terminal import show, warn
from roundproof_cli.render.verdicts import conclude
from roundproof_ledger.proofs.keys import Signer
from roundproof_sandbox.demo import staging
from roundproof_sandbox.demo.live import playing_on
from roundproof_schemas.errors import BadInput

commands = Typer()


@commands.command(epilog="Example: roundproof demo --kafka local")
def demo(
    kafka: Annotated[
        str | None,
        Option(
            metavar="local|auto|HOST:PORT",
            help="Go through a real broker and worker: `local` starts both, and `auto` does so "
            "if Java and Maven are installed.",
        ),
    ] = None,
    folder: Annotated[
        Path, Option("--dir", metavar="DIR", help="Where its files are left.")
    ] = Path("roundproof-demo"),
    serve: Annotated[
        bool, Option("--serve", help="Then open the console, on play that goes on.")
    ] = False,
    listen: options.Listen = options.LISTEN,
) -> None:
    """Play an evening, settle it, replay its most eventful round, and hold a jackpot."""
    if serve and kafka:
        raise BadInput("--serve plays into an embedded ledger, so leave --kafka out.")
    played = staging.run_demo(folder, kafka, warn)
    show(*demo_lines(played, folder))
    if serve:
        from roundproof_cli.commands.console import console  # Its web server is slow to load.

        with playing_on(folder / "demo.ledger", Signer.load(folder / "demo.key")):
            console(folder / "demo.ledger", listen, [str(folder / "demo.pub")])
    conclude(played.replay.findings + played.proof.findings)
