"""The approve command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from roundproof_cli import options
from roundproof_cli.approval import carry_out, routed
from roundproof_services.amendments.requests import trying_request

commands = Typer()


@commands.command(
    epilog="Example: roundproof approve void.request --key lee.key --kafka localhost:9092"
)
def approve(
    file: Annotated[Path, Argument(metavar="FILE", help="What --out wrote.")],
    key: Annotated[
        list[Path], Option("--key", metavar="FILE", help="Your private key; may repeat.")
    ],
    out: options.RequestOut = None,
    ledger: options.ToLedger = None,
    kafka: options.ToKafka = None,
    prefix: options.Prefix = options.PREFIX,
    volumes: options.OlderVolumes = None,
    trust: options.VolumeKeys = None,
    yes: options.Yes = False,
) -> None:
    """Check a request against the ledger, sign it, and send it.

    If it needs a further signer, nothing is sent, and your signature is added to FILE.
    """
    with (
        routed(ledger, kafka, prefix, volumes, trust, key, out) as route,
        trying_request(route, file) as (amendments, tried),
    ):
        if not out and file.is_file() and any(trial.standing.needs for trial in tried):
            out = file
        carry_out(amendments, tried, yes, out)
