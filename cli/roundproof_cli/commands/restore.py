"""The restore command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from roundproof_cli import options
from roundproof_cli.ages import age_in
from roundproof_cli.render.restores import of_restore
from roundproof_cli.render.terminal import progress, show, show_json
from roundproof_client.connection.cluster import Cluster
from roundproof_replay.trust import Trust
from roundproof_schemas.errors import BadInput
from roundproof_services.restore import main

commands = Typer()


@commands.command(
    epilog="Example: roundproof restore archive.ledger --kafka localhost:9092 --trust audit.key.pub"
)
def restore(
    sources: Annotated[
        list[Path],
        Argument(
            metavar="SOURCE...",
            help="An archive, volumes, an embedded ledger, an export or a worker's directory.",
        ),
    ],
    kafka: options.Kafka,
    prefix: options.Prefix = options.PREFIX,
    partitions: options.Partitions = None,
    replication: options.Replication = None,
    trust: options.TrustedKeys = None,
    notes: options.Notes = None,
    from_kafka: Annotated[
        str | None,
        Option(metavar="HOST:PORT", help="For a planned move: first check that this is drained."),
    ] = None,
    from_prefix: Annotated[
        str | None, Option(metavar="NAME", help="The old topics', if it is not --prefix.")
    ] = None,
    keep: Annotated[
        str | None,
        Option(metavar="AGE", help="Of what signed volumes hold, copy only the last, such as 7d."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Audit copies of a ledger, and fill new topics with the longest of each pit.

    It can be stopped and run again.
    """
    cluster, trusted = Cluster.at(kafka, prefix), Trust.of(trust or [], notes or [])
    leaving = None
    if from_kafka or from_prefix:
        leaving = Cluster.at(from_kafka or kafka, from_prefix or prefix)
        if leaving == cluster:
            raise BadInput("A move needs new topics: give another --kafka or --prefix.")
    if keep is not None and not trusted:
        raise BadInput("--keep takes old entries on a signer's word, so it needs --trust.")
    age = None if keep is None else age_in(keep)
    to = main.Destination(cluster, partitions, replication, age)
    with progress("entries audited") as auditing, progress("entries in the topics") as writing:
        restored = main.restore(sources, to, trusted, leaving, auditing, writing)
    if as_json:
        show_json(asdict(restored))
    else:
        show(*of_restore(restored, cluster, is_trusted=trusted is not None))
