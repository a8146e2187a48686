"""The status command."""

from typer import Typer

from roundproof_cli import options
from roundproof_cli.render.status import show_status
from roundproof_cli.render.terminal import show_json
from roundproof_client.connection.cluster import Cluster
from roundproof_services.status import status as status_of

commands = Typer()


@commands.command(epilog="Example: roundproof status --kafka localhost:9092")
def status(
    kafka: options.Kafka, prefix: options.Prefix = options.PREFIX, as_json: options.AsJson = False
) -> None:
    """Print each pit's owner, lag, last entry, open rounds and jackpot, and what is not paid."""
    cluster = Cluster.at(kafka, prefix)
    if as_json:
        show_json(status_of(cluster))
    else:
        show_status(status_of(cluster), cluster)
