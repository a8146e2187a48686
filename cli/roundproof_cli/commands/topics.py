"""The four topics."""

from typer import Typer

from roundproof_cli import options
from roundproof_cli.render.terminal import show
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics

commands = Typer(
    name="topics",
    help=__doc__,
    epilog="Example: roundproof topics create --kafka localhost:9092",
    no_args_is_help=True,
)


@commands.command(
    "create", epilog="Example: roundproof topics create --kafka localhost:9092 --partitions 12"
)
def create(
    kafka: options.Kafka,
    prefix: options.Prefix = options.PREFIX,
    partitions: options.Partitions = None,
    replication: options.Replication = None,
) -> None:
    """Create the topics on a cluster, set to keep their records for ever."""
    created = create_topics(Cluster.at(kafka, prefix), partitions, replication)
    show(f"Created {', '.join(created)}." if created else "The topics exist already.")
