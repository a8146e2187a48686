"""The trim command."""

import re
from datetime import timedelta
from typing import Annotated

from typer import Exit, Option, Typer

from roundproof_cli import options
from roundproof_cli.render.terminal import progress, show, show_json, warn
from roundproof_cli.render.trims import trim_json, trim_lines
from roundproof_client.connection.cluster import Cluster
from roundproof_ledger.proofs.keys import verifiers_in
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.errors import BadInput
from roundproof_services.trim.main import Trim

SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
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
    age, cluster = _age_in(keep), Cluster.at(kafka, prefix)
    keys = [key for each in trust or () for key in verifiers_in(each)]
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


def _age_in(text: str) -> timedelta:
    if not (match := re.fullmatch(r"([0-9]{1,8})([smhdw])", text)):
        raise BadInput(f"--keep takes a number with s, m, h, d or w, such as 7d, and not {text!r}.")
    return timedelta(seconds=int(match[1]) * SECONDS_IN[match[2]])
