"""The trim command."""

from typing import Annotated

from typer import Exit, Option, Typer

from roundproof_cli import options
from roundproof_cli.ages import age_in
from roundproof_cli.render.terminal import progress, show, show_json, warn
from roundproof_cli.render.trims import trim_json, trim_lines
from roundproof_client.connection.cluster import Cluster
from roundproof_ledger.proofs.keys import all_verifiers
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_services.trim.main import Trim

commands = Typer()


@commands.command(
    epilog="Example: roundproof trim --kafka localhost:9092 --volumes s3://records/ledger "
    "--trust audit.key.pub --keep 7d"
)
def trim(
    kafka: options.Kafka,
    volumes: options.Volumes,
    trust: options.TrustedKeys,
    keep: Annotated[
        str, Option(metavar="AGE", help="Delete nothing younger, such as 7d, 12h, 30m or 0s.")
    ],
    wallet: Annotated[bool, Option("--wallet", help="Trim the wallet topic too.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check, and delete nothing.")] = False,
    prefix: options.Prefix = options.PREFIX,
    as_json: options.AsJson = False,
) -> None:
    """Delete from the events and ledger topics what signed volumes are checked to hold.

    It can be stopped and run again.
    """
    age, cluster = age_in(keep), Cluster.at(kafka, prefix)
    keys = all_verifiers(trust)
    trusted = TrustedVolumes(Volumes.at(volumes or ""), keys)
    with progress("records checked") as advance:
        trimming = Trim(cluster, trusted, age, is_dry_run=dry_run, progress=advance)
        outcome = trimming.run(with_wallet=wallet)
    if as_json:
        show_json(trim_json(outcome, is_dry_run=dry_run))
    else:
        show(*trim_lines(outcome, is_dry_run=dry_run))
    for partition, finding in outcome.findings.items():
        warn(f"The trim of partition {partition} stopped. {finding}")
    if outcome.findings:
        raise Exit(min(each.exit_status for each in outcome.findings.values()))
