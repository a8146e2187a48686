"""The archive command."""

from contextlib import ExitStack
from typing import Annotated

from typer import Option, Typer

from roundproof_cli import options
from roundproof_cli.passphrases import load_key
from roundproof_cli.render.terminal import progress, show
from roundproof_client.connection.cluster import Cluster
from roundproof_services.archiver.main import run_archiver
from roundproof_services.logs import logged
from roundproof_services.monitoring import Heartbeat, monitored

commands = Typer()


@commands.command(
    epilog="Example: roundproof archive --kafka localhost:9092 --ledger archive.ledger "
    "--key audit.key --follow"
)
def archive(
    kafka: options.Kafka,
    ledger: options.LedgerFile,
    key: options.Key = None,
    follow: Annotated[bool, Option("--follow", help="Keep copying until stopped.")] = False,
    every: Annotated[
        float, Option(min=0.1, metavar="SECONDS", help="Between commits, and so checkpoints.")
    ] = 1,
    prefix: options.Prefix = options.PREFIX,
    http: options.Http = options.HTTP,
    json_logs: options.JsonLogs = False,
    verbose: options.Verbose = False,
) -> None:
    """Copy the ledger topic into a file, auditing as it goes. With a key, sign checkpoints."""
    with logged(as_json=json_logs, verbose=verbose), ExitStack() as stack:
        cluster, signer = Cluster.at(kafka, prefix), load_key(key) if key else None
        heartbeat = Heartbeat() if follow else None
        advance = heartbeat.beat if heartbeat else stack.enter_context(progress("entries archived"))
        if heartbeat:
            stack.enter_context(monitored(http, heartbeat.health))
        count = run_archiver(
            cluster, ledger, signer, every=every, following=heartbeat, progress=advance
        )
        show(f"New entries, audited{' and signed' * bool(key)}: {count:,}.")
