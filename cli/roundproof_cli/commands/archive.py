"""The archive command."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from roundproof_cli import options
from roundproof_cli.passphrases import load_key
from roundproof_cli.render.terminal import progress, show, warn
from roundproof_client.connection.cluster import Cluster
from roundproof_ledger.proofs.keys import all_verifiers
from roundproof_ledger.proofs.policies import Policy
from roundproof_ledger.sources import FileSource
from roundproof_ledger.volumes.sealing import Sealer
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_replay.findings import EXIT_STATUS
from roundproof_schemas.errors import BadInput
from roundproof_services.archiver.main import run_archiver
from roundproof_services.archiver.shelving import VolumePlan
from roundproof_services.archiver.writing_out import write_out
from roundproof_services.logs import logged
from roundproof_services.monitoring import Heartbeat, monitored
from roundproof_services.witnessing.witnessing import Witnessing

commands = Typer()


@commands.command(
    epilog="Example: roundproof archive --kafka localhost:9092 --ledger archive.ledger "
    "--key audit.key --follow"
)
def archive(
    ledger: options.LedgerFile,
    kafka: Annotated[
        str | None,
        Option(
            metavar="HOST:PORT",
            envvar="ROUNDPROOF_KAFKA",
            help="The brokers. Without them, the ledger is only written out to --volumes.",
        ),
    ] = None,
    key: options.Key = None,
    origin: options.Origin = None,
    policy: Annotated[
        Path | None,
        Option(metavar="FILE", help="Have this policy's witnesses cosign the checkpoints."),
    ] = None,
    follow: Annotated[bool, Option("--follow", help="Keep copying until stopped.")] = False,
    every: Annotated[
        float, Option(min=0.1, metavar="SECONDS", help="Between commits, and so checkpoints.")
    ] = 1,
    volumes: options.Volumes = None,
    volume_entries: Annotated[
        int, Option(min=1, max=1_000_000, metavar="N", help="The most entries in a volume.")
    ] = 100_000,
    volume_seconds: Annotated[
        float, Option(min=0, metavar="SECONDS", help="The longest that an entry waits for one.")
    ] = 3600,
    trust: Annotated[
        list[str] | None,
        Option(
            metavar="KEY",
            help="The verifier key, or its file, of an earlier or a second archiver. What it has "
            "signed is not audited again; may repeat.",
        ),
    ] = None,
    prefix: options.Prefix = options.PREFIX,
    http: options.Http = options.HTTP,
    json_logs: options.JsonLogs = False,
    verbose: options.Verbose = False,
) -> None:
    """Copy the ledger topic into a file, auditing as it goes. With a key, sign checkpoints.

    With --volumes, also seal its entries as volumes, and keep only the newest in the file.
    """
    if volumes is not None and not key:
        raise BadInput("Volumes are signed, so --volumes needs --key.")
    if (origin is not None or policy) and not key:
        raise BadInput("--origin and --policy are for checkpoints, so they need --key.")
    if trust and volumes is None:
        raise BadInput("--trust names the keys of volumes, so it needs --volumes.")
    if not kafka and (follow or volumes is None):
        raise BadInput("Give --kafka HOST:PORT. Only writing a ledger out to --volumes needs none.")
    with logged(as_json=json_logs, verbose=verbose), ExitStack() as stack:
        signer = load_key(key, origin) if key else None
        witnessing = Witnessing(Policy.load(policy), signer) if policy and signer else None
        keys = all_verifiers(trust)
        sealer = None
        if signer and volumes is not None:
            sealer = Sealer(Volumes.at(volumes), signer, volume_entries)
        if not kafka:
            if sealer:
                _write_out(ledger, sealer, witnessing)
            return _conclude(witnessing)
        heartbeat = Heartbeat() if follow else None
        advance = heartbeat.beat if heartbeat else stack.enter_context(progress("entries archived"))
        if heartbeat:
            stack.enter_context(monitored(http, heartbeat.health))
        new = run_archiver(
            Cluster.at(kafka, prefix),
            ledger,
            signer,
            every=every,
            following=heartbeat,
            progress=advance,
            plan=VolumePlan(sealer, volume_seconds, keys) if sealer else None,
            witnessing=witnessing,
        )
        show(f"New entries, audited{' and signed' * bool(key)}: {new.entries:,}.")
        if sealer:
            show(f"New volumes in {sealer.volumes.url}: {new.volumes:,}.")
    return _conclude(witnessing)


def _conclude(witnessing: Witnessing | None) -> None:
    if witnessing:
        show(
            "Pits whose latest checkpoint has its quorum: {:,} of {:,}.".format(*witnessing.count())
        )
        if witnessing.has_forked:
            raise Exit(EXIT_STATUS["tampered"])


def _write_out(ledger: Path, sealer: Sealer, witnessing: Witnessing | None) -> None:
    with progress("entries audited") as advance:
        report, count = write_out(FileSource(ledger, advance), sealer, advance, witnessing)
    if report.findings:
        for finding in report.findings:
            warn(finding.problem)
        warn("Only audited entries go into volumes, so none was written.")
        raise Exit(EXIT_STATUS[report.verdict])
    entries = sum(pit.entries for pit in report.pits)
    show(
        f"Entries, audited and signed: {entries:,}.", f"Volumes in {sealer.volumes.url}: {count:,}."
    )
